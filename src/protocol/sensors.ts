import type { Pose } from "../geometry/pose.js";
import type { Velocity } from "../geometry/velocity.js";

/** Where a sensor sits on the base. One mounted upside down sweeps clockwise. */
export interface Mount extends Pose {
  upsideDown: boolean;
}

/** Every `at` is the time of measurement, in milliseconds on the monotonic clock. */
export interface ScanReading {
  /** The lidar's name in the profile. */
  lidar: string;
  at: number;
  mount: Mount;
  angleMin: number;
  angleIncrement: number;
  rangeMin: number;
  rangeMax: number;
  /** As the driver sent them: zeros, NaN and infinities included. */
  ranges: ArrayLike<number>;
  /** The driver knows that no filter blanks any beam. */
  unfiltered?: boolean;
}

export interface Odometry {
  at: number;
  pose: Pose;
  /** As the driver reports it. It is checked against the poses. */
  twist: Velocity;
}

/** The odometry frame's origin in the map frame. */
export interface Localization {
  at: number;
  odomInMap: Pose;
}

export const FREE = 0;
export const OCCUPIED = 1;
export const UNKNOWN = 2;

/** Row 0 is the one at the origin, as in a ROS OccupancyGrid. */
export interface GridMap {
  resolution: number;
  origin: Pose;
  width: number;
  height: number;
  cells: Uint8Array;
}

export const sides = ["front", "back", "left", "right"] as const;
export type Side = (typeof sides)[number];

/**
 * A hardware stop forbids all motion. After a bump or at a cliff, the base may only back away. At a
 * limit, such as a Create 3's on reversing, the base itself refuses to move towards one side.
 */
export interface HazardInput {
  name: string;
  kind: "stop" | "bumper" | "cliff" | "limit";
  /** The side of the base that it watches. */
  side?: Side;
}
