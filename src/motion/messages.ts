import type { Config } from "../config/schema.js";
import type { Point } from "../geometry/pose.js";
import type { Problem } from "../protocol/problem.js";
import type { MotionTrace } from "../protocol/replay.js";
import type { Bounds, Check, Robot, RobotState, RobotStep, StepTerms } from "../protocol/robot.js";
import type { GridMap } from "../protocol/sensors.js";
import type { Zone } from "../protocol/site.js";

/** A call gets one `done` with the same `id`. A deadline is on the system's monotonic clock. */
export type Call =
  | { type: "run"; step: RobotStep; bounds: Bounds & StepTerms; deadline: number }
  | { type: "preview"; steps: RobotStep[]; bounds: Bounds }
  | { type: "scene" }
  | { type: "dropObstacle"; centre: Point; radius: number };

/** The first message, and the only one of its kind. */
export interface Configure {
  config: Config;
  rosArguments: string[];
}

export type ToMotion =
  | (Call & { id: number })
  /** A step begins with lease 0. */
  | { type: "renew"; id: number; lease: number; deadline: number }
  | { type: "abort"; id: number }
  | { type: "stopped"; stopped: boolean }
  | { type: "zones"; zones: Record<string, Zone> }
  | { type: "health"; checks: Check[] };

export type FromMotion =
  | { type: "state"; state: RobotState; trace: MotionTrace; armLimits: Robot["armLimits"] }
  | { type: "map"; map: GridMap }
  | { type: "stop" | "release" | "brakeLost" }
  /** A paused step can go on. The hub checks it again, and grants this lease by renewing it. */
  | { type: "leaseWanted"; id: number; lease: number }
  | { type: "waiting"; id: number; problem: Problem | null }
  | { type: "failed"; problem: Problem }
  /** A call that is `refused` has had no effect. */
  | { type: "done"; id: number; value?: unknown; problem?: Problem; refused?: true };
