import { randomBytes } from "node:crypto";
import nacl from "tweetnacl";
import { openTwoLayers, sealInTwoLayers } from "../protocol/two-layer-seal.js";
import { SmallSeal } from "./small-seal.js";
import { isStoreError, type Reader, type Store, type Transaction } from "./store.js";

const { keyLength, nonceLength } = nacl.secretbox;
const KEY_ID_BYTES = 4;
const HEADER_BYTES = KEY_ID_BYTES + nonceLength;
const LARGE_BYTES = 2048;
/** The top two bits of a key's id say how a value is sealed. */
const SMALL = 2 ** 30;
const TWO_LAYERS = 2 ** 31;

export interface SessionKey {
  id: number;
  key: Uint8Array;
}

interface Keys {
  byId: Map<number, Uint8Array>;
  newest: Map<string, SessionKey>;
}

/**
 * Seals data at rest with its session's key. Session keys are stored wrapped by the master key,
 * which is a file of its own and also seals what belongs to no session.
 *
 * A sealed value begins with the key's id (4 bytes, big-endian). The rest is a `SmallSeal` or, for
 * a large one, two layers. A wrapped key is a nonce and a NaCl secretbox, as is a small value that an
 * earlier version stored.
 */
export class Vault {
  private readonly master: SessionKey;
  private cached: Keys | undefined;
  private readonly smallSeals = new WeakMap<Uint8Array, SmallSeal>();

  constructor(
    private readonly store: Store,
    masterKey: Uint8Array,
    private readonly onDamaged: (what: string, sealed: Buffer) => void = () => {},
  ) {
    this.master = { id: 0, key: masterKey };
    store.onStale(() => {
      this.cached = undefined;
    });
  }

  seal(session: string, plain: Uint8Array): Buffer {
    const key = this.currentKey(session) ?? this.master;
    if (plain.length < LARGE_BYTES) return this.smallSeal(key.key).seal(SMALL + key.id, plain);
    return sealInTwoLayers(TWO_LAYERS + key.id, key.key, plain);
  }

  open(sealed: Buffer): Buffer {
    const id = sealed.readUInt32BE() % SMALL;
    const key = id === 0 ? this.master.key : this.keys.byId.get(id);
    const plain = key && this.openWith(key, sealed);
    if (!plain)
      throw new Error("stored data does not open: it is damaged, or master.key is another");
    return Buffer.from(plain.buffer, plain.byteOffset, plain.length);
  }

  sealJson(session: string, value: unknown): Buffer {
    return this.seal(session, Buffer.from(JSON.stringify(value)));
  }

  openJson<T>(sealed: Buffer): T {
    return JSON.parse(this.open(sealed).toString());
  }

  /** For a row that its reader can do without. If it does not open it is reported, as `what`. */
  tryOpen(sealed: Buffer, what: string): Buffer | undefined {
    try {
      return this.open(sealed);
    } catch (error) {
      if (isStoreError(error)) throw error;
      this.onDamaged(what, sealed);
      return undefined;
    }
  }

  tryOpenJson<T>(sealed: Buffer, what: string): T | undefined {
    const plain = this.tryOpen(sealed, what);
    return plain && JSON.parse(plain.toString());
  }

  currentKey(session: string): SessionKey | undefined {
    return this.keys.newest.get(session);
  }

  /** Gives the session a new key. */
  rotate(tx: Transaction, session: string): void {
    tx.sql("INSERT INTO session_keys (session, wrapped) VALUES (?, ?)").run(
      session,
      wrap(randomBytes(keyLength), this.master.key),
    );
    this.cached = undefined;
  }

  private get keys(): Keys {
    if (this.cached) return this.cached;
    const keys: Keys = { byId: new Map(), newest: new Map() };
    const rows = this.store.sql<{ id: number; session: string; wrapped: Buffer }>(
      "SELECT * FROM session_keys ORDER BY id",
    );
    for (const { id, session, wrapped } of rows.all()) {
      const key = unwrap(wrapped, this.master.key);
      if (key) {
        keys.byId.set(id, key);
        keys.newest.set(session, { id, key });
      } else {
        // An older key may be known to a member who has left, so the master key seals instead.
        keys.newest.delete(session);
        this.onDamaged(`key ${id} of the session "${session}"`, wrapped);
      }
    }
    this.cached = keys;
    return keys;
  }

  private openWith(key: Uint8Array, sealed: Buffer): Uint8Array | null | undefined {
    const id = sealed.readUInt32BE();
    if (id >= TWO_LAYERS) return openTwoLayers(sealed, () => key);
    return id >= SMALL ? this.smallSeal(key).open(sealed) : unwrap(sealed, key);
  }

  private smallSeal(key: Uint8Array): SmallSeal {
    let seal = this.smallSeals.get(key);
    if (!seal) {
      seal = new SmallSeal(key);
      this.smallSeals.set(key, seal);
    }
    return seal;
  }
}

/** Whether the master key opens any session's key. Undefined if there is none to try. */
export function opensSessionKeys(reader: Reader, masterKey: Uint8Array): boolean | undefined {
  const wrapped = reader.sql<Buffer>("SELECT wrapped FROM session_keys").pluck().all();
  return wrapped.length === 0 ? undefined : wrapped.some((one) => unwrap(one, masterKey));
}

function wrap(key: Uint8Array, masterKey: Uint8Array): Buffer {
  const nonce = randomBytes(nonceLength);
  return Buffer.concat([Buffer.alloc(KEY_ID_BYTES), nonce, nacl.secretbox(key, nonce, masterKey)]);
}

function unwrap(wrapped: Buffer, key: Uint8Array): Uint8Array | null {
  if (wrapped.length < HEADER_BYTES) return null;
  const nonce = wrapped.subarray(KEY_ID_BYTES, HEADER_BYTES);
  return nacl.secretbox.open(wrapped.subarray(HEADER_BYTES), nonce, key);
}
