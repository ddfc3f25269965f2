import { reachOf } from "../geometry/polygon.js";
import { edgeSpeed, pointSpeed, scaled, speedOf, type Velocity } from "../geometry/velocity.js";
import type { BaseProfile } from "../protocol/profile.js";

/** m/s of any part of a base that is within its margin of something, or backs off a bumper. */
export const SLOW = 0.1;
/** m/s more for each metre of clearance beyond the margin: 0.5 m/s needs 0.1 m. */
const SPEED_PER_METRE = 4;
/** The same for clearance from something that moves, since it may step into the way. */
const SPEED_PER_METRE_FROM_MOVING = 0.5;

/** What a step, a role or a grant leaves of the profile's speeds. */
export interface SpeedLimits {
  /** m/s of the centre, and rad/s. */
  speed?: number;
  turnSpeed?: number;
  /** m/s of every point of the footprint. */
  pointSpeed?: number;
}

/** The clearance beyond which nothing that stands still slows a base that moves at `speed`. */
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

/** The share of `velocity` that is slow enough, so many metres from the nearest thing of each kind. */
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
