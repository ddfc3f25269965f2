import { setImmediate as nextTurn } from "node:timers/promises";
import type { Pacer } from "../../router/pacer.js";

/**
 * Shares the hub's thread among missions. In each turn of the event loop, one of them runs a slice.
 */
export class Slices {
  private last: Promise<unknown> = Promise.resolve();

  constructor(private readonly pacer: Pick<Pacer, "hasTime">) {}

  /** Whether the present turn has room for another call. */
  get hasTime(): boolean {
    return this.pacer.hasTime;
  }

  async next(): Promise<void> {
    this.last = this.last.then(() => nextTurn());
    await this.last;
  }
}
