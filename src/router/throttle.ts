import type { Clock } from "../protocol/clock.js";
import { Pacer } from "./pacer.js";
import { RateLimiter } from "./rate-limiter.js";

/** What may wait in memory for one agent. */
const MOST_HELD = 20_000;
const MOST_HELD_BYTES = 16 * 1024 * 1024;

interface Queue {
  held: { bytes: number; take: () => void }[];
  bytes: number;
  timer: NodeJS.Timeout;
}

/** Slows each agent down to its rate. What is over the rate waits, and keeps its order. */
export class Throttle {
  private readonly rate: RateLimiter;
  private readonly queues = new Map<string, Queue>();

  constructor(
    clock: Clock,
    readonly perSecond: number,
    private readonly pacer = new Pacer(clock),
  ) {
    this.rate = new RateLimiter(clock, perSecond);
  }

  /** Whether one more message may pass now. Nothing passes those that wait. */
  allows(agent: string): boolean {
    return !this.queues.has(agent) && this.rate.allows(agent);
  }

  /** Calls `take` when it is the message's turn. False if too much waits already. */
  hold(agent: string, bytes: number, take: () => void): boolean {
    const queue = this.queues.get(agent) ?? this.open(agent);
    if (queue.held.length >= MOST_HELD || queue.bytes >= MOST_HELD_BYTES) return false;
    queue.held.push({ bytes, take });
    queue.bytes += bytes;
    return true;
  }

  /** What still waits was never acknowledged, so its senders will send it again. */
  close(): void {
    for (const { timer } of this.queues.values()) clearTimeout(timer);
    this.queues.clear();
  }

  private open(agent: string): Queue {
    // Agents take turns, so one whose messages are costly holds up neither the hub nor the others.
    const release = () => this.pacer.run(() => this.release(agent, queue));
    const timer = setTimeout(release, 1000 / this.perSecond).unref();
    const queue: Queue = { held: [], bytes: 0, timer };
    this.queues.set(agent, queue);
    return queue;
  }

  private release(agent: string, queue: Queue): void {
    if (this.queues.get(agent) !== queue) return;
    let count = 0;
    for (const { bytes, take } of queue.held) {
      if ((count > 0 && !this.pacer.hasTime) || !this.rate.allows(agent)) break;
      count++;
      queue.bytes -= bytes;
      take();
    }
    queue.held.splice(0, count);
    if (queue.held.length > 0) queue.timer.refresh();
    else this.queues.delete(agent);
  }
}
