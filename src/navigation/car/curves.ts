// Dubins curves: the paths that a car can drive between two poses when nothing is in its way.
import type { Waypoint } from "../../geometry/path.js";
import { distanceBetween, type Pose, toWorld } from "../../geometry/pose.js";
import { advance } from "../../geometry/velocity.js";
import type { Goal } from "../path-finder.js";

/**
 * The longest leg, in metres and radians. Within these, its chord is close enough to its arc for
 * drawing it and for adding up lengths.
 */
const LONGEST_LEG = 1;
const WIDEST_LEG = 0.4;
/**
 * A piece of fewer metres than this is dropped, because its ends are too close to give a heading.
 */
const SHORTEST_LEG = 1e-4;

/** An arc or a straight line. */
export interface Piece {
  /** The length, which is negative when the car reverses. */
  metres: number;
  /** Radians of anticlockwise turn for each metre travelled, as in a Waypoint. */
  curvature: number;
}

export const lengthOfPieces = (pieces: Piece[]): number =>
  pieces.reduce((sum, { metres }) => sum + Math.abs(metres), 0);

export function poseAfter(from: Pose, { metres, curvature }: Piece): Pose {
  return advance(from, { x: Math.sign(metres), y: 0, yaw: curvature }, Math.abs(metres));
}

/** Converts pieces that start at `from` into waypoints. `from` itself is not included. */
export function waypointsOf(from: Pose, pieces: Piece[]): Waypoint[] {
  const waypoints: Waypoint[] = [];
  let start = from;
  for (const { metres, curvature } of pieces) {
    const length = Math.abs(metres);
    const legs = Math.max(length / LONGEST_LEG, (length * Math.abs(curvature)) / WIDEST_LEG);
    const count = length < SHORTEST_LEG ? 0 : Math.ceil(legs - 1e-9);
    for (let i = 1; i <= count; i++) {
      const { x, y } = poseAfter(start, { metres: (metres * i) / count, curvature });
      waypoints.push({ x, y, reverse: metres < 0, curvature });
    }
    start = poseAfter(start, { metres, curvature });
  }
  return waypoints;
}

/**
 * Returns the shortest Dubins curve of the form turn, straight, turn. `direction` is 1 for forwards
 * and -1 for backwards. A goal with no heading needs no second turn.
 */
export function shortestCurve(
  from: Pose,
  goal: Goal,
  radius: number,
  direction: number,
): Piece[] | undefined {
  // Reversing is the same as driving forwards with both headings flipped.
  const flip = direction < 0 ? Math.PI : 0;
  const start = { x: from.x, y: from.y, yaw: from.yaw + flip };
  const end = { x: goal.x, y: goal.y, yaw: (goal.yaw ?? 0) + flip };
  let best: Piece[] | undefined;
  for (const first of [1, -1]) {
    for (const last of goal.yaw === undefined ? [0] : [1, -1]) {
      const curve = curveOf(start, end, radius, first, last);
      if (curve && (!best || lengthOfPieces(curve) < lengthOfPieces(best))) best = curve;
    }
  }
  return best?.map(({ metres, curvature }) => ({ metres: metres * direction, curvature }));
}

/** `first` and `last` are 1 for a turn to the left, -1 to the right, and 0 for none. */
function curveOf(start: Pose, end: Pose, radius: number, first: number, last: number) {
  const centreOf = (pose: Pose, side: number) => {
    const [x, y] = toWorld(pose, [0, side * radius]);
    return { x, y };
  };
  const [a, b] = [centreOf(start, first), centreOf(end, last)];
  const offset = (first - last) * radius;
  const apart = distanceBetween(a, b);
  if (apart < Math.abs(offset)) return undefined;
  const straight = Math.sqrt(apart ** 2 - offset ** 2);
  const tangent = Math.atan2(b.y - a.y, b.x - a.x) + Math.atan2(offset, straight);
  const turn = (side: number, angle: number): Piece => {
    // The epsilon keeps rounding from turning a zero angle into a full circle.
    const circles = Math.floor((side * angle + 1e-9) / (2 * Math.PI));
    const turned = Math.max(0, side * angle - 2 * Math.PI * circles);
    return { metres: turned * radius, curvature: side / radius };
  };
  return [
    turn(first, tangent - start.yaw),
    { metres: straight, curvature: 0 },
    turn(last, end.yaw - tangent),
  ];
}
