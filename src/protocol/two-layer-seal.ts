// A key's number (4 bytes, big-endian), a nonce, a NaCl secretbox of a one-time key, and the content
// under that key in ChaCha20-Poly1305. With the content itself in the secretbox, tweetnacl takes
// most of a large message's time: the native cipher is over ten times as fast.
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

export function sealInTwoLayers(id: number, key: Uint8Array, plain: Uint8Array): Buffer {
  const random = randomBytes(BOX_AT + keyLength);
  const [header, oneTime] = [random.subarray(0, BOX_AT), random.subarray(BOX_AT)];
  header.writeUInt32BE(id);
  const box = nacl.secretbox(oneTime, header.subarray(ID_BYTES), key);
  const cipher = createCipheriv(CIPHER, oneTime, ZERO_NONCE, TAG);
  return Buffer.concat([header, box, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
}

/** Undefined if the key is unknown or another, or a byte has changed. */
export function openTwoLayers(
  sealed: Buffer,
  keyOf: (id: number) => Uint8Array | undefined,
): Buffer | undefined {
  const tagAt = sealed.length - TAG.authTagLength;
  const key = tagAt >= CONTENT_AT && keyOf(sealed.readUInt32BE());
  const [nonce, box] = [sealed.subarray(ID_BYTES, BOX_AT), sealed.subarray(BOX_AT, CONTENT_AT)];
  const oneTime = key && nacl.secretbox.open(box, nonce, key);
  if (!oneTime) return undefined;
  const cipher = createDecipheriv(CIPHER, oneTime, ZERO_NONCE, TAG);
  const plain = cipher
    .setAuthTag(sealed.subarray(tagAt))
    .update(sealed.subarray(CONTENT_AT, tagAt));
  try {
    cipher.final();
    return plain;
  } catch {
    return undefined;
  }
}
