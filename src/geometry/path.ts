import { distanceBetween } from "./pose.js";

/** The base turns on the spot at each one, the shorter way, and then drives straight to the next. */
export interface Waypoint {
  x: number;
  y: number;
  /** It is reached backwards. */
  reverse: boolean;
}

/** The first waypoint is where it starts. */
export type Path = Waypoint[];

/** Which way the base faces on the leg that ends at `to`. */
export function headingOf(from: { x: number; y: number }, to: Waypoint): number {
  return Math.atan2(to.y - from.y, to.x - from.x) + (to.reverse ? Math.PI : 0);
}

export function legsOf(path: Path): [from: Waypoint, to: Waypoint][] {
  return path.slice(1).map((to, i) => [path[i] as Waypoint, to]);
}

export function lengthOf(path: Path): number {
  return legsOf(path).reduce((sum, [from, to]) => sum + distanceBetween(from, to), 0);
}

/** The waypoint that lies `share` of the way along a leg. */
export function between(from: Waypoint, to: Waypoint, share: number): Waypoint {
  const { x, y } = from;
  return { x: x + (to.x - x) * share, y: y + (to.y - y) * share, reverse: to.reverse };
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
