import { type Clock, isPlausibleTime } from "../protocol/clock.js";
import type { Store } from "./store.js";

const DAY_MS = 86_400_000;

/** Says what is old enough to go. A clock that is not set, or that jumps ahead, makes nothing old. */
export class RetentionHorizon {
  private readonly clock: Clock;
  /** A wall time, and the monotonic time at which it was believed. */
  private baseline: { wall: number; monotonic: number } | undefined;

  constructor(
    { store, clock }: { store: Store; clock: Clock },
    private readonly days: number,
  ) {
    this.clock = clock;
    const last = store.sql<number>("SELECT at FROM audit ORDER BY seq DESC LIMIT 1").pluck().get();
    if (last && isPlausibleTime(last)) this.baseline = { wall: last, monotonic: clock.monotonic() };
  }

  /** The wall time before which things are old. */
  cutoff(): number {
    const [wall, monotonic] = [this.clock.wall(), this.clock.monotonic()];
    if (!isPlausibleTime(wall)) return 0;
    this.baseline ??= { wall, monotonic };
    const now = Math.min(wall, this.baseline.wall + monotonic - this.baseline.monotonic);
    return now - this.days * DAY_MS;
  }
}
