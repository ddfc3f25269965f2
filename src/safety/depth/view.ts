// The layout of a DepthView's tables, and lookups in them. "The band" means the heights from
// `minHeight` to `maxHeight`, in which a point counts as an obstacle.
import type { Point } from "../../geometry/pose.js";
import { quickAngle } from "../../geometry/quick-angle.js";
import type { DepthView } from "../../protocol/depth.js";

/** Directions are sorted into bins of 2° by 2°: a column for each bearing, a row for each elevation. */
export const COLUMNS = 180;
export const ROWS = 90;
export const BIN = Math.PI / ROWS;
/** Metres between the distances in the table of free space. */
export const STEP = 0.025;

/**
 * A bin holds the horizontal range of its shortest ray in centimetres, or one of these special
 * values. A lower value always proves less, so taking the minimum of several bins is safe.
 */
export const NO_DEPTH = 0;
export const OUT_OF_VIEW = 1;
export const BLOCKED = 2;
/**
 * The rays passed out of the band without hitting an obstacle, but not all of them hit the floor.
 */
export const THROUGH = 0xfffe;
export const FLOOR = 0xffff;

/** Rays must pass a mark by this many metres to clear it, which exceeds the noise. */
const CLEARLY_PAST = 0.05;
/**
 * A ray that enters a pit near its far wall ends almost at floor height, and looks like floor. So
 * floor counts as seen only if the rays aimed this many times `minHeight` below it also hit the
 * floor.
 */
const UNDER_FLOOR = 1.5;

type Bins = Pick<DepthView, "bins" | "height">;

/** Returns the fractional column of a point's bearing. It may be negative; `columnOf` wraps it. */
const placeOf = ({ origin }: Pick<DepthView, "origin">, x: number, y: number) =>
  (quickAngle(y - origin.y, x - origin.x) - origin.yaw) / BIN;

export const columnOf = (place: number) => (Math.floor(place) + 2 * COLUMNS) % COLUMNS;

/** The row, with its fraction, of a point `rise` metres above the sensor. */
export const rowOf = (rise: number, distance: number) =>
  quickAngle(rise, distance) / BIN + ROWS / 2;

/** The rows that look at the heights from `low` to `high`, widened by `spare` rows at each end. */
export function rowsAcross(height: number, distance: number, low: number, high: number, spare = 0) {
  return {
    first: Math.max(0, Math.floor(rowOf(low - height, distance) - spare)),
    last: Math.min(ROWS - 1, Math.floor(rowOf(high - height, distance) + spare)),
  };
}

export type Rows = ReturnType<typeof rowsAcross>;

/** The rows that must all end on the floor, for the floor at that distance to count as seen. */
export const floorRows = (height: number, distance: number, tolerance: number, spare = 0): Rows =>
  rowsAcross(height, distance, -UNDER_FLOOR * tolerance, 0, spare);

/**
 * Returns the minimum of these rows in a column. `inViewOnly` skips the bins that are out of view.
 */
export function leastOf({ bins }: Bins, column: number, rows: Rows, inViewOnly = false): number {
  let least = Infinity;
  for (let row = rows.first; row <= rows.last; row++) {
    const bin = bins[column * ROWS + row] as number;
    if (!inViewOnly || bin !== OUT_OF_VIEW) least = Math.min(least, bin);
  }
  return least;
}

/** Whether the whole band of heights is seen to be free over a point. */
export function showsFree(view: Pick<DepthView, "origin" | "free">, point: Point): boolean {
  const { origin, free } = view;
  const steps = free.length / COLUMNS;
  const step = Math.floor(
    Math.sqrt((point[0] - origin.x) ** 2 + (point[1] - origin.y) ** 2) / STEP,
  );
  return step < steps && free[columnOf(placeOf(view, point[0], point[1])) * steps + step] === 1;
}

/** An obstacle above a point of the ground, from height `low` to `high`. Both are 0 for a drop. */
export interface Mark {
  point: Point;
  low: number;
  high: number;
}

/**
 * Whether the view clears a mark: the rays on all sides of it went past it or, for a drop, hit the
 * floor. A mark at the edge of the view has no rays on one side. It can be cleared only if
 * `isUnmoved`, because a sensor that has not moved since it saw the mark must still have it in
 * view.
 */
export function showsGone(
  view: DepthView,
  { point, low, high }: Mark,
  floorTolerance: number,
  isUnmoved: boolean,
): boolean {
  const { origin, height } = view;
  const distance = Math.sqrt((point[0] - origin.x) ** 2 + (point[1] - origin.y) ** 2);
  const place = placeOf(view, point[0], point[1]);
  const isDrop = high === 0;
  const rows = isDrop
    ? floorRows(height, distance, floorTolerance, 1)
    : rowsAcross(height, distance, low, high, 1);
  // A bin at the edge is only partly in view, so the bins around the mark count too.
  const least = Math.min(
    leastOf(view, columnOf(place - 1), rows, isUnmoved),
    leastOf(view, columnOf(place), rows, isUnmoved),
    leastOf(view, columnOf(place + 1), rows, isUnmoved),
  );
  return isDrop ? least === FLOOR : least < Infinity && least > (distance + CLEARLY_PAST) * 100;
}
