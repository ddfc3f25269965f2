export type Point = readonly [x: number, y: number];

export interface Pose {
  x: number;
  y: number;
  yaw: number;
}

/** The same direction, within -pi..pi. */
export function wrapAngle(angle: number): number {
  return angle - 2 * Math.PI * Math.round(angle / (2 * Math.PI));
}

export function distanceBetween(a: { x: number; y: number }, b: { x: number; y: number }): number {
  return Math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2);
}

/** A point given relative to `pose`, in the frame that `pose` is in. */
export function toWorld(pose: Pose, point: Point): Point {
  const x = point[0];
  const y = point[1];
  const cos = Math.cos(pose.yaw);
  const sin = Math.sin(pose.yaw);
  return [pose.x + cos * x - sin * y, pose.y + sin * x + cos * y];
}

/** `toWorld` for many points, with the sine and cosine worked out once. */
export function placer({ x, y, yaw }: Pose): (point: Point) => Point {
  const cos = Math.cos(yaw);
  const sin = Math.sin(yaw);
  return (point) => [x + cos * point[0] - sin * point[1], y + sin * point[0] + cos * point[1]];
}

export function toLocal(pose: Pose, point: Point): Point {
  const x = point[0];
  const y = point[1];
  const cos = Math.cos(pose.yaw);
  const sin = Math.sin(pose.yaw);
  return [cos * (x - pose.x) + sin * (y - pose.y), cos * (y - pose.y) - sin * (x - pose.x)];
}

export const ORIGIN: Pose = { x: 0, y: 0, yaw: 0 };

/** A pose given relative to `frame`, in the frame that `frame` is in. */
export function compose(frame: Pose, pose: Pose): Pose {
  const [x, y] = toWorld(frame, [pose.x, pose.y]);
  return { x, y, yaw: wrapAngle(frame.yaw + pose.yaw) };
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value));
}
