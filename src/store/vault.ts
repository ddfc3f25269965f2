import { randomBytes, randomFillSync } from "node:crypto";
import sodium from "sodium-native";
import { openTwoLayers, sealInTwoLayers } from "../protocol/two-layer-seal.js";
import { isStoreError, type Reader, type Store, type Transaction } from "./store.js";

const {
  crypto_secretbox_KEYBYTES: KEY_BYTES,
  crypto_secretbox_NONCEBYTES: NONCE_BYTES,
  crypto_secretbox_MACBYTES: TAG_BYTES,
} = sodium;
const KEY_ID_BYTES = 4;
const HEADER_BYTES = KEY_ID_BYTES + NONCE_BYTES;
/** From this size on, a value is sealed in two layers. */
const LARGE_BYTES = 2048;
const TWO_LAYERS = 2 ** 31;

export interface SessionKey {
  id: number;
  key: Buffer;
}

interface Keys {
  byId: Map<number, Buffer>;
  newest: Map<string, SessionKey>;
}

/**
 * Seals data at rest with its session's key. Session keys are stored wrapped by the master key,
 * which is a file of its own and also seals what belongs to no session.
 *
 * A sealed value is the key's id (4 bytes, big-endian), a nonce, and a NaCl secretbox. A large
 * one is sealed in two layers instead, and has the top bit of its id set.
 */
export class Vault {
  private readonly master: SessionKey;
  private cached: Keys | undefined;
  private readonly nonces = Buffer.alloc(NONCE_BYTES * 256);
  private noncesUsed = this.nonces.length;

  constructor(
    private readonly store: Store,
    masterKey: Buffer,
    private readonly onDamaged: (what: string, sealed: Buffer) => void = () => {},
  ) {
    this.master = { id: 0, key: masterKey };
    store.onStale(() => {
      this.cached = undefined;
    });
  }

  seal(session: string, plain: Buffer): Buffer {
    const key = this.currentKey(session) ?? this.master;
    if (plain.length < LARGE_BYTES) return this.sealWith(key, plain);
    return sealInTwoLayers(TWO_LAYERS + key.id, key.key, plain);
  }

  open(sealed: Buffer): Buffer {
    const id = sealed.readUInt32BE() % TWO_LAYERS;
    const key = id === 0 ? this.master.key : this.keys.byId.get(id);
    const plain =
      sealed.readUInt32BE() >= TWO_LAYERS
        ? openTwoLayers(sealed, () => key)
        : key && openBox(sealed, key);
    if (!plain)
      throw new Error("stored data does not open: it is damaged, or master.key is another");
    return plain;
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
      this.sealWith(this.master, randomBytes(KEY_BYTES)),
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
      const key = openBox(wrapped, this.master.key);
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

  private sealWith({ id, key }: SessionKey, plain: Buffer): Buffer {
    const nonce = this.nextNonce();
    const sealed = Buffer.allocUnsafe(HEADER_BYTES + TAG_BYTES + plain.length);
    sodium.crypto_secretbox_easy(sealed.subarray(HEADER_BYTES), plain, nonce, key);
    sealed.writeUInt32BE(id);
    sealed.set(nonce, KEY_ID_BYTES);
    return sealed;
  }

  /** Drawn in bulk, because each call for random bytes has a fixed cost. */
  private nextNonce(): Buffer {
    if (this.noncesUsed === this.nonces.length) {
      randomFillSync(this.nonces);
      this.noncesUsed = 0;
    }
    this.noncesUsed += NONCE_BYTES;
    return this.nonces.subarray(this.noncesUsed - NONCE_BYTES, this.noncesUsed);
  }
}

/** Whether the master key opens any session's key. Undefined if there is none to try. */
export function opensSessionKeys(reader: Reader, masterKey: Buffer): boolean | undefined {
  const wrapped = reader.sql<Buffer>("SELECT wrapped FROM session_keys").pluck().all();
  return wrapped.length === 0 ? undefined : wrapped.some((one) => openBox(one, masterKey));
}

/** Undefined if the key is another, or a byte has changed. */
function openBox(sealed: Buffer, key: Buffer): Buffer | undefined {
  if (sealed.length < HEADER_BYTES + TAG_BYTES) return undefined;
  const [nonce, box] = [sealed.subarray(KEY_ID_BYTES, HEADER_BYTES), sealed.subarray(HEADER_BYTES)];
  const plain = Buffer.allocUnsafe(box.length - TAG_BYTES);
  return sodium.crypto_secretbox_open_easy(plain, box, nonce, key) ? plain : undefined;
}
