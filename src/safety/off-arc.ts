import { ORIGIN, type Point, transformFrom } from "../geometry/pose.js";
import { advance, type Velocity } from "../geometry/velocity.js";
import type { Problem } from "../protocol/problem.js";
import type { BaseProfile } from "../protocol/profile.js";
import type { Barriers } from "./barriers.js";
import { brakingExtremes } from "./braking-extremes.js";
import type { UnseenSpace } from "./unseen-space.js";

const brakingStarts = (velocity: Velocity, reaction: number) =>
  [0, reaction / 2, reaction].map((seconds) => advance(ORIGIN, velocity, seconds));

/**
 * Most bases ramp their speed and their turn down separately, so they leave an arc as they brake.
 * This checks the extremes, such as a straight stop and a turn on the spot. The base may begin to
 * brake at once or only after `reaction` seconds, and an early straight stop runs wide of the bend,
 * so they are checked from the start, the middle and the end of that time.
 */
export class OffArcCheck {
  constructor(
    private readonly base: BaseProfile,
    private readonly unseen: UnseenSpace,
  ) {}

  /** The barrier that it could meet. These are the extremes, so half of the margin is enough. */
  barrier(velocity: Velocity, reaction: number, barriers: Barriers): Problem | undefined {
    const extremes = brakingExtremes(this.base, velocity);
    // Stryker disable next-line ConditionalExpression: a short cut.
    if (extremes.length === 0) return undefined;
    for (const start of brakingStarts(velocity, reaction)) {
      const fromThere = barriers.seenFrom(start);
      for (const { motion, seconds } of extremes) {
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
    const extremes = brakingExtremes(this.base, velocity);
    return brakingStarts(velocity, reaction).some((start) => {
      const fromThere = transformFrom(start);
      const isFree = (point: Point) => isKnownFree(fromThere(point));
      return extremes.some(
        ({ motion, seconds }) =>
          this.unseen.timeToEnter(isFree, motion, seconds, this.base.margin) < Infinity,
      );
    });
  }
}
