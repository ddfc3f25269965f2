import { distanceTo, type Point } from "../../geometry/pose.js";
import type { View } from "./known-free.js";
import { seesThrough } from "./scan.js";

/** Metres from the lidar. Moving obstacles beyond this range are treated as static ones. */
const WATCHED_RANGE = 2;
/** A scan is compared with one that is at least this much older, so that a slow walker shows. */
const COMPARED_MS = 250;
/**
 * A return is new only if the older beams went this many metres past it, which exceeds the noise.
 */
const CLEARLY_PAST = 0.12;
/**
 * A moving obstacle needs this many adjacent new returns. Fewer may be a static corner that lay
 * between two of the older beams.
 */
const LEAST_RETURNS = 3;
/** An obstacle that has moved this many metres is walking, and was not just put down. */
const WALKED = 0.3;

/**
 * Detects moving obstacles, as nearby returns in space that the lidar saw free a moment earlier.
 */
export class MovingThings {
  points: Point[] = [];
  walkerSeenAt = Number.NEGATIVE_INFINITY;
  /** The centroid of the moving points when they first appeared. */
  private appearedAt: { x: number; y: number } | undefined;

  /** `views` is ordered newest first, and `returns` are the points of the newest view. */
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
