import { type Clock, isPlausibleTime } from "../protocol/clock.js";
import type { Audit } from "./audit.js";

const DAY_MS = 86_400_000;

/** Says what is old enough to go. A clock that is not set, or that jumps ahead, makes nothing old. */
export class RetentionHorizon {
  private readonly clock: Clock;
  /** A wall time, and the monotonic time at which it was believed. */
  private baseline: { wall: number; monotonic: number } | undefined;

  constructor(
    { audit, clock }: { audit: Pick<Audit, "lastTime">; clock: Clock },
    private readonly days: number,
  ) {
    this.clock = clock;
    const last = audit.lastTime;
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

/** The leading rows from before `cutoff`. One from an unset clock goes with the next that has an age. */
export function olderThan<Row extends { at: number }>(cutoff: number, rows: Row[]): Row[] {
  const young = rows.findIndex(({ at }) => isPlausibleTime(at) && at >= cutoff);
  const before = young < 0 ? rows : rows.slice(0, young);
  return before.slice(0, before.findLastIndex(({ at }) => isPlausibleTime(at)) + 1);
}
