import TinyQueue from "tinyqueue";
import type { Point } from "../protocol/geometry.js";

const CELL = 0.1;
const MOST_CELLS = 200_000;
const SPAN = 2 ** 20;

const keyOf = ([x, y]: Point) =>
  (Math.round(x / CELL) + SPAN / 2) * SPAN + Math.round(y / CELL) + SPAN / 2;
const pointOf = (key: number): Point => [
  (Math.floor(key / SPAN) - SPAN / 2) * CELL,
  ((key % SPAN) - SPAN / 2) * CELL,
];

/** A* for a disc, among the obstacles seen so far. What has not been seen counts as free. */
export function searchPath(
  from: Point,
  to: Point,
  obstacles: Point[],
  radius: number,
): Point[] | undefined {
  const blocked = new Set<number>();
  const reach = Math.ceil(radius / CELL);
  for (const key of new Set(obstacles.map(keyOf))) {
    for (let i = -reach; i <= reach; i++) {
      for (let j = -reach; j <= reach; j++)
        if (Math.hypot(i, j) <= reach) blocked.add(key + i * SPAN + j);
    }
  }
  const [start, goal] = [keyOf(from), keyOf(to)];
  const reached = new Map([[start, { cost: 0, from: start }]]);
  const open = new TinyQueue([{ key: start, estimate: 0 }], (a, b) => a.estimate - b.estimate);
  for (let next = open.pop(); next && reached.size < MOST_CELLS; next = open.pop()) {
    if (next.key === goal) {
      const path = [to];
      for (let key = goal; key !== start; key = reached.get(key)?.from ?? start)
        path.unshift(pointOf(key));
      return path;
    }
    for (const i of [-1, 0, 1]) {
      for (const j of [-1, 0, 1]) {
        const key = next.key + i * SPAN + j;
        const cost = (reached.get(next.key)?.cost ?? 0) + Math.hypot(i, j) * CELL;
        const enters = blocked.has(key) && !blocked.has(next.key);
        if (enters || cost >= (reached.get(key)?.cost ?? Number.POSITIVE_INFINITY)) continue;
        reached.set(key, { cost, from: next.key });
        const [x, y] = pointOf(key);
        open.push({ key, estimate: cost + Math.hypot(x - to[0], y - to[1]) });
      }
    }
  }
  return undefined;
}
