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
  return signedDistance(polygon, x, y) < 0;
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

/** Metres from a point to a polygon's outline; negative inside. */
export function signedDistance(polygon: Polygon, x: number, y: number): number {
  let inside = false;
  let least = Number.POSITIVE_INFINITY;
  let from = polygon[polygon.length - 1] as Point;
  for (const to of polygon) {
    const edgeX = to[0] - from[0];
    const edgeY = to[1] - from[1];
    const dx = x - from[0];
    const dy = y - from[1];
    // A repeated vertex gives 0 / 0.
    const along = clamp((dx * edgeX + dy * edgeY) / (edgeX ** 2 + edgeY ** 2) || 0, 0, 1);
    least = Math.min(least, (dx - along * edgeX) ** 2 + (dy - along * edgeY) ** 2);
    if (to[1] > y !== from[1] > y && dx < (edgeX * dy) / edgeY) inside = !inside;
    from = to;
  }
  return inside ? -Math.sqrt(least) : Math.sqrt(least);
}

/** Points around a polygon, its vertices included, at most `spacing` apart. */
export function outlineOf(polygon: Polygon, spacing: number): Point[] {
  return polygon.flatMap(([x, y], i) => {
    const [toX, toY] = polygon[(i + 1) % polygon.length] as Point;
    const length = Math.ceil(Math.hypot(toX - x, toY - y) / spacing);
    return Array.from(
      { length },
      (_, n): Point => [x + ((toX - x) * n) / length, y + ((toY - y) * n) / length],
    );
  });
}
