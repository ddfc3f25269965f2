// What depth cameras, 3-D lidars and range sensors give the guard.
import type { Point, Pose } from "../geometry/pose.js";

export type Vector3 = readonly [x: number, y: number, z: number];

/** Where a sensor's frame is on the base, and which way its three axes point. */
export interface SpatialMount {
  position: Vector3;
  axes: readonly [x: Vector3, y: Vector3, z: Vector3];
}

/** What a ray met. Only an image says in which directions it met nothing, or something too close. */
export const HIT = 0;
export const MISS = 1;
export const TOO_CLOSE = 2;

/** An even sample of a cloud or a depth image, in metres in the sensor's frame. */
export interface Rays {
  /** Three numbers for each ray: the point that it hit, or else any point along it. */
  ends: Float32Array;
  kinds: Uint8Array;
}

/** The numbers in one of a view's marks. */
export const MARK_SIZE = 4;

/** What one cloud or depth image shows. `safety/depth/view.ts` reads the tables. */
export interface DepthView {
  /** The ground under the sensor. Bearings count from this heading. */
  origin: Pose;
  /** Metres from the floor up to the sensor. */
  height: number;
  /** For each bearing and elevation, how far the rays went. */
  bins: Uint16Array;
  /** For each bearing and distance, 1 where the whole band of heights is seen to be free. */
  free: Uint8Array;
  /** For each bearing, the distance of the nearest obstacle. */
  nearest: Float32Array;
  /** Obstacles in the base's frame, each as x, y, lowest and highest. A drop's heights are 0. */
  marks: Float32Array;
  /** Points of the base's frame where it should have seen the floor, and had no depth. */
  missing: Point[];
  /** How many rays it had, with those of an image that hit nothing. */
  rays: number;
  /** How many hit anything but the robot, and how many of those the floor or something below it. */
  hits: { all: number; floor: number; below: number };
  /** Some of its view points at the floor within its range. */
  facesFloor: boolean;
  /** Two readings with the same checksum are the same picture. */
  checksum: number;
}

/** `at` is the time of measurement, in milliseconds on the monotonic clock. */
export type DepthReading = { sensor: string; at: number } & (
  | { view: DepthView; flaw?: undefined }
  | { view?: undefined; flaw: string }
);

/** From a sonar or an infrared ranger, which looks along its frame's x axis. */
export interface RangeReading {
  sensor: string;
  at: number;
  mount: SpatialMount;
  /** The cone's whole angle, in radians. */
  fieldOfView: number;
  rangeMin: number;
  rangeMax: number;
  /** As the driver sent it. */
  range: number;
}
