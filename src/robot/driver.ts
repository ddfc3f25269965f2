import type { Point, Pose, Twist } from "../protocol/geometry.js";
import type { Problem } from "../protocol/problem.js";
import type { Check, DeviceStep, JointLimits, RobotState } from "../protocol/robot.js";
import type { GridMap, Localization, Odometry, Scan } from "../protocol/sensors.js";

/** What a driver tells the motion process. */
export interface Senses {
  scan(scan: Scan): void;
  odometry(odometry: Odometry): void;
  localization(localization: Localization): void;
  /** Only a `known` map guides path search. The simulator's world is for display alone. */
  map(map: GridMap, known: boolean): void;
  battery(charge: number | null): void;
  hazard(name: string, kind: "stop" | "bumper" | "cliff", active: boolean): void;
  /** The brake's cover has begun or ended. */
  brakeChanged(): void;
  /** The robot stops at once. Resolves with whether the hub has latched the stop. */
  stopRequested(): Promise<boolean>;
  /** Resolves with whether the hub released the stop. */
  releaseRequested(): Promise<boolean>;
}

/** The arm, and the integrator's tools that are bound to ROS. */
export interface Peripherals {
  readonly joints: Record<string, number> | null;
  readonly armLimits: Record<string, JointLimits> | undefined;
  /** Settles once the device is at rest, and rejects with a Refusal if the step did not succeed. */
  run(step: DeviceStep, signal: AbortSignal): Promise<unknown>;
}

/** Stops the robot if the motion process falls silent. Times are on the monotonic clock. */
export interface Brake {
  /** The brake has confirmed that it acts at this time unless it is told a later one. */
  readonly coversUntil: number;
  /** Asks it to cover until `deadline`. */
  extend(deadline: number): void;
  /** Nothing moves. This also acknowledges a brake that has acted. */
  standDown(): void;
}

/** Another program, such as Nav2, that finds the way and suggests velocities. */
export interface Navigator {
  /** Metres from the goal that count as there. */
  readonly tolerance: number;
  /** Radians, likewise. */
  readonly yawTolerance: number;
  go(goal: Pose, suggest: (twist: Twist) => void, signal: AbortSignal): Promise<void>;
}

/** A robot as the motion process sees it. */
export interface Driver {
  /** Absent in the simulator, which cannot outlive the motion process. */
  readonly brake?: Brake;
  readonly navigator?: Navigator;
  readonly peripherals?: Peripherals;
  /** Something listens to the velocities. */
  readonly reachesBase?: boolean;
  /** Why velocities could not reach the base or be taken back, or a hazard could not be heard. */
  readonly fault?: Problem;
  /** Why a sensor may seem silent, such as a missing transform. */
  readonly hints?: string[];
  start(senses: Senses): void;
  stop(): void;
  publish(twist: Twist): void;
  diagnose?(state: RobotState, stopped: boolean, health: Check[]): void;
  dropObstacle?(centre: Point, radius: number): void;
}
