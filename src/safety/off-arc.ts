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
 * Checks the paths that a base may take while it brakes. Most bases ramp their linear and angular
 * speeds down separately, so they leave the arc that they were driving. The worst cases, such as a
 * straight stop and a turn on the spot, are each swept. Braking may begin at any moment within the
 * reaction time, and an early straight stop runs wide of the bend, so each case is swept from the
 * start, the middle and the end of that time.
 */
export class OffArcCheck {
  constructor(
    private readonly base: BaseProfile,
    private readonly unseen: UnseenSpace,
  ) {}

  /**
   * Returns the barrier that the base could hit while it brakes from `velocity`. These are worst
   * cases, so they need to keep only half of the margin.
   */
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

  /**
   * Whether braking from `velocity` could take the base into unseen space by more than its margin.
   */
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
