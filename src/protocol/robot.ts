import type { Polygon } from "../geometry/polygon.js";
import type { Point, Pose } from "../geometry/pose.js";
import type { Velocity } from "../geometry/velocity.js";
import type { Detection } from "./camera.js";
import type { Problem } from "./problem.js";
import type { MotionTrace } from "./replay.js";
import type { GridMap } from "./sensors.js";
import type { Zone } from "./site.js";

/** Seconds that a `go_to` waits for a way to clear, unless it says otherwise. */
export const DEFAULT_PATIENCE = 60;

export interface GoTo {
  kind: "go_to";
  x: number;
  y: number;
  yaw?: number;
  speed: number;
  /** Seconds that it waits for a way to clear. */
  patience?: number;
  /** Outlines to keep out of, each named as a reason would: `the zone "stairs"`. */
  avoid?: { name: string; polygon: Polygon }[];
}

/** A step for the base, with every default filled in. Speeds are positive. */
export type BaseStep =
  | { kind: "drive"; distance: number; speed: number }
  | { kind: "turn"; angle: number; speed: number }
  | GoTo
  /** Holds one slow velocity for as long as its lease lasts. */
  | { kind: "jog"; velocity: Velocity };

/** The joints that it does not name hold their positions. */
export interface ArmMove {
  joints: Record<string, number>;
  /** The peak of any joint; a share of each joint's limit without it. */
  speed?: number;
}

export type DeviceStep =
  | ({ kind: "arm" } & ArmMove)
  /** An integrator's tool that is bound to a ROS topic, service or action. */
  | { kind: "ros"; tool: string; args: Record<string, unknown> };

export type RobotStep = BaseStep | DeviceStep;

/** What a role's scope and a grant add to the profile's own limits. */
export interface Bounds {
  /** The footprint stays inside every one of these. */
  within: Polygon[];
  /** m/s of any point of the footprint, in a turn too. */
  maxSpeed?: number;
}

/** How far the robot may be from the pose that a move was previewed from, in metres and radians. */
export const POSE_TOLERANCE = 0.1;

/** What its preview holds one step to. */
export interface StepTerms {
  /** Metres that a `go_to` may travel, replanning included. */
  longestPath?: number;
  /** The previewed pose at which it must end, because a later drive or turn starts from there. */
  end?: Pose;
  /** Where a drive or a turn starts, and by how many metres and radians the base may be off that. */
  start?: { pose: Pose; metres: number; radians: number };
}

export interface Preview {
  from: Pose;
  path: Point[];
  /** One for each step. */
  terms: StepTerms[];
  /** What the approver should know, such as somebody in the way just now. */
  warnings: string[];
  /** The one of the warnings that the guard cannot take care of. No grant covers such a plan. */
  needsPerson?: string;
}

/** The hub's side of a running step. */
export interface StepSupervisor {
  signal: AbortSignal;
  /** Called before the step goes on after a pause. It throws a Refusal if the step may not. */
  checkAgain(): void;
  /** Called with what the step has begun to wait for, and with null when it goes on. */
  waiting?(problem: Problem | null): void;
}

export const sectorNames = [
  "front",
  "frontLeft",
  "left",
  "backLeft",
  "back",
  "backRight",
  "right",
  "frontRight",
] as const;

/** Metres from the centre of the base to the nearest return; null where there is none. */
export type Sectors = Record<(typeof sectorNames)[number], number | null>;

export interface Check {
  name: string;
  ok: boolean;
  detail: string;
}

export interface RobotState {
  /** In the frame of places and zones; in odometry while not localized. */
  pose: Pose;
  localized: boolean;
  velocity: Velocity;
  /** Odometry is fresh and shows no motion. */
  still: boolean;
  /** Why the base cannot move at all, such as a silent lidar or a pressed bumper. */
  fault: Problem | null;
  /** Why the guard is holding the running step back, or ended the last one. */
  held: Problem | null;
  /** Free metres straight ahead of the footprint; null if nothing is in range. */
  distanceAhead: number | null;
  sectors: Sectors;
  /** A thinned scan as x, y, x, y, in the frame of `pose`. Pairs are slow to pass to the hub. */
  points: Float64Array;
  /** The path being followed, in the same frame. */
  path: Point[];
  /** Where the simulator's people are. Only the page uses it: the guard sees them by its sensors. */
  people?: Point[];
  /** 0 to 1. */
  battery: number | null;
  joints: Record<string, number> | null;
  sensors: Check[];
  /** Set if nothing is sent to the robot. */
  watchOnly?: true;
}

/** The result of `observe`. */
export type Observation = Pick<
  RobotState,
  "pose" | "localized" | "distanceAhead" | "sectors" | "battery" | "joints"
> & {
  moving: boolean;
  stopped: boolean;
  faults: Problem[];
  /** For each camera that has a detector. Null while the detector is silent. */
  detections?: Record<string, Detection[] | null>;
};

export interface RobotEvents {
  state: [];
  /** The motion process has ended, and is started again. */
  exited: [];
  /** The brake has ended, or was told to. */
  brakeLost: [];
  /** From the ROS services. `release` is heard only if the profile turns it on. */
  stop: [];
  release: [];
}

/** In radians, or in metres for a prismatic joint. */
export interface JointLimits {
  type: "revolute" | "continuous" | "prismatic";
  lower: number;
  upper: number;
  velocity: number;
}

/** A sensor, the brake or the motion process has been silent for so short a time that work waits. */
export interface Hiccup {
  readonly isOn: boolean;
  /** Resolves once the silence is over, or is no longer short. Rejects if the signal aborts. */
  passed(signal: AbortSignal): Promise<void>;
}

/** The robot as the hub sees it. */
export interface Robot {
  /** Undefined while the motion process is down or silent. */
  readonly state: RobotState | undefined;
  readonly hiccup?: Hiccup;
  /** It comes with each state. */
  readonly trace?: MotionTrace;
  readonly map: GridMap | undefined;
  /** Undefined if there is no arm, or its description has not arrived. */
  readonly armLimits: Record<string, JointLimits> | undefined;
  on(event: keyof RobotEvents, listener: () => void): void;
  /** Rejects with a Refusal if the steps cannot work, or would leave the bounds. */
  preview(steps: RobotStep[], bounds: Bounds, signal: AbortSignal): Promise<Preview>;
  /**
   * Runs one step under a lease, which is renewed until the signal aborts. It settles once the robot
   * is at rest, and rejects with a Refusal if the step did not succeed.
   */
  run(step: RobotStep, bounds: Bounds & StepTerms, supervisor: StepSupervisor): Promise<unknown>;
  /** Takes effect before it returns, as far as the hub can make it. */
  setStopped(stopped: boolean): void;
  setZones(zones: Record<string, Zone>): void;
  /** Adds the box's health to /diagnostics. */
  reportHealth(checks: Check[]): void;
  /** Refuses unless the robot is simulated. */
  dropObstacle(centre: Point, radius: number): Promise<void>;
}
