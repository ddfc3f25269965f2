import { ORIGIN, type Point, transformFrom } from "../geometry/pose.js";
import { advance, STILL, speedOf, type Velocity } from "../geometry/velocity.js";
import type { Problem } from "../protocol/problem.js";
import type { BaseProfile } from "../protocol/profile.js";
import type { Barriers } from "./barriers.js";
import { stoppingTime } from "./stopping.js";
import type { UnseenSpace } from "./unseen-space.js";

/** A straight drive and a turn on the spot keep their course as they brake. */
const isArc = (velocity: Velocity) => velocity.yaw !== 0 && speedOf(velocity) !== 0;

const brakingStarts = (velocity: Velocity, reaction: number) =>
  [0, reaction / 2, reaction].map((seconds) => advance(ORIGIN, velocity, seconds));

/**
 * Most bases ramp their speed and their turn down separately, so they leave an arc as they brake.
 * This checks the two extremes, a straight stop and a turn on the spot. The base may begin to brake
 * at once or only after `reaction` seconds, and an early straight stop runs wide of the bend, so
 * they are checked from the start, the middle and the end of that time.
 */
export class OffArcCheck {
  constructor(
    private readonly base: BaseProfile,
    private readonly unseen: UnseenSpace,
  ) {}

  /** The barrier that it could meet. These are the extremes, so half of the margin is enough. */
  barrier(velocity: Velocity, reaction: number, barriers: Barriers): Problem | undefined {
    if (!isArc(velocity)) return undefined;
    for (const start of brakingStarts(velocity, reaction)) {
      const fromThere = barriers.seenFrom(start);
      for (const { motion, seconds } of this.extremes(velocity)) {
        const { time, problem } = fromThere.first(motion, seconds, this.base.margin / 2);
        if (time < Infinity) return problem;
      }
    }
    return undefined;
  }

  /** Whether it could get further into unseen space than its margin. */
  entersUnseen(
    velocity: Velocity,
    reaction: number,
    isKnownFree: (point: Point) => boolean,
  ): boolean {
    if (!isArc(velocity)) return false;
    return brakingStarts(velocity, reaction).some((start) => {
      const fromThere = transformFrom(start);
      const isFree = (point: Point) => isKnownFree(fromThere(point));
      return this.extremes(velocity).some(
        ({ motion, seconds }) =>
          this.unseen.timeToEnter(isFree, motion, seconds, this.base.margin) < Infinity,
      );
    });
  }

  /** Each as a motion that covers its braking distance in `seconds`. */
  private extremes(velocity: Velocity): { motion: Velocity; seconds: number }[] {
    return [
      { ...velocity, yaw: 0 },
      { ...STILL, yaw: velocity.yaw },
    ].map((motion) => ({ motion, seconds: stoppingTime(this.base, motion, 0) }));
  }
}
