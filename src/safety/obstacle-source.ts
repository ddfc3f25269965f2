import type { Point } from "../geometry/pose.js";
import type { Scan } from "./lidar/scan.js";

/**
 * A sensor that shows the guard obstacles and free space. Points are in the odometry frame, and
 * times in milliseconds on the monotonic clock.
 */
export interface ObstacleSource {
  /** Its kind, and its name in the profile: `lidar` and `front`. */
  readonly kind: string;
  readonly name: string;
  /**
   * The heights at which it shows free space; undefined if it only adds obstacles. Sources of one
   * layer stand in for each other. Space is known free once it is so in every layer.
   */
  readonly layer: string | undefined;
  /** When its latest good reading was measured. */
  readonly readAt: number;
  /** The most m/s that its latest reading allows. */
  readonly speedLimit: number;
  /** What its latest reading shows. */
  readonly visible: readonly Point[];
  /** What it saw earlier, and has not seen to be gone. */
  readonly remembered: Iterable<{ point: Point }>;
  /** Those of the visible points that have just come into free space near the base. */
  readonly moving: readonly Point[];
  /** When it last saw something walk about near the base. */
  readonly walkerSeenAt: number;
  /** Its latest reading as ranges by bearing, for path search and for reports. */
  readonly scan: Scan | undefined;
  /** Why it may see less than expected, with the setting that mends that. */
  readonly hint: string | undefined;
  /** What is wrong with it, as the end of a sentence. Any trouble forbids all motion. */
  trouble(now: number): string | undefined;
  isKnownFree(point: Point): boolean;
  /** Whether it would see a point if nothing stood in between. This one is in the base's frame. */
  covers(point: Point): boolean;
  /** After a jump of odometry, all that it saw is in the wrong place. */
  forget(): void;
}
