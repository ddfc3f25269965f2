import type { Point, Pose } from "../geometry/pose.js";
import type { Velocity } from "../geometry/velocity.js";
import type { SimScene } from "../protocol/camera.js";
import type { DepthReading, RangeReading } from "../protocol/depth.js";
import { type Problem, Refusal } from "../protocol/problem.js";
import type { Check, DeviceStep, JointLimits, RobotState } from "../protocol/robot.js";
import type {
  GridMap,
  HazardInput,
  Localization,
  Odometry,
  ScanReading,
} from "../protocol/sensors.js";

/** What a driver tells the motion process. */
export interface Senses {
  scan(reading: ScanReading): void;
  depth(reading: DepthReading): void;
  range(reading: RangeReading): void;
  odometry(odometry: Odometry): void;
  localization(localization: Localization): void;
  /** Path search starts from it, and the page draws it. The guard does not rely on it. */
  map(map: GridMap): void;
  battery(charge: number | null): void;
  hazard(input: HazardInput, isActive: boolean): void;
  /** The robot stops at once. Resolves with whether the hub has latched the stop. */
  stopRequested(): Promise<boolean>;
  /** Resolves with whether the hub released the stop. */
  releaseRequested(): Promise<boolean>;
}

/** A device was told to stop, and may not have. */
export class CancelIgnored extends Refusal {
  constructor(reason: string) {
    super("interrupted", reason);
  }
}

/** The arm, and the integrator's tools that are bound to ROS. */
export interface Peripherals {
  readonly joints: Record<string, number> | null;
  readonly armLimits: Record<string, JointLimits> | undefined;
  /**
   * Why the base may not move with the arm as it is, or as it would be with `joints` at these
   * positions: some of it is outside the footprint that the guard keeps clear.
   */
  overhang?(joints?: Record<string, number>): Problem | undefined;
  /** Settles once the device is at rest, and rejects with a Refusal if the step did not succeed. */
  run(step: DeviceStep, signal: AbortSignal): Promise<unknown>;
  /** Cancels every goal on the step's action, also one that outlives `run`. */
  cancel?(step: DeviceStep): void;
}

/** Another program, such as Nav2, that finds the way and suggests velocities. */
export interface ExternalNavigator {
  /** Metres from the goal that count as there. */
  readonly tolerance: number;
  /** Radians, likewise. */
  readonly yawTolerance: number;
  go(goal: Pose, suggest: (velocity: Velocity) => void, signal: AbortSignal): Promise<void>;
  /** Resolves once the last goal has ended, or its cancel has been given up on. */
  readonly lastGoalEnded?: Promise<unknown>;
}

/** A robot as the motion process sees it. */
export interface Driver {
  readonly navigator?: ExternalNavigator;
  readonly peripherals?: Peripherals;
  /** Something listens to the velocities. */
  readonly reachesBase?: boolean;
  /** Why velocities could not reach the base or be taken back, or a hazard could not be heard. */
  readonly fault?: Problem;
  /** Why a sensor may seem silent, such as a missing transform. */
  readonly hints?: string[];
  /** Where the simulator's people are. */
  readonly people?: Point[];
  start(senses: Senses): void;
  stop(): void;
  publish(velocity: Velocity): void;
  diagnose?(state: RobotState, stopped: boolean, health: Check[]): void;
  dropObstacle?(centre: Point, radius: number): void;
  scene?(): SimScene;
}
