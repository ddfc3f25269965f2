/**
 * Follows MQTT's framing, to refuse a packet by its declared length. aedes has no size limit, and
 * buffers a packet whole before any hook sees it.
 */
export class PacketMeter {
  private skip = 0;
  /** How much of the current fixed header has been read. */
  private headerBytes = 0;
  private length = 0;

  constructor(public limit: number) {}

  get isBetweenPackets(): boolean {
    return this.skip === 0 && this.headerBytes === 0;
  }

  /** False once a packet is over the limit. */
  accepts(chunk: Buffer): boolean {
    for (let at = this.skip; ; ) {
      if (at >= chunk.length) {
        this.skip = at - chunk.length;
        return true;
      }
      const byte = chunk[at++] as number;
      if (this.headerBytes++ === 0) continue;
      // After the type byte comes the length: 7 bits a byte, and the top bit says that more follow.
      this.length += (byte & 0x7f) * 128 ** (this.headerBytes - 2);
      if (this.length > this.limit || this.headerBytes > 5) return false;
      if (byte & 0x80) continue;
      at += this.length;
      this.headerBytes = this.length = 0;
    }
  }
}
