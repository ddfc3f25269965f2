import type { Clock } from "../protocol/clock.js";

/** Milliseconds of a turn of the event loop after which work waits for the next. */
const SLICE_MS = 4;

/**
 * Spreads bursts of work over turns of the event loop, so that leases are renewed and a stop is read
 * between them. On a quiet hub, work runs at once.
 */
export class Pacer {
  private readonly waiting: (() => void)[] = [];
  private sliceEnds: number | undefined;

  constructor(private readonly clock: Pick<Clock, "monotonic">) {}

  /** Whether this turn may take on more. The first question of a turn starts its slice. */
  get hasTime(): boolean {
    const now = this.clock.monotonic();
    if (this.sliceEnds === undefined) {
      this.sliceEnds = now + SLICE_MS;
      setImmediate(() => this.nextTurn());
    }
    return now < this.sliceEnds;
  }

  /** Whether new work would run at once. */
  get isFree(): boolean {
    return this.hasTime && this.waiting.length === 0;
  }

  /** Work runs in the order in which it was given. */
  run(work: () => void): void {
    if (this.isFree) work();
    else this.waiting.push(work);
  }

  /** Resolves when there is time, for a loop that awaits it at each step. */
  turn(): Promise<void> {
    return new Promise((resolve) => this.run(resolve));
  }

  private nextTurn(): void {
    this.sliceEnds = undefined;
    while (this.waiting.length > 0 && this.hasTime) this.waiting.shift()?.();
  }
}
