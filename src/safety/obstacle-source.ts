import type { Point } from "../geometry/pose.js";
import type { Scan } from "./lidar/scan.js";

/**
 * A sensor that shows the guard obstacles and free space. Points are in the odometry frame, and
 * times in milliseconds on the monotonic clock.
 */
export interface ObstacleSource {
  /**
   * Messages name a source by its kind and its name in the profile, such as `lidar` and `front`.
   */
  readonly kind: string;
  readonly name: string;
  /**
   * Names the band of heights in which it can prove space free. It is undefined for a sensor that
   * only reports obstacles. A point is known to be free when, in every layer, at least one source
   * has seen it free.
   */
  readonly layer: string | undefined;
  /** When its latest good reading was measured. */
  readonly readAt: number;
  /** The highest speed that its latest reading allows, in m/s. */
  readonly speedLimit: number;
  /** The obstacle points in its latest reading. */
  readonly visible: readonly Point[];
  /** Obstacle points from earlier readings, which no later reading has cleared. */
  readonly remembered: Iterable<{ point: Point }>;
  /** The visible points near the base that lie in space which was free a moment ago. */
  readonly moving: readonly Point[];
  /** When it last saw a nearby obstacle that kept moving, such as a person. */
  readonly walkerSeenAt: number;
  /** Its latest reading as ranges by bearing, for path search and for reports. */
  readonly scan: Scan | undefined;
  /** Advice for a message: why it may see less than expected, and which setting fixes that. */
  readonly hint: string | undefined;
  /** Its fault, worded to follow its name in a sentence. Any fault forbids all motion. */
  trouble(now: number): string | undefined;
  isKnownFree(point: Point): boolean;
  /**
   * Whether a point is in its field of view, ignoring occlusion. This point is in the base's frame.
   */
  covers(point: Point): boolean;
  /** Discards all that it has seen. After an odometry jump, those points are in the wrong place. */
  forget(): void;
}
