import { type Polygon, reachOf, signedDistance } from "../geometry/polygon.js";
import { type Pose, toLocal, toWorld } from "../geometry/pose.js";
import { timeUntilContact } from "../geometry/swept-contact.js";
import { advance, edgeSpeed, type Velocity } from "../geometry/velocity.js";

export interface Fence {
  /** As a reason names it: `the keep-out zone "stairs"`. */
  name: string;
  polygon: Polygon;
  keepIn: boolean;
}

/** Metres from a point to the fence; negative on its forbidden side. */
export function sideOf({ polygon, keepIn }: Fence, x: number, y: number): number {
  const outside = signedDistance(polygon, x, y);
  return keepIn ? -outside : outside;
}

/** Likewise for the footprint. Two polygons are nearest at a corner of one of them. */
export function fenceClearance(fence: Fence, footprint: Polygon, pose: Pose): number {
  return Math.min(
    ...footprint.map((corner) => sideOf(fence, ...toWorld(pose, corner))),
    ...fence.polygon.map((corner) => signedDistance(footprint, ...toLocal(pose, corner))),
  );
}

/** Seconds of `velocity` until the footprint is within `margin` of the fence, or further over it. */
export function timeToFence(
  fence: Fence,
  { footprint, margin }: { footprint: Polygon; margin: number },
  from: Pose,
  velocity: Velocity,
  horizon: number,
): number {
  // Any turn takes some corner further over the line. So a base whose centre is over it is judged by
  // that centre alone, which lets it turn to face the way back.
  const clearanceAt =
    sideOf(fence, from.x, from.y) < 0
      ? (pose: Pose) => sideOf(fence, pose.x, pose.y)
      : (pose: Pose) => fenceClearance(fence, footprint, pose);
  const floor = Math.min(clearanceAt(from), margin);
  const slackAt = (seconds: number) => clearanceAt(advance(from, velocity, seconds)) - floor;
  return timeUntilContact(slackAt, edgeSpeed(velocity, reachOf(footprint)), horizon);
}
