// A key's number (4 bytes, big-endian), the first counter block, the content in AES-256-CTR, and the
// first half of an HMAC-SHA256 of all that. Setting a cipher up takes longer than a small message
// does, and in counter mode one cipher can go on from each message to the next.
import {
  type Cipher,
  createCipheriv,
  createDecipheriv,
  hkdfSync,
  randomBytes,
  timingSafeEqual,
} from "node:crypto";
import { hmacWith } from "./hmac.js";

const CIPHER = "aes-256-ctr";
const BLOCK_BYTES = 16;
const TAG_BYTES = 16;
const COUNTER_AT = 4;
const CONTENT_AT = COUNTER_AT + BLOCK_BYTES;
/** A counter block is 12 random bytes and a count of blocks. A new stream begins long before that overflows. */
const COUNT_AT = CONTENT_AT - 4;
const BLOCKS_PER_STREAM = 2 ** 16;

/** Seals and opens under one key. */
export class SmallSeal {
  private readonly cipherKey: Buffer;
  private readonly hmac: (message: Uint8Array) => string;
  private stream: { cipher: Cipher; firstBlock: Buffer; blocks: number } | undefined;

  constructor(key: Uint8Array) {
    const derive = (purpose: string) =>
      Buffer.from(hkdfSync("sha256", key, "", `interlock ${purpose}`, 32));
    this.cipherKey = derive("cipher");
    this.hmac = hmacWith(derive("tag"));
  }

  seal(id: number, plain: Uint8Array): Buffer {
    if (!this.stream || this.stream.blocks >= BLOCKS_PER_STREAM) this.stream = this.newStream();
    const { stream } = this;
    const tagAt = CONTENT_AT + plain.length;
    const sealed = Buffer.allocUnsafe(tagAt + TAG_BYTES);
    sealed.writeUInt32BE(id);
    sealed.set(stream.firstBlock, COUNTER_AT);
    sealed.writeUInt32BE(stream.blocks, COUNT_AT);
    sealed.set(plain, CONTENT_AT);
    // Whole blocks, so that the next message begins at one. The tag overwrites what is left over.
    const blocks = Math.ceil(plain.length / BLOCK_BYTES);
    const content = sealed.subarray(CONTENT_AT, CONTENT_AT + blocks * BLOCK_BYTES);
    content.set(stream.cipher.update(content));
    stream.blocks += blocks;
    sealed.write(this.hmac(sealed.subarray(0, tagAt)), tagAt, TAG_BYTES, "binary");
    return sealed;
  }

  /** Undefined if the key is another, or a byte has changed. */
  open(sealed: Buffer): Buffer | undefined {
    const tagAt = sealed.length - TAG_BYTES;
    if (tagAt < CONTENT_AT) return undefined;
    const tag = Buffer.from(this.hmac(sealed.subarray(0, tagAt)), "binary").subarray(0, TAG_BYTES);
    if (!timingSafeEqual(tag, sealed.subarray(tagAt))) return undefined;
    const counter = sealed.subarray(COUNTER_AT, CONTENT_AT);
    const cipher = createDecipheriv(CIPHER, this.cipherKey, counter);
    return cipher.update(sealed.subarray(CONTENT_AT, tagAt));
  }

  private newStream() {
    const firstBlock = randomBytes(BLOCK_BYTES).fill(0, COUNT_AT - COUNTER_AT);
    return { cipher: createCipheriv(CIPHER, this.cipherKey, firstBlock), firstBlock, blocks: 0 };
  }
}
