import type { Clock } from "../clock.js";
import { type DataHeader, type HeaderFields, MAX_PARTS } from "./frame.js";

/** A frame that answers nothing newer than this is stale, and a link with only such is dead. */
export const STALE_MS = 20_000;
/** How often each end should call `beat`. */
export const BEAT_MS = 1000;
const IDLE_MS = 5000;
/** A frame is cut after this much, so that one more part still fits under the broker's limit. */
const BATCH_BYTES = 128 * 1024;

export type FrameCheck = "accepted" | "replayed" | "stale" | "gap";

export interface LinkOptions {
  id: string;
  clock: Clock;
  /** Parts that are sent before it calls back share one frame and one signature. */
  defer(flush: () => void): void;
  publish(fields: HeaderFields, parts: Buffer[]): void;
}

/**
 * One end of an ordered, acknowledged stream across a broker that may drop, delay or repeat. Its id
 * is random and kept in memory alone, so no recorded frame fits another link, or any after a
 * restart. It repairs nothing: after a gap the agent opens a new one, and both ends send again what
 * was not acknowledged. No wall clock is involved.
 */
export class Link {
  readonly id: string;
  private readonly began: number;
  private sent = 0;
  private sentAt = 0;
  private received = 0;
  private ack = 0;
  private peerTick = 0;
  private peerEcho = 0;
  private scheduled = false;
  private closed = false;
  private readonly waiting: { part: Buffer; acknowledged: () => void }[] = [];
  private readonly unacknowledged: { seq: number; acknowledged: () => void }[] = [];
  private readonly unsettled: { seq: number; left: number }[] = [];

  constructor(private readonly options: LinkOptions) {
    this.id = options.id;
    this.began = options.clock.monotonic();
  }

  get isDead(): boolean {
    return this.age - this.peerEcho > STALE_MS;
  }

  send(part: Buffer, acknowledged: () => void): void {
    this.waiting.push({ part, acknowledged });
    this.flushSoon();
  }

  /**
   * Takes a frame whose signature has been checked. The frame is acknowledged once `take` has called
   * `settled` for each of its parts.
   */
  receive(
    header: DataHeader,
    parts: Buffer[],
    take: (part: Buffer, settled: () => void) => void,
  ): FrameCheck {
    if (header.seq <= this.received) return "replayed";
    if (this.age - header.echo > STALE_MS) return "stale";
    if (header.seq > this.received + 1) return "gap";
    this.received = header.seq;
    this.peerTick = header.tick;
    this.peerEcho = header.echo;
    const frame = { seq: header.seq, left: parts.length };
    if (frame.left > 0) this.unsettled.push(frame);
    for (const part of parts) take(part, () => this.settle(frame));
    // After the parts, because a refusal comes with the acknowledgement of what it refuses.
    const open = this.unacknowledged.findIndex(({ seq }) => seq > header.ack);
    const done = this.unacknowledged.splice(0, open < 0 ? this.unacknowledged.length : open);
    for (const { acknowledged } of done) if (!this.closed) acknowledged();
    return "accepted";
  }

  /** Shows that this end is alive, and lets the other notice a lost last frame. */
  beat(): void {
    const patience = this.unacknowledged.length > 0 ? BEAT_MS : IDLE_MS;
    if (this.age - this.sentAt >= patience) this.flushSoon();
  }

  flushSoon(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    this.options.defer(() => {
      this.scheduled = false;
      if (this.closed) return;
      do this.publishFrame();
      while (this.waiting.length > 0);
    });
  }

  close(): void {
    this.closed = true;
  }

  private get age(): number {
    return Math.floor(this.options.clock.monotonic() - this.began);
  }

  private settle(frame: { left: number }): void {
    frame.left--;
    while (this.unsettled[0]?.left === 0) {
      this.ack = this.unsettled[0].seq;
      this.unsettled.shift();
      this.flushSoon();
    }
  }

  private publishFrame(): void {
    const seq = ++this.sent;
    const parts: Buffer[] = [];
    let bytes = 0;
    for (const { part, acknowledged } of this.waiting) {
      if (bytes >= BATCH_BYTES || parts.length === MAX_PARTS) break;
      parts.push(part);
      bytes += part.length;
      this.unacknowledged.push({ seq, acknowledged });
    }
    this.waiting.splice(0, parts.length);
    this.sentAt = this.age;
    // An acknowledgement must not overtake a refusal that is still waiting for a later frame.
    const ack = this.waiting.length === 0 ? this.ack : 0;
    const times = { tick: this.sentAt, echo: this.peerTick };
    this.options.publish({ kind: "data", link: this.id, seq, ack, ...times }, parts);
  }
}
