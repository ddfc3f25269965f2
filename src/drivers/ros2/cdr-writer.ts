/** Plain CDR, little-endian. */
const HEADER = [0, 1, 0, 0];

/** Serialises a ROS message, field by field. */
export class CdrWriter {
  private buffer = Buffer.alloc(1024);
  private length = HEADER.length;

  constructor() {
    this.buffer.set(HEADER);
  }

  get bytes(): Buffer {
    return this.buffer.subarray(0, this.length);
  }

  uint8(value: number): void {
    const at = this.reserve(1);
    this.buffer.writeUInt8(value, at);
  }

  int32(value: number): void {
    const at = this.reserve(4);
    this.buffer.writeInt32LE(value, at);
  }

  /** A NUL ends a ROS string, so one inside the text is replaced. */
  string(text: string): void {
    const whole = text.replaceAll("\0", "\uFFFD");
    const length = Buffer.byteLength(whole) + 1;
    this.int32(length);
    const at = this.reserve(1, length);
    this.buffer.write(whole, at);
  }

  list<T>(items: T[], write: (item: T) => void): void {
    this.int32(items.length);
    for (const item of items) write(item);
  }

  /** Makes room for `count` zeroed values of `size` bytes, aligned to that size. Returns their start. */
  private reserve(size: number, count = 1): number {
    const start = HEADER.length + Math.ceil((this.length - HEADER.length) / size) * size;
    this.length = start + size * count;
    if (this.length > this.buffer.length)
      this.buffer = Buffer.concat([this.buffer], 2 * this.length);
    return start;
  }
}
