import { type Polygon, reachOf, signedDistance } from "../geometry/polygon.js";
import { type Pose, transformFrom, transformInto } from "../geometry/pose.js";
import { timeUntilContact } from "../geometry/swept-contact.js";
import { advance, edgeSpeed, type Velocity } from "../geometry/velocity.js";

/** The edge of a zone, which the base must stay inside (`keepIn`) or outside. */
export interface Fence {
  /** How a refusal refers to it, such as `the keep-out zone "stairs"`. */
  name: string;
  polygon: Polygon;
  keepIn: boolean;
}

/** Metres from a point to the fence; negative on its forbidden side. */
export function sideOf({ polygon, keepIn }: Fence, x: number, y: number): number {
  const outside = signedDistance(polygon, x, y);
  return keepIn ? -outside : outside;
}

/**
 * Metres from the footprint to the fence; negative once it has crossed. Only vertices are tested,
 * because the nearest points of two polygons always include a vertex of one of them.
 */
export function fenceClearance(fence: Fence, footprint: Polygon, pose: Pose): number {
  const [inWorld, onBase] = [transformFrom(pose), transformInto(pose)];
  let least = Number.POSITIVE_INFINITY;
  for (const corner of footprint) {
    const point = inWorld(corner);
    least = Math.min(least, sideOf(fence, point[0], point[1]));
  }
  for (const corner of fence.polygon) {
    const point = onBase(corner);
    least = Math.min(least, signedDistance(footprint, point[0], point[1]));
  }
  return least;
}

/**
 * Seconds until the footprint comes within `margin` of the fence while it holds `velocity`. If it
 * is already closer than that, it is the time until its clearance shrinks further.
 */
export function timeToFence(
  fence: Fence,
  { footprint, margin }: { footprint: Polygon; margin: number },
  from: Pose,
  velocity: Velocity,
  horizon: number,
): number {
  // Once the base's centre is over the line, any turn would push some corner further over, and the
  // base could never face the way back. In that case only the centre is tested.
  const clearanceAt =
    sideOf(fence, from.x, from.y) < 0
      ? (pose: Pose) => sideOf(fence, pose.x, pose.y)
      : (pose: Pose) => fenceClearance(fence, footprint, pose);
  const floor = Math.min(clearanceAt(from), margin);
  const slackAt = (seconds: number) => clearanceAt(advance(from, velocity, seconds)) - floor;
  return timeUntilContact(slackAt, edgeSpeed(velocity, reachOf(footprint)), horizon);
}
