import { type Clock, isPlausibleTime } from "../protocol/clock.js";
import type { Audit } from "./audit.js";
import type { Reader } from "./store.js";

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

interface Table {
  records: { store: Reader; clock: Clock };
  /** Selects the `at` of the table's rows from a given `seq` on, in order. */
  timesFrom: string;
}

/**
 * Of a batch of a table's oldest rows, the leading ones from before `cutoff`. A row from a clock that
 * was unset, or ahead, has no age of its own, and goes with the next row that has one.
 */
export function olderThan<Row extends { seq: number; at: number }>(
  cutoff: number,
  rows: Row[],
  table: Table,
): Row[] {
  const last = rows.at(-1);
  if (!last || !isPlausibleTime(cutoff)) return [];
  const now = Math.max(cutoff, table.records.clock.wall());
  const hasAge = (at: number) => isPlausibleTime(at) && at <= now;
  if (!rows.some(({ at }) => hasAge(at)))
    return timeAfterRun(table, last.seq, hasAge) < cutoff ? rows : [];
  const young = rows.findIndex(({ at }) => hasAge(at) && at >= cutoff);
  const before = young < 0 ? rows : rows.slice(0, young);
  return before.slice(0, before.findLastIndex(({ at }) => hasAge(at)) + 1);
}

/** The time of the row after a run of rows with no age. It bisects, since a run may have millions. */
function timeAfterRun(table: Table, seq: number, hasAge: (at: number) => boolean): number {
  const times = table.records.store.sql<number>(table.timesFrom).pluck();
  const isInRun = (from: number) => {
    const at = times.get(from);
    return at !== undefined && !hasAge(at);
  };
  let [inside, step] = [seq, 1];
  for (; isInRun(inside + step); step *= 2) inside += step;
  for (; step >= 1; step /= 2) if (isInRun(inside + step)) inside += step;
  return times.get(inside + 1) ?? Number.POSITIVE_INFINITY;
}
