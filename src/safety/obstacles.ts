import { type Polygon, signedDistance } from "../geometry/polygon.js";
import { clamp, ORIGIN, type Point, type Pose, toLocal, transformInto } from "../geometry/pose.js";
import { timeUntilContact } from "../geometry/swept-contact.js";
import { advance, pointSpeed, type Velocity } from "../geometry/velocity.js";

/** Obstacle points in the base's frame, measured against the footprint. */
export class Obstacles {
  /** Metres from the footprint to the nearest point. */
  readonly clearance: number;
  private readonly gaps: { point: Point; gap: number }[];

  constructor(
    private readonly footprint: Polygon,
    points: Point[],
  ) {
    this.gaps = points.map((point) => ({ point, gap: signedDistance(footprint, ...point) }));
    this.clearance = this.gaps.reduce((least, { gap }) => Math.min(least, gap), Infinity);
  }

  /** The same points, for a base that has moved to `pose`. */
  seenFrom(pose: Pose): Obstacles {
    const points = this.gaps.map(({ point }) => point).map(transformInto(pose));
    return new Obstacles(this.footprint, points);
  }

  /**
   * Seconds until a point comes within `margin` of the footprint while the base holds `velocity`.
   * If the base is already inside its margin, it is the time until its clearance shrinks further.
   */
  timeToReach(velocity: Velocity, horizon: number, margin: number): number {
    // Inside the margin, the base may move only if its clearance does not shrink. Range noise could
    // wear that clearance away a little on each scan, so no other point may come within half of the
    // margin.
    const kept = clamp(this.clearance, margin / 2, margin);
    let soonest = Infinity;
    for (const { point, gap } of this.gaps) {
      const floor = Math.min(gap, kept);
      // Seen from the base, a point circles the centre of the turn at a constant speed.
      const speed = pointSpeed(velocity, point);
      const slackAt = (seconds: number) =>
        signedDistance(this.footprint, ...toLocal(advance(ORIGIN, velocity, seconds), point)) -
        floor;
      const time = timeUntilContact(slackAt, speed, Math.min(horizon, soonest), gap - floor);
      soonest = Math.min(soonest, time);
    }
    return soonest;
  }
}
