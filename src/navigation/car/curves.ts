// The ways that a car can take between two poses when nothing is in its way.
import type { Waypoint } from "../../geometry/path.js";
import { distanceBetween, type Pose, toWorld } from "../../geometry/pose.js";
import { advance } from "../../geometry/velocity.js";
import type { Goal } from "../path-finder.js";

/** Metres and radians. A leg is no longer, so that its chord can stand for it in a drawing or a sum. */
const LONGEST_LEG = 1;
const WIDEST_LEG = 0.4;
/** Metres. A piece that is shorter is left out, since its ends give no heading. */
const SHORTEST_LEG = 1e-4;

/** An arc or a straight line. */
export interface Piece {
  /** Negative backwards. */
  metres: number;
  /** As a Waypoint has it. */
  curvature: number;
}

export const lengthOfPieces = (pieces: Piece[]): number =>
  pieces.reduce((sum, { metres }) => sum + Math.abs(metres), 0);

export function poseAfter(from: Pose, { metres, curvature }: Piece): Pose {
  return advance(from, { x: Math.sign(metres), y: 0, yaw: curvature }, Math.abs(metres));
}

/** The waypoints after `from`. */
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
 * The shortest of Dubins' curves that turn, go straight and turn again, forwards (1) or backwards
 * (-1). A goal with no heading needs no second turn.
 */
export function shortestCurve(
  from: Pose,
  goal: Goal,
  radius: number,
  direction: number,
): Piece[] | undefined {
  // Backwards, a car drives as one that faces the other way does forwards.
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
    // Rounding must not make a full circle of no turn at all.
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
