import type { Readable } from "node:stream";

const BYTES_PER_TURN = 512 * 1024;
/** What each message counts for beside its own bytes, since many small ones take long too. */
const MESSAGE_BYTES = 512;

/**
 * Bounds what all connections together bring in during one turn of the event loop. Each could bring
 * 2 MB, and copying that from ten of them would hold up the leases. A connection's first read of a
 * turn is always allowed, so that a stop never waits for the traffic of others.
 */
export class ReadBudget {
  private bytes = 0;
  private readonly served = new Set<Readable>();
  private readonly waiting = new Set<Readable>();

  /**
   * aedes reads whenever a socket is readable, and pausing does not stop that. So `read` itself waits.
   * Each chunk passes `filter`, and aedes gets what that returns.
   */
  apply(socket: Readable, filter = (chunk: Buffer): Buffer | undefined => chunk): void {
    const read = socket.read.bind(socket);
    socket.read = (size) => {
      // A size of 0 is the stream's own call, which only fills its buffer.
      if (size === 0) return read(0);
      if (this.bytes >= BYTES_PER_TURN && this.served.has(socket)) {
        this.waiting.add(socket);
        return null;
      }
      const chunk: Buffer | null = read(size);
      if (!chunk) return null;
      this.count(socket, chunk.length);
      const rest = filter(chunk);
      return rest?.length ? rest : null;
    };
  }

  noteMessage(): void {
    this.bytes += MESSAGE_BYTES;
  }

  private count(socket: Readable, bytes: number): void {
    if (this.served.size === 0) setImmediate(() => this.nextTurn());
    this.served.add(socket);
    this.bytes += bytes;
  }

  private nextTurn(): void {
    const waiting = [...this.waiting];
    this.bytes = 0;
    this.served.clear();
    this.waiting.clear();
    for (const socket of waiting) socket.emit("readable");
  }
}
