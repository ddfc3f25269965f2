import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import nacl from "tweetnacl";

const { keyLength, nonceLength, overheadLength } = nacl.secretbox;
const ID_BYTES = 4;
const BOX_AT = ID_BYTES + nonceLength;
const CONTENT_AT = BOX_AT + overheadLength + keyLength;

const CIPHER = "chacha20-poly1305";
const TAG = { authTagLength: 16 };
/** Each key of the cipher is used once, so its nonce need not change. */
const ZERO_NONCE = Buffer.alloc(12);

/** What a welcome holds: the agent's key for each of its sessions, in hex. */
export type KeyTable = { session: string; id: number; key: string }[];

/**
 * The keys of one link. The agent's own key, number 0, seals what belongs to none of its sessions.
 *
 * A part is the key's number (4 bytes, big-endian), a nonce, a NaCl secretbox of a one-time key, and
 * the content under that key in ChaCha20-Poly1305. With the content itself in the secretbox,
 * tweetnacl took most of a large message's time: the native cipher is over ten times as fast.
 */
export class Keyring {
  private readonly keys: Map<number, Uint8Array>;
  private readonly ids = new Map<string, number>();

  constructor(own: Uint8Array, table: KeyTable = []) {
    this.keys = new Map([[0, own]]);
    for (const { session, id, key } of table) {
      this.keys.set(id, Buffer.from(key, "hex"));
      this.ids.set(session, id);
    }
  }

  idOf(session: string): number {
    return this.ids.get(session) ?? 0;
  }

  seal(session: string, plain: Uint8Array): Buffer {
    const id = this.idOf(session);
    const random = randomBytes(BOX_AT + keyLength);
    const [header, oneTime] = [random.subarray(0, BOX_AT), random.subarray(BOX_AT)];
    header.writeUInt32BE(id);
    const box = nacl.secretbox(oneTime, header.subarray(ID_BYTES), this.keys.get(id) as Uint8Array);
    const cipher = createCipheriv(CIPHER, oneTime, ZERO_NONCE, TAG);
    return Buffer.concat([header, box, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
  }

  open(part: Buffer): Buffer | undefined {
    const tagAt = part.length - TAG.authTagLength;
    const key = tagAt >= CONTENT_AT && this.keys.get(part.readUInt32BE());
    const [nonce, box] = [part.subarray(ID_BYTES, BOX_AT), part.subarray(BOX_AT, CONTENT_AT)];
    const oneTime = key && nacl.secretbox.open(box, nonce, key);
    if (!oneTime) return undefined;
    const cipher = createDecipheriv(CIPHER, oneTime, ZERO_NONCE, TAG);
    const plain = cipher.setAuthTag(part.subarray(tagAt)).update(part.subarray(CONTENT_AT, tagAt));
    try {
      cipher.final();
      return plain;
    } catch {
      return undefined;
    }
  }
}
