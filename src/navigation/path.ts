import type { Polygon } from "../geometry/polygon.js";
import { distanceBetween, type Point, type Pose } from "../geometry/pose.js";
import type { Problem } from "../protocol/problem.js";
import type { GridMap } from "../protocol/sensors.js";
import type { Sweep } from "../safety/lidar/scan.js";

/** The base turns on the spot at each one, the shorter way, and then drives straight to the next. */
export interface Waypoint {
  x: number;
  y: number;
  /** It is reached backwards. */
  reverse: boolean;
}

/** The first waypoint is where it starts. */
export type Path = Waypoint[];

export interface Goal {
  x: number;
  y: number;
  yaw?: number;
}

export interface Shape {
  footprint: Polygon;
  margin: number;
  goalTolerance: number;
}

/** All in the frame of places and zones. It can be copied to another thread. */
export interface PathRequest {
  shape: Shape;
  from: Pose;
  goal: Goal;
  now: number;
  /** Obstacles seen before this are doubted if they leave no way. */
  startedAt: number;
  /** It changes when the pose has jumped, and what was seen before is misplaced. */
  epoch: number;
  sweeps: Sweep[];
  /** The obstacles next to the base, exactly as the guard has them. */
  near: Point[];
  /** Ground next to the base that it may not cross, though it needs no margin. */
  unseen: Point[];
  /** Outlines that it may not cross. */
  fences: Polygon[];
  /** What is left of its path. While that is clear it is kept, unless `improve` finds a better. */
  current?: Path;
  improve?: boolean;
}

export type PathAnswer = Path | "keep" | Problem;

/** `answer` may be called at once, or later. */
export interface PathFinder {
  setMap(map: GridMap): void;
  find(request: PathRequest, answer: (answer: PathAnswer) => void): void;
}

export const NO_WAY: Problem = { code: "blocked", reason: "there is no way there" };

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
