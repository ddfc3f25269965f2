import { contains, reachOf } from "../geometry/polygon.js";
import { distanceTo, isApart, type Point, type Pose, toLocal } from "../geometry/pose.js";
import type { BaseProfile } from "../protocol/profile.js";

/** An earlier reading is kept each time the base has moved 0.1 m or 0.1 rad, and once a second. */
const VIEW_SPACING = 0.1;
const VIEW_PERIOD_MS = 1000;
const MOST_VIEWS = 256;

/** Where the base was when a reading was taken. */
export interface Viewpoint {
  at: number;
  /** The odometer's reading, in metres. */
  travelled: number;
  pose: Pose;
}

/** Remembers the free space that one sensor has recently seen, or that the base has stood on. */
export class RecentViews<View extends Viewpoint> {
  /** Newest first. */
  views: View[] = [];

  private readonly reach: number;

  constructor(
    private readonly base: BaseProfile,
    private readonly showsFree: (view: View, point: Point) => boolean,
  ) {
    this.reach = reachOf(base.footprint);
  }

  add(view: View): void {
    const { seconds, distance } = this.base.memory;
    const [last, kept] = this.views;
    // The newest view is always kept. The one that it follows is dropped if it was taken at nearly
    // the same time and pose as its own predecessor.
    if (kept && isSameView(last as View, kept)) this.views.shift();
    this.views = [view, ...this.views.slice(0, MOST_VIEWS)].filter(
      ({ at, travelled }) =>
        view.at - at <= seconds * 1000 && view.travelled - travelled <= distance,
    );
  }

  has(point: Point): boolean {
    for (const view of this.views) {
      if (this.showsFree(view, point)) return true;
      // Stryker disable next-line ConditionalExpression,EqualityOperator: a short cut for far points.
      const mayBeUnder = distanceTo(view.pose, point) < this.reach;
      if (mayBeUnder && contains(this.base.footprint, toLocal(view.pose, point))) return true;
    }
    return false;
  }
}

function isSameView(a: Viewpoint, b: Viewpoint): boolean {
  return a.at - b.at < VIEW_PERIOD_MS && !isApart(a.pose, b.pose, VIEW_SPACING);
}
