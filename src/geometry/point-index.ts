import type { Point } from "./pose.js";

const NONE: readonly Point[] = [];

/** Finds the points within one fixed radius of a place. */
export class PointIndex {
  private readonly buckets = new Map<number, Point[]>();
  private readonly neighbourhoods = new Map<number, Point[]>();

  constructor(
    points: Iterable<Point>,
    private readonly radius: number,
  ) {
    for (const point of points) {
      const key = cellKey(point[0], point[1], radius);
      const bucket = this.buckets.get(key);
      if (bucket) bucket.push(point);
      else this.buckets.set(key, [point]);
    }
  }

  /** All of those within the radius, and some further off. */
  around(x: number, y: number): readonly Point[] {
    const { radius, buckets, neighbourhoods } = this;
    const key = cellKey(x, y, radius);
    let points = neighbourhoods.get(key);
    if (!points) {
      points = [];
      // Counted in whole cells: at a cell's edge, adding the radius could round past a neighbour.
      const [column, row] = [Math.floor(x / radius), Math.floor(y / radius)];
      for (const i of [column - 1, column, column + 1]) {
        for (const j of [row - 1, row, row + 1]) {
          for (const point of buckets.get(cellKey(i, j, 1)) ?? NONE) points.push(point);
        }
      }
      neighbourhoods.set(key, points);
    }
    return points;
  }
}

/** One number for the square of side `size` that a point lies in. */
export function cellKey(x: number, y: number, size: number): number {
  // It stays a small integer, which maps hash fastest. Cells 32,768 apart share a key.
  return ((Math.floor(x / size) & 0x7fff) << 15) | (Math.floor(y / size) & 0x7fff);
}
