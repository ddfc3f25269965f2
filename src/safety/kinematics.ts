// What each kind of base can do with a velocity.
import { clamp } from "../geometry/pose.js";
import { speedOf, type Velocity } from "../geometry/velocity.js";
import type { Problem } from "../protocol/problem.js";
import type { Kinematics } from "../protocol/profile.js";

/** m/s. A car that is slower shows too little of where its wheels point. */
const ROLLING = 0.03;

/** Why the base cannot turn on the spot, if it cannot. */
export function turnProblem({ turningRadius }: Kinematics): Problem | undefined {
  if (!turningRadius) return undefined;
  const reason = `the base steers like a car, with a turning radius of ${turningRadius} m, so it cannot turn on the spot; use go_to with a yaw`;
  return { code: "not_permitted", reason };
}

/** What the base does with `velocity`. Only an omni base moves sideways, and a car has a full lock. */
export function drivable({ kind, turningRadius }: Kinematics, velocity: Velocity): Velocity {
  if (kind === "omni") return velocity;
  const { x, yaw } = velocity;
  const tightest = turningRadius ? Math.abs(x) / turningRadius : Infinity;
  return { x, y: 0, yaw: clamp(yaw, -tightest, tightest) };
}

/** The motions that a base may pass through on its way from the measured velocity to the commanded. */
export function swerves(base: Kinematics, measured: Velocity, commanded: Velocity): Velocity[] {
  const { x, y, yaw } = commanded;
  const found: Velocity[] = [];
  // A base that has yet to slow down takes the new turn at its old speed.
  if (x * measured.x + y * measured.y < speedOf(measured) ** 2) {
    const turning = { ...measured, yaw };
    if (!base.turningRadius) found.push(turning);
    // A car's driver may set the steering by the commanded speed, or by the one that it has.
    else found.push(drivable(base, turning), { ...measured, yaw: (measured.x * yaw) / x || 0 });
  }
  if (base.kind !== "omni") return found;
  // One axis may reach its new speed while the other still has its old one.
  if (x * measured.x < measured.x ** 2) found.push({ ...commanded, x: measured.x });
  if (y * measured.y < measured.y ** 2) found.push({ ...commanded, y: measured.y });
  return found;
}

/**
 * A car may gather speed before its steering has come round. These are the arcs that it would then
 * drive at the commanded speed: the measured one, or any while that says nothing of its wheels.
 */
export function unsteered(base: Kinematics, measured: Velocity, { x }: Velocity): Velocity[] {
  if (!base.turningRadius) return [];
  const lock = x / base.turningRadius;
  const yaws =
    Math.abs(measured.x) > ROLLING ? [(x * measured.yaw) / measured.x] : [lock, 0, -lock];
  return yaws.map((yaw) => drivable(base, { x, y: 0, yaw }));
}
