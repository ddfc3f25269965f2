// The kinematic constraints of differential, omni and Ackermann bases.
import { clamp } from "../geometry/pose.js";
import { speedOf, type Velocity } from "../geometry/velocity.js";
import type { Problem } from "../protocol/problem.js";
import type { Kinematics } from "../protocol/profile.js";

/** In m/s. Below this speed, a car's odometry says too little about its steering angle. */
const ROLLING = 0.03;

/** Why the base cannot turn on the spot, if it cannot. */
export function turnProblem({ turningRadius }: Kinematics): Problem | undefined {
  if (!turningRadius) return undefined;
  const reason = `the base steers like a car, with a turning radius of ${turningRadius} m, so it cannot turn on the spot; use go_to with a yaw`;
  return { code: "not_permitted", reason };
}

/**
 * Returns the part of `velocity` that the base can drive. Only an omni base moves sideways, and a
 * car cannot turn tighter than its turning radius.
 */
export function drivable({ kind, turningRadius }: Kinematics, velocity: Velocity): Velocity {
  if (kind === "omni") return velocity;
  const { x, yaw } = velocity;
  const tightest = turningRadius ? Math.abs(x) / turningRadius : Infinity;
  return { x, y: 0, yaw: clamp(yaw, -tightest, tightest) };
}

/**
 * Returns the transient velocities that the base may have while it changes from the measured
 * velocity to the commanded one. The guard checks these too, because they leave the commanded arc.
 */
export function swerves(base: Kinematics, measured: Velocity, commanded: Velocity): Velocity[] {
  const { x, y, yaw } = commanded;
  const found: Velocity[] = [];
  // A base that has yet to slow down takes the new turn at its old speed.
  if (x * measured.x + y * measured.y < speedOf(measured) ** 2) {
    const turning = { ...measured, yaw };
    if (!base.turningRadius) found.push(turning);
    // An Ackermann driver may derive the steering angle from the commanded or the current speed.
    else found.push(drivable(base, turning), { ...measured, yaw: (measured.x * yaw) / x || 0 });
  }
  if (base.kind !== "omni") return found;
  // One axis may reach its new speed while the other still has its old one.
  if (x * measured.x < measured.x ** 2) found.push({ ...commanded, x: measured.x });
  if (y * measured.y < measured.y ** 2) found.push({ ...commanded, y: measured.y });
  return found;
}

/**
 * A car may accelerate before its steering has reached the commanded angle. Returns the arcs that
 * it could then drive at the commanded speed: the measured arc if it is rolling, and otherwise
 * straight ahead and full lock to each side.
 */
export function unsteered(base: Kinematics, measured: Velocity, { x }: Velocity): Velocity[] {
  if (!base.turningRadius) return [];
  const lock = x / base.turningRadius;
  const yaws =
    Math.abs(measured.x) > ROLLING ? [(x * measured.yaw) / measured.x] : [lock, 0, -lock];
  return yaws.map((yaw) => drivable(base, { x, y: 0, yaw }));
}
