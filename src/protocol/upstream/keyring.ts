import { randomBytes } from "node:crypto";
import nacl from "tweetnacl";

const ID_BYTES = 4;
const HEADER_BYTES = ID_BYTES + nacl.secretbox.nonceLength;

/** What a welcome holds: the agent's key for each of its sessions, in hex. */
export type KeyTable = { session: string; id: number; key: string }[];

/**
 * The keys of one link. The agent's own key, number 0, seals what belongs to none of its sessions.
 * A part is the key's number (4 bytes, big-endian), a nonce, and a NaCl secretbox.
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
    const header = randomBytes(HEADER_BYTES);
    header.writeUInt32BE(id);
    const key = this.keys.get(id) as Uint8Array;
    return Buffer.concat([header, nacl.secretbox(plain, header.subarray(ID_BYTES), key)]);
  }

  open(part: Buffer): Buffer | undefined {
    const key = part.length >= HEADER_BYTES && this.keys.get(part.readUInt32BE());
    const nonce = part.subarray(ID_BYTES, HEADER_BYTES);
    const plain = key && nacl.secretbox.open(part.subarray(HEADER_BYTES), nonce, key);
    return plain ? Buffer.from(plain.buffer, plain.byteOffset, plain.length) : undefined;
  }
}
