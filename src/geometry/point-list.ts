import type { Point } from "./pose.js";

/** Every few of the points, so that at most `most` are left. */
export function thinned(points: readonly Point[], most: number): Point[] {
  const stride = Math.ceil(points.length / most);
  return points.filter((_, i) => i % stride === 0);
}

/** The points as x, y, x, y. */
export function flattened(points: readonly Point[]): Float64Array {
  const values = new Float64Array(2 * points.length);
  points.forEach((point, i) => {
    values[2 * i] = point[0];
    values[2 * i + 1] = point[1];
  });
  return values;
}

/** The inverse of `flattened`. */
export function pairsOf(values: ArrayLike<number> = []): Point[] {
  return Array.from(
    { length: values.length / 2 },
    (_, i): Point => [values[2 * i] as number, values[2 * i + 1] as number],
  );
}
