import { compose, isApart, ORIGIN, type Pose } from "../geometry/pose.js";
import type { BaseProfile } from "../protocol/profile.js";
import type { Localization } from "../protocol/sensors.js";
import { JUMP } from "./odometry.js";

/** The transform from odometry to the frame of places and zones, and whether it is fresh. */
export class MapTransform {
  private latest: Localization = { at: -Infinity, odomInMap: ORIGIN };

  constructor(private readonly base: BaseProfile) {}

  /** The odometry frame's origin in the frame of places and zones, as last known. */
  get frame(): Pose {
    return this.latest.odomInMap;
  }

  /**
   * Stores a new transform. `pose` is the base's pose in the odometry frame. Returns true if the
   * new transform makes the base jump on the map.
   */
  take(localization: Localization, pose: Pose): boolean {
    const { at, odomInMap } = localization;
    const isValid = Number.isFinite(Math.hypot(at, odomInMap.x, odomInMap.y, odomInMap.yaw));
    if (this.base.frame !== "map" || !isValid) return false;
    const before = compose(this.frame, pose);
    this.latest = localization;
    return isApart(before, compose(odomInMap, pose), JUMP);
  }

  isFresh(now: number): boolean {
    const { frame, localizationTimeout } = this.base;
    return frame === "odom" || now - this.latest.at <= localizationTimeout * 1000;
  }

  /**
   * The transform to apply to reported and previewed poses. While localization is stale it is the
   * identity, so those poses are in the odometry frame.
   */
  frameAt(now: number): Pose {
    return this.isFresh(now) ? this.frame : ORIGIN;
  }
}
