import { hash } from "node:crypto";

const BLOCK_BYTES = 64;
const DIGEST_BYTES = 32;

/**
 * HMAC-SHA256 (RFC 2104) under a key of 32 bytes. `createHmac` gives the same, but setting it up takes
 * three times as long as hashing a message does. The digest is a Latin-1 string, which Node makes
 * sooner than a Buffer.
 */
export function hmacWith(key: Uint8Array): (message: Uint8Array) => string {
  const padded = (pad: number, room: number) =>
    Buffer.alloc(BLOCK_BYTES + room).map((_, i) => pad ^ (key[i] ?? 0)) as Buffer;
  let inner = padded(0x36, 0);
  const outer = padded(0x5c, DIGEST_BYTES);
  return (message) => {
    const length = BLOCK_BYTES + message.length;
    if (inner.length < length) inner = padded(0x36, 2 * message.length);
    inner.set(message, BLOCK_BYTES);
    outer.write(hash("sha256", inner.subarray(0, length), "binary"), BLOCK_BYTES, "binary");
    return hash("sha256", outer, "binary");
  };
}
