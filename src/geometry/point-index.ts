import type { Point } from "./pose.js";

const NONE: readonly Point[] = [];

/** A spatial hash that finds the points within a fixed radius of a position. */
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

  /** Returns every point within the radius, and possibly some that are further away. */
  around(x: number, y: number): readonly Point[] {
    const { radius, buckets, neighbourhoods } = this;
    const key = cellKey(x, y, radius);
    let points = neighbourhoods.get(key);
    if (!points) {
      points = [];
      // Neighbours are found by cell index. Adding the radius to x or y could round past a cell.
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

/** Returns a hash key for the grid cell of side `size` that contains the point. */
export function cellKey(x: number, y: number, size: number): number {
  // It stays a small integer, which maps hash fastest. Cells 32,768 apart share a key.
  return ((Math.floor(x / size) & 0x7fff) << 15) | (Math.floor(y / size) & 0x7fff);
}
