import type { Config } from "../config/schema.js";
import type { Point } from "../protocol/geometry.js";
import type { Problem } from "../protocol/problem.js";
import type { Bounds, RobotState, RobotStep } from "../protocol/robot.js";
import type { GridMap } from "../protocol/sensors.js";
import type { Zone } from "../protocol/site.js";

/** A call gets one `done` with the same `id`. A deadline is on the system's monotonic clock. */
export type Call =
  | { type: "run"; step: RobotStep; bounds: Bounds; deadline: number }
  | { type: "preview"; steps: RobotStep[]; bounds: Bounds }
  | { type: "dropObstacle"; centre: Point; radius: number };

export type ToMotion =
  | { type: "configure"; config: Config }
  | (Call & { id: number })
  | { type: "renew"; id: number; deadline: number }
  | { type: "abort"; id: number }
  | { type: "stopped"; stopped: boolean }
  | { type: "zones"; zones: Record<string, Zone> };

export type FromMotion =
  | { type: "state"; state: RobotState }
  | { type: "map"; map: GridMap }
  | { type: "failed"; problem: Problem }
  | { type: "done"; id: number; value?: unknown; problem?: Problem };
