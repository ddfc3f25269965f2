import { type Pose, toWorld } from "../geometry/pose.js";
import { STILL, type Velocity } from "../geometry/velocity.js";
import type { BaseProfile } from "../protocol/profile.js";
import { type Fence, fenceClearance, sideOf } from "../safety/geofence.js";
import { SLOW } from "../safety/limits.js";
import { turnBy } from "./controllers.js";

/**
 * Angles from the shortest way back, in radians. Within ALIGNED the base drives without turning
 * first. Beyond GLANCING, driving straight would hardly bring it back.
 */
const ALIGNED = 0.3;
const GLANCING = 1.45;

/**
 * Returns the velocity that takes the base back across a fence that it has crossed, as it may have
 * after a localization correction or when a zone is added. Path search cannot start from there.
 */
export function wayBack(base: BaseProfile, fences: Fence[], pose: Pose): Velocity | undefined {
  const fence = fences.find((one) => fenceClearance(one, base.footprint, pose) < base.margin / 2);
  if (!fence) return undefined;
  const sideAt = (x: number, y: number) => sideOf(fence, ...toWorld(pose, [x, y]));
  const here = sideAt(0, 0);
  const ahead = sideAt(0.01, 0) - here;
  const aside = sideAt(0, 0.01) - here;
  if (base.kind === "omni") {
    const way = Math.atan2(aside, ahead);
    return { x: SLOW * Math.cos(way), y: SLOW * Math.sin(way), yaw: 0 };
  }
  const bearing = Math.atan(aside / ahead);
  const x = (ahead < 0 ? -1 : 1) * SLOW;
  // The guard allows a turn here only while the base's centre is over the line.
  if (here < 0 && Math.abs(bearing) > ALIGNED) {
    if (!base.turningRadius) return turnBy(base, bearing);
    return { x, y: 0, yaw: (Math.sign(bearing) * SLOW) / base.turningRadius };
  }
  return Math.abs(bearing) < GLANCING ? { ...STILL, x } : undefined;
}
