import type { Start } from "../geometry/free-space.js";
import type { Path } from "../geometry/path.js";
import type { Polygon } from "../geometry/polygon.js";
import type { Point } from "../geometry/pose.js";
import type { Problem } from "../protocol/problem.js";
import type { Kinematics } from "../protocol/profile.js";
import type { GridMap } from "../protocol/sensors.js";
import type { PlacedView } from "../safety/depth/depth-memory.js";
import type { Scan } from "../safety/lidar/scan.js";

export interface Goal {
  x: number;
  y: number;
  yaw?: number;
}

export interface Shape extends Kinematics {
  footprint: Polygon;
  margin: number;
  goalTolerance: number;
}

/**
 * The input of a path search, in the frame of places and zones. It can be copied to another thread.
 */
export interface PathRequest extends Start {
  shape: Shape;
  goal: Goal;
  now: number;
  /**
   * When the trip began. Obstacles seen before then are forgotten if they leave no way to the goal.
   */
  startedAt: number;
  /**
   * The count of pose jumps. When it changes, remembered obstacles are misplaced and are dropped.
   */
  jumps: number;
  scans: Scan[];
  depthViews?: PlacedView[];
  /** The obstacles next to the base, and those of range sensors, exactly as the guard has them. */
  near: Point[];
  /** The outlines of zones, which the path may not cross. */
  fences: Polygon[];
  /** The remaining path. It is kept while it is clear, unless `improve` finds a better one. */
  current?: Path;
  improve?: boolean;
  /** Forbids a car to reverse. */
  forwardsOnly?: boolean;
}

export interface Route {
  path: Path;
  /** Set if every way is blocked for now. `path` is then the way that is expected to open. */
  blocked?: {
    problem: Problem;
    /**
     * Metres of the path that are clear. Undefined if the path is only a guess, not worth starting
     * on.
     */
    afterMetres?: number;
  };
}

/**
 * "keep" means to keep the current path. A Problem is one that waiting will not solve, such as a
 * goal inside a wall of the map.
 */
export type PathAnswer = Route | "keep" | Problem;

export interface PathFinder {
  setMap(map: GridMap): void;
  /** For the running trip. `answer` may be called at once, or later. */
  find(request: PathRequest, answer: (answer: PathAnswer) => void): void;
  /** For a trip that has not begun. It never delays `find`. */
  preview(request: PathRequest, signal: AbortSignal): Promise<PathAnswer>;
}

export const NO_WAY: Problem = { code: "blocked", reason: "there is no way there" };
