import { distanceBetween, type Pose } from "./pose.js";
import { advance, type Velocity } from "./velocity.js";

/**
 * A point of a path. By default the base turns on the spot, the shorter way round, to face the next
 * waypoint, and then drives straight to it.
 */
export interface Waypoint {
  x: number;
  y: number;
  /** The base reverses along the leg that ends here. */
  reverse: boolean;
  /** For an omni base: the heading that it keeps along the leg that ends here. */
  facing?: number;
  /**
   * For a car: the curvature of the leg that ends here, in radians per metre, positive
   * anticlockwise. A car's legs join without turns on the spot, and are short enough to be measured
   * as chords.
   */
  curvature?: number;
}

type Position = { x: number; y: number };

/** The first waypoint is the start position. */
export type Path = Waypoint[];

/** Half of the angle by which the base turns along the leg that ends at `to`. */
function halfTurn(from: Position, to: Waypoint): number {
  return Math.asin((distanceBetween(from, to) * (to.curvature ?? 0)) / 2);
}

/** Which way the base faces as it starts on the leg that ends at `to`. */
export function headingOf(from: Position, to: Waypoint): number {
  const chord = Math.atan2(to.y - from.y, to.x - from.x);
  return to.facing ?? chord + (to.reverse ? Math.PI : 0) - halfTurn(from, to);
}

/** Which way the base faces at the end of the leg that ends at `to`. */
export function headingAfter(from: Position, to: Waypoint): number {
  return headingOf(from, to) + 2 * halfTurn(from, to);
}

/** Expresses a leg as a constant velocity of 1 m/s, held from the pose `start` for `metres`. */
export function motionOf(
  from: Position,
  to: Waypoint,
): { start: Pose; velocity: Velocity; metres: number } {
  const { reverse, facing, curvature = 0 } = to;
  const start = { x: from.x, y: from.y, yaw: headingOf(from, to) };
  const metres = curvature ? (2 * halfTurn(from, to)) / curvature : distanceBetween(from, to);
  if (facing === undefined) {
    return { start, velocity: { x: reverse ? -1 : 1, y: 0, yaw: curvature }, metres };
  }
  const bearing = Math.atan2(to.y - from.y, to.x - from.x) - facing;
  return { start, velocity: { x: Math.cos(bearing), y: Math.sin(bearing), yaw: 0 }, metres };
}

/** Whether the base faces the way that it goes on the leg that ends at `to`. */
export const isForwards = (to: Waypoint): boolean => !to.reverse && to.facing === undefined;

export function legsOf(path: Path): [from: Waypoint, to: Waypoint][] {
  return path.slice(1).map((to, i) => [path[i] as Waypoint, to]);
}

export function lengthOf(path: Path): number {
  return legsOf(path).reduce((sum, [from, to]) => sum + distanceBetween(from, to), 0);
}

/** The waypoint that lies `share` of the way along a leg. */
export function between(from: Waypoint, to: Waypoint, share: number): Waypoint {
  const { start, velocity, metres } = motionOf(from, to);
  const { x, y } = to.curvature
    ? advance(start, velocity, metres * share)
    : { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
  return { ...to, x, y };
}

/** The first `metres` of a path, or all of it if it is shorter. */
export function firstPartOf(path: Path, metres: number): Path {
  const part = path.slice(0, 1);
  let left = metres;
  for (const [from, to] of legsOf(path)) {
    if (left <= 0) break;
    const length = distanceBetween(from, to);
    part.push(between(from, to, Math.min(1, left / length)));
    left -= length;
  }
  return part;
}
