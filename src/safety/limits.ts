import { reachOf } from "../geometry/polygon.js";
import type { Twist } from "../geometry/velocity.js";
import { edgeSpeed, scaled } from "../geometry/velocity.js";
import type { BaseProfile } from "../protocol/profile.js";

/** m/s of any part of a base that is within its margin of something, or backs off a bumper. */
export const SLOW = 0.1;
/** m/s more for each metre of clearance beyond the margin: 0.5 m/s needs 0.1 m. */
const SPEED_PER_METRE = 4;

/** The clearance beyond which nothing slows a base that moves at `speed`. */
export function slowingDistance(base: BaseProfile, speed: number): number {
  return base.margin + speed / SPEED_PER_METRE;
}

/** `twist`, slowed along the same arc until it is within every speed limit. */
export function limited(
  base: BaseProfile,
  twist: Twist,
  topSpeed: number,
  clearance: number,
): Twist {
  const passing = SLOW + SPEED_PER_METRE * Math.max(0, clearance - base.margin);
  const share = Math.min(
    1,
    Math.min(base.maxSpeed, topSpeed) / Math.abs(twist.linear),
    base.maxTurnSpeed / Math.abs(twist.angular),
    passing / edgeSpeed(twist, reachOf(base.footprint)),
  );
  return scaled(twist, share);
}
