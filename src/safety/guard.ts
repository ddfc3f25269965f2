import { advance, type Point, STILL, type Twist, toLocal } from "../protocol/geometry.js";
import type { Problem } from "../protocol/problem.js";
import type { BaseProfile } from "../protocol/profile.js";

/** The radius of the circle around the footprint and its margin. */
export function reachOf({ footprint, margin }: BaseProfile): number {
  return Math.max(...footprint.map(([x, y]) => Math.hypot(x, y))) + margin;
}

/** Lets a velocity through unless the robot could not stop short of `obstacles`, in the base's frame. */
export function guard(
  base: BaseProfile,
  wanted: Twist,
  measured: Twist,
  obstacles: Point[],
): { twist: Twist; held: Problem | null } {
  const speed = Math.max(Math.abs(wanted.linear), Math.abs(measured.linear));
  const blind = Math.max(...Object.values(base.lidars).map(({ timeout }) => timeout));
  const seconds = blind + base.brakeLatency + speed / (2 * base.acceleration);
  const moving = { ...wanted, linear: Math.sign(wanted.linear) * speed };
  for (let i = 1; i <= 10; i++) {
    const pose = advance({ x: 0, y: 0, yaw: 0 }, moving, (seconds * i) / 10);
    const nears = (point: Point) =>
      Math.hypot(...toLocal(pose, point)) < Math.min(reachOf(base), Math.hypot(...point) - 1e-9);
    if (obstacles.some(nears)) {
      return { twist: STILL, held: { code: "blocked", reason: "an obstacle is in the way" } };
    }
  }
  return { twist: wanted, held: null };
}
