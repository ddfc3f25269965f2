// The tables of a DepthView, and what they say about a place.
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
 * A bin holds the centimetres, along the ground, at which its shortest ray ended, or one of these.
 * They are ordered so that the least of two is the one that shows less.
 */
export const NO_DEPTH = 0;
export const OUT_OF_VIEW = 1;
export const BLOCKED = 2;
/** The rays left the band of heights, and not all of them on the floor. */
export const THROUGH = 0xfffe;
export const FLOOR = 0xffff;

/** Metres by which rays must go past a point to show that it has gone. Noise explains less. */
const CLEARLY_PAST = 0.05;
/**
 * A ray that enters a pit close to its far wall ends too high to tell from the floor. So the floor
 * counts as seen only if the rays that aim this many tolerances under it end on the floor too.
 */
const UNDER_FLOOR = 1.5;

type Bins = Pick<DepthView, "bins" | "height">;

/** The bearing's column, with the fraction that says where in it. It may be negative. */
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

/** The least of some bins of a column. With `inViewOnly`, it passes over those out of view. */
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

/** Something over a point of the ground, between two heights. Both are 0 for a drop. */
export interface Mark {
  point: Point;
  low: number;
  high: number;
}

/**
 * Whether the rays on all sides of a mark went past it, or for a drop, ended on the floor. A mark
 * at the edge of the view has no rays on one side. That is good enough only with `isUnmoved`: the
 * sensor is exactly where it was when it saw the mark, which therefore cannot have left the view.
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
