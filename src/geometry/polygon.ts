import { clamp, type Point } from "./pose.js";

export type Polygon = readonly Point[];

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
    // From inside, a ray along x crosses an odd number of edges.
    if (to[1] > y !== from[1] > y) {
      // Stryker disable next-line EqualityOperator: a ray to the left does as well as one to the right.
      if (dx < (edgeX * dy) / edgeY) inside = !inside;
    }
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

export function contains(polygon: Polygon, [x, y]: Point): boolean {
  return signedDistance(polygon, x, y) < 0;
}

/** The radius of the circle that the footprint sweeps when it turns on the spot. */
export function reachOf(footprint: Polygon): number {
  return Math.max(...footprint.map(([x, y]) => Math.hypot(x, y)));
}
