import { distanceBetween, type Point, type Pose, toLocal, wrapAngle } from "./pose.js";

/** In the base's own frame: m/s ahead, m/s to the left, and rad/s anticlockwise. */
export interface Velocity {
  x: number;
  y: number;
  yaw: number;
}

export const STILL: Velocity = { x: 0, y: 0, yaw: 0 };

export const isZero = ({ x, y, yaw }: Velocity): boolean => x === 0 && y === 0 && yaw === 0;

/** The linear speed of the base's centre, in m/s. */
export const speedOf = ({ x, y }: Velocity): number => Math.sqrt(x * x + y * y);

export function scaled({ x, y, yaw }: Velocity, factor: number): Velocity {
  return { x: x * factor, y: y * factor, yaw: yaw * factor };
}

/** The ratio of an arc's chord to its length. `half` is half of the angle that the arc turns. */
const chordShare = (half: number) => (half === 0 ? 1 : Math.sin(half) / half);

/** Where a base is after holding `velocity` for `seconds`. */
export function advance(pose: Pose, { x, y, yaw }: Velocity, seconds: number): Pose {
  const half = (yaw * seconds) / 2;
  const chord = seconds * chordShare(half);
  const cos = Math.cos(pose.yaw + half) * chord;
  const sin = Math.sin(pose.yaw + half) * chord;
  return {
    x: pose.x + cos * x - sin * y,
    y: pose.y + sin * x + cos * y,
    yaw: wrapAngle(pose.yaw + 2 * half),
  };
}

/** The steady velocity that leads from one pose to the other in `seconds`. */
export function velocityBetween(from: Pose, to: Pose, seconds: number): Velocity {
  const half = wrapAngle(to.yaw - from.yaw) / 2;
  const [x, y] = toLocal({ x: from.x, y: from.y, yaw: from.yaw + half }, [to.x, to.y]);
  const chord = seconds * chordShare(half);
  return { x: x / chord, y: y / chord, yaw: (2 * half) / seconds };
}

/** The speed of a point that is fixed to the base, in m/s. */
export function pointSpeed({ x, y, yaw }: Velocity, point: Point): number {
  return Math.sqrt((x - yaw * point[1]) ** 2 + (y + yaw * point[0]) ** 2);
}

/** An upper bound on the speed of any point within `reach` of the centre, in m/s. */
export function edgeSpeed(velocity: Velocity, reach: number): number {
  return speedOf(velocity) + Math.abs(velocity.yaw) * reach;
}

/** An upper bound on how far any point within `reach` of the centre moves between two poses. */
export function edgeDistance(from: Pose, to: Pose, reach: number): number {
  return distanceBetween(from, to) + Math.abs(wrapAngle(to.yaw - from.yaw)) * reach;
}

/** The highest speed from which a base stops within `room`, if it brakes after `delay` seconds. */
export function speedToStopIn(room: number, delay: number, deceleration: number): number {
  return deceleration * (Math.sqrt(delay ** 2 + (2 * room) / deceleration) - delay);
}
