import { contains, reachOf } from "../../geometry/polygon.js";
import { distanceTo, isApart, type Point, type Pose, toLocal } from "../../geometry/pose.js";
import type { BaseProfile } from "../../protocol/profile.js";
import { type Scan, seesThrough } from "./scan.js";

/** An earlier view is kept for every 0.1 m, 0.1 rad or second. */
const VIEW_SPACING = 0.1;
const VIEW_PERIOD_MS = 1000;
const MOST_VIEWS = 256;

/** A scan, and where the base was when it was taken. */
export interface View {
  at: number;
  /** The odometer's reading, in metres. */
  travelled: number;
  pose: Pose;
  scan: Scan;
}

/** The space that one lidar has seen through, or the base has stood on, lately. */
export class KnownFreeSpace {
  /** Newest first. */
  views: View[] = [];

  private readonly reach: number;

  constructor(private readonly base: BaseProfile) {
    this.reach = reachOf(base.footprint);
  }

  add(view: View): void {
    const { seconds, distance } = this.base.memory;
    const [last, kept] = this.views;
    // The newest view always counts, but stays only if it adds something to the one before it.
    if (kept && isSameView(last as View, kept)) this.views.shift();
    this.views = [view, ...this.views.slice(0, MOST_VIEWS)].filter(
      ({ at, travelled }) =>
        view.at - at <= seconds * 1000 && view.travelled - travelled <= distance,
    );
  }

  has(point: Point): boolean {
    for (const { scan, pose } of this.views) {
      if (seesThrough(scan, point[0], point[1])) return true;
      // Stryker disable next-line ConditionalExpression,EqualityOperator: a short cut for far points.
      const mayBeUnder = distanceTo(pose, point) < this.reach;
      if (mayBeUnder && contains(this.base.footprint, toLocal(pose, point))) return true;
    }
    return false;
  }
}

function isSameView(a: View, b: View): boolean {
  return a.at - b.at < VIEW_PERIOD_MS && !isApart(a.pose, b.pose, VIEW_SPACING);
}
