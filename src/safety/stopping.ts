import { speedOf, speedToStopIn, type Velocity } from "../geometry/velocity.js";
import type { BaseProfile } from "../protocol/profile.js";

/**
 * The worst-case seconds between the last sensor reading and the start of braking. It assumes that
 * a sensor dies right now, which is noticed only after its timeout.
 */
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

/**
 * The stopping distance, expressed as the seconds that it takes to cover at `velocity`. Unlike a
 * length, a time also describes turns and arcs.
 */
export function stoppingTime(base: BaseProfile, velocity: Velocity, reaction: number): number {
  return reaction + brakingTime(base, velocity) / 2;
}

/**
 * Returns the largest fraction of `velocity` from which the base can stop in the free distance
 * ahead. `room` is that distance, expressed as the seconds that it takes to cover at `velocity`.
 */
export function shareThatStops(
  base: BaseProfile,
  velocity: Velocity,
  reaction: number,
  room: number,
): number {
  return Math.min(1, speedToStopIn(room, reaction, 1 / brakingTime(base, velocity)));
}
