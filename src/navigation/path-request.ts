import { UNSEEN_SPACING } from "../geometry/free-space.js";
import { contains, reachOf } from "../geometry/polygon.js";
import { compose, type Point, transformFrom } from "../geometry/pose.js";
import type { BaseProfile } from "../protocol/profile.js";
import { type Fence, fenceClearance } from "../safety/geofence.js";
import type { Sensed } from "../safety/guard.js";
import type { ObstacleSource } from "../safety/obstacle-source.js";
import type { StepRules } from "../safety/step-rules.js";
import type { Goal, PathRequest } from "./path-finder.js";

/** Obstacles within this many metres of the margin are passed on exactly as the guard has them. */
const NEAR = 0.3;
/** Unseen ground is passed to the search out to this many metres beyond the footprint's radius. */
const UNSEEN_RING = 0.1;

/** A search from where the base stands. With `avoidUnseen` it keeps off unseen ground beside it. */
export function pathRequest(
  { base, surroundings }: StepRules,
  now: number,
  { goal, fences, avoidUnseen }: { goal: Goal; fences: Fence[]; avoidUnseen?: boolean },
): PathRequest {
  const { kind, turningRadius, footprint, margin, goalTolerance } = base;
  const { frame } = surroundings.localization;
  const sensed = surroundings.sensedAt(now);
  const from = sensed.pose;
  const placed = (points: Point[]) => points.map(transformFrom(from));
  return {
    shape: { kind, turningRadius, footprint, margin, goalTolerance },
    from,
    goal: { x: goal.x, y: goal.y, yaw: goal.yaw },
    now,
    startedAt: now,
    jumps: surroundings.jumps.count,
    scans: surroundings.sources
      .flatMap(({ scan }) => scan ?? [])
      .map((scan) => ({ ...scan, origin: compose(frame, scan.origin) })),
    // At rest, which is how every trip starts, the search also gets the marks that it has missed.
    depthViews: surroundings.depthSensors
      .flatMap((one) => (surroundings.odometry.isAtRest(now) ? one.recalled() : one.latest) ?? [])
      .map((latest) => ({ ...latest, pose: compose(frame, latest.pose) })),
    near: placed(sensed.obstaclesWithin(reachOf(footprint) + margin + NEAR)).concat(
      surroundings.rangeSensors.flatMap(pointsOf).map(transformFrom(frame)),
    ),
    unseen: avoidUnseen ? placed(unseenAround(base, sensed)) : [],
    // A fence that the base has already crossed is left out. `wayBack` deals with that.
    fences: fences
      .filter((fence) => fenceClearance(fence, footprint, from) > 0)
      .map(({ polygon }) => polygon),
  };
}

const pointsOf = ({ visible, remembered }: ObstacleSource): Point[] =>
  visible.concat(Array.from(remembered, ({ point }) => point));

/**
 * Samples the unseen ground around the base, out to the `minRange` of any required depth sensor.
 */
function unseenAround({ footprint, depthSensors }: BaseProfile, sensed: Sensed): Point[] {
  const reach = reachOf(footprint);
  const beside = reach + UNSEEN_RING;
  const blindZones = Object.values(depthSensors).map((one) => (one.required ? one.minRange : 0));
  const ring = (inner: number, outer: number, spacing: number) =>
    gridWithin(outer, spacing).filter(
      (point) =>
        Math.hypot(...point) >= inner && !contains(footprint, point) && !sensed.isKnownFree(point),
    );
  return [
    ...ring(0, beside, UNSEEN_SPACING),
    ...ring(beside, reach + Math.max(0, ...blindZones), 2 * UNSEEN_SPACING),
  ];
}

function gridWithin(radius: number, spacing: number): Point[] {
  const points: Point[] = [];
  for (let x = -radius; x <= radius; x += spacing) {
    for (let y = -radius; y <= radius; y += spacing) {
      if (x * x + y * y <= radius * radius) points.push([x, y]);
    }
  }
  return points;
}
