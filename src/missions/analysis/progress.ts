export type Position = { x: number; y: number };

/** A bounding box of the positions that the robot may be in. */
export type Area = readonly [left: number, bottom: number, right: number, top: number];

/** What a path through the mission has done so far. */
export interface Progress {
  /** Upper bounds: the calls of each tool, the metres and the seconds. */
  calls: ReadonlyMap<string, number>;
  distance: number;
  seconds: number;
  /** A lower bound on the seconds. */
  leastSeconds: number;
  area: Area;
  /** The robot's position after `leastSeconds`, if that is known for certain. */
  lastAt?: Position;
  mayBeUnmoved: boolean;
}

export const NOWHERE: Area = [Infinity, Infinity, -Infinity, -Infinity];
export const hull = (a: Area, b: Area): Area => [
  Math.min(a[0], b[0]),
  Math.min(a[1], b[1]),
  Math.max(a[2], b[2]),
  Math.max(a[3], b[3]),
];
export const areaOf = (points: Position[]) =>
  points.reduce((area, { x, y }) => hull(area, [x, y, x, y]), NOWHERE);
export const grown = (area: Area, by: number): Area => [
  area[0] - by,
  area[1] - by,
  area[2] + by,
  area[3] + by,
];
export function farthest(a: Area, b: Area): number {
  if (a[0] > a[2] || b[0] > b[2]) return 0;
  return Math.hypot(Math.max(a[2] - b[0], b[2] - a[0]), Math.max(a[3] - b[1], b[3] - a[1]));
}

export function joinProgress(a: Progress, b: Progress): Progress {
  if (a === b) return a;
  const calls = new Map(a.calls);
  for (const [tool, count] of b.calls) calls.set(tool, Math.max(count, calls.get(tool) ?? 0));
  return {
    calls,
    distance: Math.max(a.distance, b.distance),
    seconds: Math.max(a.seconds, b.seconds),
    leastSeconds: Math.min(a.leastSeconds, b.leastSeconds),
    area: hull(a.area, b.area),
    lastAt: a.lastAt === b.lastAt ? a.lastAt : undefined,
    mayBeUnmoved: a.mayBeUnmoved || b.mayBeUnmoved,
  };
}
