import { UNSEEN_SPACING } from "../geometry/free-space.js";
import { contains, type Polygon, reachOf } from "../geometry/polygon.js";
import { compose, type Point, transformFrom } from "../geometry/pose.js";
import { type Fence, fenceClearance } from "../safety/geofence.js";
import type { Sensed } from "../safety/guard.js";
import type { ObstacleSource } from "../safety/obstacle-source.js";
import type { StepRules } from "../safety/step-rules.js";
import type { Goal, PathRequest } from "./path-finder.js";

/** Metres beyond the margin within which the search gets the guard's own obstacles. */
const NEAR = 0.3;
/** Metres beyond the footprint's reach within which it can be told of unseen ground. */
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
    depthViews: surroundings.depthSensors
      .flatMap(({ latest }) => latest ?? [])
      .map((latest) => ({ ...latest, pose: compose(frame, latest.pose) })),
    near: placed(sensed.obstaclesWithin(reachOf(footprint) + margin + NEAR)).concat(
      surroundings.rangeSensors.flatMap(pointsOf).map(transformFrom(frame)),
    ),
    unseen: avoidUnseen ? placed(unseenAround(footprint, sensed)) : [],
    // The way back over a fence that it has crossed is for `wayBack` to find.
    fences: fences
      .filter((fence) => fenceClearance(fence, footprint, from) > 0)
      .map(({ polygon }) => polygon),
  };
}

const pointsOf = ({ visible, remembered }: ObstacleSource): Point[] =>
  visible.concat(Array.from(remembered, ({ point }) => point));

function unseenAround(footprint: Polygon, { isKnownFree }: Sensed): Point[] {
  const radius = reachOf(footprint) + UNSEEN_RING;
  const unseen: Point[] = [];
  for (let x = -radius; x <= radius; x += UNSEEN_SPACING) {
    for (let y = -radius; y <= radius; y += UNSEEN_SPACING) {
      const isOutside = x * x + y * y <= radius * radius && !contains(footprint, [x, y]);
      if (isOutside && !isKnownFree([x, y])) unseen.push([x, y]);
    }
  }
  return unseen;
}
