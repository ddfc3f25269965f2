// A deep or dark drop returns no depth at all, so it can be detected only as missing floor.
import type { Point } from "../../geometry/pose.js";
import type { DepthView } from "../../protocol/depth.js";
import { BIN, COLUMNS, columnOf, NO_DEPTH, OUT_OF_VIEW, ROWS, rowOf } from "./view.js";

/**
 * A drop needs this many adjacent bins that have lost their depth. Fewer are glare, or a stereo
 * camera's occlusion shadow.
 */
const LEAST_LOST = 4;
/**
 * Bins that never had depth need a longer run, since a stereo camera has such a band on one side.
 */
const LEAST_NEVER = 8;

type Sight = Pick<DepthView, "origin" | "height" | "bins">;

/** Returns how many of the lowest rows meet the floor within `maxRange`. */
const rowsOnFloor = (height: number, maxRange: number) => Math.floor(rowOf(-height, maxRange));

export function facesFloor({ bins, height }: Sight, maxRange: number): boolean {
  const rows = rowsOnFloor(height, maxRange);
  return bins.some((bin, index) => bin !== OUT_OF_VIEW && index % ROWS < rows);
}

/** Points of the base's frame where the floor should have been seen, and nothing was. */
export function missingFloor(sight: Sight, hasWorked: Uint8Array, maxRange: number): Point[] {
  const { origin, height, bins } = sight;
  const points: Point[] = [];
  const rows = rowsOnFloor(height, maxRange);
  for (let row = 1; row < rows; row++) {
    const indexOf = (column: number) => columnOf(column) * ROWS + row;
    // A bin at the top or the bottom of the view gets so few rays that it is empty by chance.
    const isEmpty = (index: number) =>
      bins[index] === NO_DEPTH &&
      bins[index - 1] !== OUT_OF_VIEW &&
      bins[index + 1] !== OUT_OF_VIEW;
    // The edge may lie anywhere in the row below, which still had some floor.
    const distance = height * Math.tan((row - 1) * BIN);
    for (let column = 0; column !== COLUMNS; column++) {
      if (!isEmpty(indexOf(column))) continue;
      const least = hasWorked[indexOf(column)] ? LEAST_LOST : LEAST_NEVER;
      let [first, last] = [column, column];
      while (last - first + 1 < least && isEmpty(indexOf(first - 1))) first--;
      while (last - first + 1 < least && isEmpty(indexOf(last + 1))) last++;
      if (last - first + 1 < least) continue;
      const bearing = (column + 0.5) * BIN;
      points.push([
        origin.x + distance * Math.cos(bearing),
        origin.y + distance * Math.sin(bearing),
      ]);
    }
  }
  return points;
}
