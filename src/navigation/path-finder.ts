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

/** All in the frame of places and zones. It can be copied to another thread. */
export interface PathRequest extends Start {
  shape: Shape;
  goal: Goal;
  now: number;
  /** Obstacles seen before this are doubted if they leave no way. */
  startedAt: number;
  /** It changes when the pose has jumped, and what was seen before is misplaced. */
  jumps: number;
  scans: Scan[];
  depthViews?: PlacedView[];
  /** The obstacles next to the base, and those of range sensors, exactly as the guard has them. */
  near: Point[];
  /** Outlines that it may not cross. */
  fences: Polygon[];
  /** What is left of its path. While that is clear it is kept, unless `improve` finds a better. */
  current?: Path;
  improve?: boolean;
  /** A car may not reverse. */
  forwardsOnly?: boolean;
}

export interface Route {
  path: Path;
  /** Set if there is no way just now. The path is then the one that it waits for. */
  blocked?: {
    problem: Problem;
    /** How much of the path is clear. Undefined if the path is a guess, and not worth starting on. */
    afterMetres?: number;
  };
}

/** A Problem is one that waiting does not mend, such as a goal inside a wall of the map. */
export type PathAnswer = Route | "keep" | Problem;

export interface PathFinder {
  setMap(map: GridMap): void;
  /** For the running trip. `answer` may be called at once, or later. */
  find(request: PathRequest, answer: (answer: PathAnswer) => void): void;
  /** For a trip that has not begun. It never delays `find`. */
  preview(request: PathRequest, signal: AbortSignal): Promise<PathAnswer>;
}

export const NO_WAY: Problem = { code: "blocked", reason: "there is no way there" };
