import type { DeliveredEnvelope } from "../protocol/envelope.js";
import { RecentSet } from "./recent-set.js";

/**
 * Messages whose handler threw stay with the gateway, but they take up the connection's room for
 * mail. Past this much, the oldest are given up, so that they cannot block all the rest.
 */
const MOST_FAILED = 64;
const MOST_FAILED_BYTES = 1024 * 1024;

/** Gives each message to its handler once, and acknowledges it when the handler has finished. */
export class Inbox {
  private readonly seen = new RecentSet();
  /** For each message that is not done with, how to acknowledge its latest delivery. */
  private readonly unfinished = new Map<string, () => void>();
  /** The size of each message whose handler threw, oldest first. */
  private readonly failed = new Map<string, number>();

  constructor(private readonly report: (error: unknown) => void) {}

  /** False for a message that has been here before. */
  isNew(message: DeliveredEnvelope): boolean {
    return !this.seen.has(keyOf(message));
  }

  /** For a message that the client has dealt with itself. */
  settle(message: DeliveredEnvelope, acknowledge: () => void): void {
    this.seen.add(keyOf(message));
    acknowledge();
  }

  handle(message: DeliveredEnvelope, acknowledge: () => void, handler: () => unknown): void {
    const key = keyOf(message);
    if (this.unfinished.has(key)) this.unfinished.set(key, acknowledge);
    else if (this.seen.has(key)) acknowledge();
    else {
      this.seen.add(key);
      this.unfinished.set(key, acknowledge);
      (async () => handler())().then(
        () => this.finish(message),
        (error) => this.fail(message, error),
      );
    }
  }

  finish(message: DeliveredEnvelope): void {
    this.acknowledge(keyOf(message));
  }

  private fail(message: DeliveredEnvelope, error: unknown): void {
    const { failed } = this;
    failed.set(keyOf(message), JSON.stringify(message).length);
    let bytes = [...failed.values()].reduce((sum, size) => sum + size);
    for (const [oldest, size] of failed) {
      if (failed.size <= MOST_FAILED && bytes <= MOST_FAILED_BYTES) break;
      failed.delete(oldest);
      bytes -= size;
      this.acknowledge(oldest);
    }
    this.report(error);
  }

  private acknowledge(key: string): void {
    this.unfinished.get(key)?.();
    this.unfinished.delete(key);
  }
}

const keyOf = ({ from, id, version = 1 }: DeliveredEnvelope) => `${from}/${version}/${id}`;
