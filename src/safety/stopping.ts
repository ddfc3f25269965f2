import { speedOf, speedToStopIn, type Velocity } from "../geometry/velocity.js";
import type { BaseProfile } from "../protocol/profile.js";

/** Seconds for which the base may go on at full speed after the sensors' last reading. */
export function reactionTime(base: BaseProfile, sensorAge: number): number {
  const timeouts = [base.lidars, base.depthSensors, base.rangeSensors]
    .flatMap((sensors) => Object.values<{ timeout: number }>(sensors))
    .map(({ timeout }) => timeout);
  return sensorAge + Math.max(...timeouts, base.odometryTimeout) + base.brakeLatency;
}

function brakingTime(base: BaseProfile, velocity: Velocity): number {
  const rolling = speedOf(velocity) / base.acceleration;
  return Math.max(rolling, Math.abs(velocity.yaw) / base.turnAcceleration);
}

/** Seconds from a zero command until a base at its top speeds is at rest. */
export function longestStop(base: BaseProfile): number {
  return base.brakeLatency + brakingTime(base, { x: base.maxSpeed, y: 0, yaw: base.maxTurnSpeed });
}

/** The stopping distance, as the seconds that `velocity` takes to cover it. That suits turns too. */
export function stoppingTime(base: BaseProfile, velocity: Velocity, reaction: number): number {
  return reaction + brakingTime(base, velocity) / 2;
}

/** The share of `velocity` whose stopping distance `velocity` itself covers in `room` seconds. */
export function shareThatStops(
  base: BaseProfile,
  velocity: Velocity,
  reaction: number,
  room: number,
): number {
  return Math.min(1, speedToStopIn(room, reaction, 1 / brakingTime(base, velocity)));
}
