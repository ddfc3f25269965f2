import { type Polygon, signedDistance } from "../geometry/polygon.js";
import { clamp, ORIGIN, type Point, type Pose, toLocal } from "../geometry/pose.js";
import { timeUntilContact } from "../geometry/swept-contact.js";
import { advance, type Twist } from "../geometry/velocity.js";

/** Obstacle points in the base's frame, measured against the footprint. */
export class Obstacles {
  /** Metres from the footprint to the nearest one. */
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
    const points = this.gaps.map(({ point }) => toLocal(pose, point));
    return new Obstacles(this.footprint, points);
  }

  /** Seconds of `twist` until one comes within `margin`, or nearer than it already is. */
  timeToReach(twist: Twist, horizon: number, margin: number): number {
    // A base that is already too near a wall may slide along it. Noise in the ranges would let
    // that wear the margin away, so it ends at half.
    const kept = clamp(this.clearance, margin / 2, margin);
    const { linear, angular } = twist;
    let soonest = Infinity;
    for (const { point, gap } of this.gaps) {
      const floor = Math.min(gap, kept);
      // Seen from the base, a point circles the centre of the turn at a constant speed.
      const speed = Math.sqrt((linear - angular * point[1]) ** 2 + (angular * point[0]) ** 2);
      const slackAt = (seconds: number) =>
        signedDistance(this.footprint, ...toLocal(advance(ORIGIN, twist, seconds), point)) - floor;
      const time = timeUntilContact(slackAt, speed, Math.min(horizon, soonest), gap - floor);
      soonest = Math.min(soonest, time);
    }
    return soonest;
  }
}
