export type Point = readonly [x: number, y: number];

export interface Pose {
  x: number;
  y: number;
  yaw: number;
}

/** Wraps an angle to the range -pi..pi. */
export function wrapAngle(angle: number): number {
  return angle - 2 * Math.PI * Math.round(angle / (2 * Math.PI));
}

export function distanceBetween(a: { x: number; y: number }, b: { x: number; y: number }): number {
  return Math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2);
}

/** Transforms a point from the local frame of `pose` into the frame that `pose` is given in. */
export function toWorld(pose: Pose, point: Point): Point {
  return transformFrom(pose)(point);
}

/** `toWorld` for many points, with the sine and cosine worked out once. */
export function transformFrom({ x, y, yaw }: Pose): (point: Point) => Point {
  const cos = Math.cos(yaw);
  const sin = Math.sin(yaw);
  return (point) => [x + cos * point[0] - sin * point[1], y + sin * point[0] + cos * point[1]];
}

/** `toLocal` for many points. */
export function transformInto({ x, y, yaw }: Pose): (point: Point) => Point {
  const cos = Math.cos(yaw);
  const sin = Math.sin(yaw);
  return (point) => {
    const dx = point[0] - x;
    const dy = point[1] - y;
    return [cos * dx + sin * dy, cos * dy - sin * dx];
  };
}

/** Transforms a point into the local frame of `pose`. It is the inverse of `toWorld`. */
export function toLocal(pose: Pose, point: Point): Point {
  return transformInto(pose)(point);
}

export const ORIGIN: Pose = { x: 0, y: 0, yaw: 0 };

/** Transforms a pose from the local frame of `frame` into the frame that `frame` is given in. */
export function compose(frame: Pose, pose: Pose): Pose {
  const [x, y] = toWorld(frame, [pose.x, pose.y]);
  return { x, y, yaw: wrapAngle(frame.yaw + pose.yaw) };
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value));
}

/** Whether two poses differ by more than `metres` in place, or by more than `radians` in heading. */
export function isApart(a: Pose, b: Pose, metres: number, radians = metres): boolean {
  return distanceBetween(a, b) > metres || Math.abs(wrapAngle(a.yaw - b.yaw)) > radians;
}

export function distanceTo(from: { x: number; y: number }, point: Point): number {
  const dx = from.x - point[0];
  const dy = from.y - point[1];
  return Math.sqrt(dx * dx + dy * dy);
}
