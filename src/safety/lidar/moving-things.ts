import { distanceTo, type Point } from "../../geometry/pose.js";
import type { View } from "./known-free.js";
import { seesThrough } from "./scan.js";

/** Metres from the lidar. What moves further off does not slow the base. */
const WATCHED_RANGE = 2;
/** A scan is compared with one that is at least this much older, so that a slow walker shows. */
const COMPARED_MS = 250;
/** Metres by which the older beams must have gone past a return. Noise explains less. */
const CLEARLY_PAST = 0.12;
/** Returns side by side. Fewer may be a corner that lay between two of the older beams. */
const LEAST_RETURNS = 3;
/** Metres. What has moved this far is walking, and was not just put down. */
const WALKED = 0.3;

/** Finds the returns near a lidar that lie in space which it saw free a moment before. */
export class MovingThings {
  points: Point[] = [];
  walkerSeenAt = Number.NEGATIVE_INFINITY;
  /** The middle of the moving points, when they first appeared. */
  private appearedAt: { x: number; y: number } | undefined;

  /** `views` has the newest first, and `returns` are that one's. */
  update(views: readonly View[], returns: readonly Point[]): void {
    const { at, scan } = views[0] as View;
    const older = views.find((view) => at - view.at >= COMPARED_MS);
    const points: Point[] = [];
    let row: Point[] = [];
    const endRow = () => {
      if (row.length >= LEAST_RETURNS) points.push(...row);
      row = [];
    };
    for (const point of returns) {
      const isNear = distanceTo(scan.origin, point) < WATCHED_RANGE;
      if (isNear && older && seesThrough(older.scan, ...point, CLEARLY_PAST)) row.push(point);
      else endRow();
    }
    endRow();
    this.points = points;
    if (points.length === 0) {
      this.appearedAt = undefined;
      return;
    }
    // Stryker disable next-line ArithmeticOperator: mirrored places are as far from each other.
    const total = (axis: 0 | 1) => points.reduce((sum, point) => sum + point[axis], 0);
    const [x, y] = [total(0) / points.length, total(1) / points.length];
    this.appearedAt ??= { x, y };
    if (distanceTo(this.appearedAt, [x, y]) > WALKED) this.walkerSeenAt = at;
  }
}
