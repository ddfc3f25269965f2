import { type Priority, priorities } from "../../protocol/envelope.js";

/** Lends each of a few things to one user at a time: by priority, and then in order. */
export class Slots<Slot> {
  private readonly waiting: { rank: number; lend(slot: Slot): void }[] = [];

  constructor(private readonly free: Slot[]) {}

  async take(priority: Priority, signal: AbortSignal): Promise<Slot> {
    signal.throwIfAborted();
    return (
      this.free.pop() ??
      new Promise<Slot>((lend, reject) => {
        const waiter = { rank: priorities.indexOf(priority), lend };
        this.waiting.push(waiter);
        this.waiting.sort((a, b) => a.rank - b.rank);
        signal.addEventListener("abort", () => {
          if (this.waiting.includes(waiter)) this.waiting.splice(this.waiting.indexOf(waiter), 1);
          reject(signal.reason);
        });
      })
    );
  }

  giveBack(slot: Slot): void {
    const next = this.waiting.shift();
    if (next) next.lend(slot);
    else this.free.push(slot);
  }
}
