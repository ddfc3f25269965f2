import { reachOf } from "../geometry/polygon.js";
import { edgeSpeed, pointSpeed, scaled, speedOf, type Velocity } from "../geometry/velocity.js";
import type { BaseProfile } from "../protocol/profile.js";

/**
 * The speed limit, in m/s, for every point of a base that is within its margin of an obstacle, or
 * that is backing off a bumper.
 */
export const SLOW = 0.1;
/**
 * The speed limit rises by this many m/s for each metre of clearance beyond the margin. For
 * example, 0.5 m/s needs 0.1 m.
 */
const SPEED_PER_METRE = 4;
/** The limit rises more slowly near something that moves, because it may step into the way. */
const SPEED_PER_METRE_FROM_MOVING = 0.5;

/** Speed limits from a step, a role or a grant. They apply on top of the profile's limits. */
export interface SpeedLimits {
  /** The limit for the base's centre, in m/s. `turnSpeed` is in rad/s. */
  speed?: number;
  turnSpeed?: number;
  /** The limit for every point of the footprint, in m/s, so that it also bounds turning. */
  pointSpeed?: number;
}

/** The clearance at which a static obstacle begins to slow a base that moves at `speed`. */
export function slowingDistance(base: BaseProfile, speed: number): number {
  return base.margin + speed / SPEED_PER_METRE;
}

/** `velocity`, slowed along the same arc until it is within the profile's limits and these. */
export function limited(base: BaseProfile, velocity: Velocity, limits: SpeedLimits): Velocity {
  const fastestCorner = Math.max(...base.footprint.map((corner) => pointSpeed(velocity, corner)));
  const share = Math.min(
    1,
    Math.min(base.maxSpeed, limits.speed ?? Infinity) / speedOf(velocity),
    (base.maxSidewaysSpeed ?? Infinity) / Math.abs(velocity.y),
    Math.min(base.maxTurnSpeed, limits.turnSpeed ?? Infinity) / Math.abs(velocity.yaw),
    (limits.pointSpeed ?? Infinity) / fastestCorner,
  );
  return scaled(velocity, share);
}

/**
 * Returns the fraction of `velocity` that is allowed at these clearances, in metres, from the
 * nearest static obstacle and the nearest moving one.
 */
export function shareNearThings(
  base: BaseProfile,
  velocity: Velocity,
  clearance: { standing: number; moving: number },
): number {
  const extra = Math.min(
    SPEED_PER_METRE * (clearance.standing - base.margin),
    SPEED_PER_METRE_FROM_MOVING * (clearance.moving - base.margin),
  );
  return Math.min(1, (SLOW + Math.max(0, extra)) / edgeSpeed(velocity, reachOf(base.footprint)));
}
