import type { Polygon } from "../geometry/polygon.js";
import { compose, type Pose } from "../geometry/pose.js";
import type { Velocity } from "../geometry/velocity.js";
import type { Problem } from "../protocol/problem.js";
import { type Fence, fenceClearance, timeToFence } from "./geofence.js";
import type { Obstacles } from "./obstacles.js";

export const OBSTACLE: Problem = { code: "blocked", reason: "an obstacle is in the way" };

/**
 * Everything that the footprint must keep its margin from: obstacle points and the edges of zones.
 */
export class Barriers {
  constructor(
    private readonly footprint: Polygon,
    private readonly obstacles: Obstacles,
    private readonly fences: Fence[],
    /** The base's pose in the frame of the zones. */
    private readonly pose: Pose,
  ) {}

  /** Metres from the footprint to the nearest obstacle or zone edge. */
  get clearance(): number {
    const { footprint, obstacles, fences, pose } = this;
    const toFences = fences.map((fence) => fenceClearance(fence, footprint, pose));
    return Math.min(obstacles.clearance, ...toFences);
  }

  /** The same barriers, for a base that has moved by `offset`. */
  seenFrom(offset: Pose): Barriers {
    const { footprint, obstacles, fences, pose } = this;
    return new Barriers(footprint, obstacles.seenFrom(offset), fences, compose(pose, offset));
  }

  /**
   * Returns the barrier that the footprint first comes within `margin` of while it holds
   * `velocity`, and the seconds until then. The time is Infinity if that does not happen within
   * `horizon` seconds.
   */
  first(velocity: Velocity, horizon: number, margin: number): { time: number; problem: Problem } {
    const { footprint, obstacles, fences, pose } = this;
    let first = { time: obstacles.timeToReach(velocity, horizon, margin), problem: OBSTACLE };
    for (const fence of fences) {
      const time = timeToFence(fence, { footprint, margin }, pose, velocity, horizon);
      if (time < first.time) {
        const reason = `it is at the edge of ${fence.name}`;
        first = { time, problem: { code: "blocked", reason } };
      }
    }
    return first;
  }
}
