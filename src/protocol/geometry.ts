export type Point = readonly [x: number, y: number];
export type Polygon = readonly Point[];

export interface Pose {
  x: number;
  y: number;
  yaw: number;
}

export interface Twist {
  linear: number;
  angular: number;
}

export const STILL: Twist = { linear: 0, angular: 0 };

/** The same direction, within -pi..pi. */
export function wrapAngle(angle: number): number {
  return Math.atan2(Math.sin(angle), Math.cos(angle));
}

export function distanceBetween(a: { x: number; y: number }, b: { x: number; y: number }): number {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/** A point given relative to `pose`, in the frame that `pose` is in. */
export function toWorld(pose: Pose, [x, y]: Point): Point {
  const cos = Math.cos(pose.yaw);
  const sin = Math.sin(pose.yaw);
  return [pose.x + cos * x - sin * y, pose.y + sin * x + cos * y];
}

export function toLocal(pose: Pose, [x, y]: Point): Point {
  const cos = Math.cos(pose.yaw);
  const sin = Math.sin(pose.yaw);
  return [cos * (x - pose.x) + sin * (y - pose.y), cos * (y - pose.y) - sin * (x - pose.x)];
}

/** Where a differential drive is after holding `twist` for `seconds`. */
export function advance(pose: Pose, twist: Twist, seconds: number): Pose {
  const half = (twist.angular * seconds) / 2;
  const chord = twist.linear * seconds * (half === 0 ? 1 : Math.sin(half) / half);
  return {
    x: pose.x + chord * Math.cos(pose.yaw + half),
    y: pose.y + chord * Math.sin(pose.yaw + half),
    yaw: wrapAngle(pose.yaw + 2 * half),
  };
}

export function contains(polygon: Polygon, [x, y]: Point): boolean {
  let inside = false;
  let [px, py] = polygon[polygon.length - 1] as Point;
  for (const [qx, qy] of polygon) {
    if (qy > y !== py > y && x < ((px - qx) * (y - qy)) / (py - qy) + qx) inside = !inside;
    [px, py] = [qx, qy];
  }
  return inside;
}
