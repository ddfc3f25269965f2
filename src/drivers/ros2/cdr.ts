const HEADER_BYTES = 4;
/** The header's first two bytes. Every ROS 2 middleware sends one of these. */
const [BIG_ENDIAN, LITTLE_ENDIAN] = [0, 1];

/** Reads a serialised ROS message, field by field. It throws at the end of the bytes. */
export class CdrReader {
  private readonly view: DataView;
  private readonly isLittle: boolean;
  private offset = 0;

  constructor(private readonly bytes: Buffer) {
    const encoding = bytes.readUInt16BE(0);
    if (encoding !== BIG_ENDIAN && encoding !== LITTLE_ENDIAN)
      throw new Error(`its encoding, ${encoding}, is not plain CDR`);
    this.isLittle = encoding === LITTLE_ENDIAN;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  uint8(): number {
    return this.view.getUint8(this.skip(1));
  }

  int32(): number {
    return this.view.getInt32(this.skip(4), this.isLittle);
  }

  uint32(): number {
    return this.view.getUint32(this.skip(4), this.isLittle);
  }

  float32(): number {
    return this.view.getFloat32(this.skip(4), this.isLittle);
  }

  float64(): number {
    return this.view.getFloat64(this.skip(8), this.isLittle);
  }

  string(): string {
    const length = this.length();
    const start = this.skip(1, length);
    // The length counts a closing NUL.
    return this.bytes.toString("utf8", start, start + length - 1);
  }

  list<T>(item: () => T): T[] {
    const items: T[] = [];
    for (let left = this.length(); left > 0; left--) items.push(item());
    return items;
  }

  /** A view of the message's own bytes, and not a copy. */
  uint8s(): Buffer {
    const length = this.length();
    const start = this.skip(1, length);
    return this.bytes.subarray(start, start + length);
  }

  float32s(): Float32Array {
    const values = new Float32Array(this.length());
    const start = this.skip(4, values.length);
    for (let index = 0; index < values.length; index++)
      values[index] = this.view.getFloat32(start + 4 * index, this.isLittle);
    return values;
  }

  /** Passes `count` values of `size` bytes, aligned to that size. Returns where they start. */
  skip(size: number, count = 1): number {
    const start = Math.ceil(this.offset / size) * size;
    this.offset = start + size * count;
    return HEADER_BYTES + start;
  }

  /** Checked before anything is allocated for it. */
  private length(): number {
    const length = this.uint32();
    if (HEADER_BYTES + this.offset + length > this.bytes.length)
      throw new RangeError("it is cut short");
    return length;
  }
}
