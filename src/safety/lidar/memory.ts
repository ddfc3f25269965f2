import { cellKey } from "../../geometry/point-index.js";
import { contains, reachOf } from "../../geometry/polygon.js";
import { distanceBetween, type Point, type Pose, toLocal, wrapAngle } from "../../geometry/pose.js";
import type { BaseProfile } from "../../protocol/profile.js";
import { beamsAround, returnsOf, type Sweep, seesThrough } from "./scan.js";

/** An earlier view is kept for every 0.1 m, 0.1 rad or second. */
const VIEW_SPACING = 0.1;
const VIEW_PERIOD_MS = 1000;
const MOST_VIEWS = 256;
/** Metres past `range_min`, which is how far a walking person comes between two scans. */
const VANISHING_BAND = 0.15;
/** A return this near to an earlier one is the same surface. */
const RANGE_NOISE = 0.03;

export interface View {
  at: number;
  /** The odometer's reading, in metres. */
  travelled: number;
  pose: Pose;
  sweep: Sweep;
}

/** What one lidar has seen lately, in the odometry frame: free space, and obstacles. */
export class LidarMemory {
  /** The returns of the latest scan. */
  returns: Point[] = [];
  /** Earlier returns that it can no longer see: behind it, hidden, or too close. One a square centimetre. */
  readonly hidden = new Map<number, { point: Point; at: number }>();
  /** Newest first. */
  private views: View[] = [];
  private readonly reach: number;

  constructor(private readonly base: BaseProfile) {
    this.reach = reachOf(base.footprint);
  }

  get latest(): View | undefined {
    return this.views[0];
  }

  add(view: View): void {
    const { seconds, distance } = this.base.memory;
    const [last, kept] = this.views;
    if (last) this.updateHidden(view, last.at);
    this.returns = returnsOf(view.sweep);
    if (last && kept && isSameView(last, kept)) this.views.shift();
    this.views = [view, ...this.views.slice(0, MOST_VIEWS)].filter(
      ({ at, travelled }) =>
        view.at - at <= seconds * 1000 && view.travelled - travelled <= distance,
    );
  }

  /** Seen free, or covered by the robot itself, within the profile's time and distance. */
  isKnownFree(point: Point): boolean {
    for (const { sweep, pose } of this.views) {
      if (seesThrough(sweep, point[0], point[1])) return true;
      const isNear = (point[0] - pose.x) ** 2 + (point[1] - pose.y) ** 2 <= this.reach ** 2;
      if (isNear && contains(this.base.footprint, toLocal(pose, point))) return true;
    }
    return false;
  }

  private updateHidden({ at: now, pose, sweep }: View, lastAt: number): void {
    const { hidden, reach } = this;
    const { footprint, memory } = this.base;
    // Further off, the free space around it is forgotten before the base can get there.
    const radius = memory.distance + reach + sweep.rangeMin;
    const isHidden = (point: Point, at: number) => {
      const squared = (point[0] - pose.x) ** 2 + (point[1] - pose.y) ** 2;
      if (squared > radius ** 2) return false;
      const { distance, shorter, longer } = beamsAround(sweep, point[0], point[1]);
      // Too close to measure reads as no return, so there only a real return sees through it.
      const isGone =
        distance < sweep.rangeMin + VANISHING_BAND
          ? longer < Infinity && shorter > Math.max(0, distance - RANGE_NOISE)
          : longer > distance - RANGE_NOISE || now - at > memory.seconds * 1000;
      return !isGone && !(squared < reach ** 2 && contains(footprint, toLocal(pose, point)));
    };
    hidden.forEach(({ point, at }, key) => {
      if (!isHidden(point, at)) hidden.delete(key);
    });
    for (const point of this.returns) {
      if (isHidden(point, lastAt))
        hidden.set(cellKey(point[0], point[1], 0.01), { point, at: lastAt });
    }
  }
}

function isSameView(a: View, b: View): boolean {
  return (
    a.at - b.at < VIEW_PERIOD_MS &&
    distanceBetween(a.pose, b.pose) < VIEW_SPACING &&
    Math.abs(wrapAngle(a.pose.yaw - b.pose.yaw)) < VIEW_SPACING
  );
}
