import type { Twist } from "../geometry/velocity.js";
import { speedToStopIn } from "../geometry/velocity.js";
import type { BaseProfile } from "../protocol/profile.js";

/** Seconds for which the base may go on at full speed after the world last showed itself. */
export function reactionTime(base: BaseProfile, sensorAge: number): number {
  const timeouts = Object.values(base.lidars).map(({ timeout }) => timeout);
  return sensorAge + Math.max(...timeouts, base.odometryTimeout) + base.brakeLatency;
}

function brakingTime(base: BaseProfile, { linear, angular }: Twist): number {
  return Math.max(Math.abs(linear) / base.acceleration, Math.abs(angular) / base.turnAcceleration);
}

/** The stopping distance, as the seconds that `twist` takes to cover it. Arcs and turns have one. */
export function stoppingTime(base: BaseProfile, twist: Twist, reaction: number): number {
  return reaction + brakingTime(base, twist) / 2;
}

/** The share of `twist` whose stopping distance `twist` itself covers in `room` seconds. */
export function shareThatStops(
  base: BaseProfile,
  twist: Twist,
  reaction: number,
  room: number,
): number {
  return Math.min(1, speedToStopIn(room, reaction, 1 / brakingTime(base, twist)));
}
