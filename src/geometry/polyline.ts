import { signedDistance } from "./polygon.js";
import type { Point } from "./pose.js";

export function polylineLength(line: Point[]): number {
  return line
    .slice(1)
    .reduce(
      (sum, [x, y], i) => sum + Math.hypot(x - (line[i] as Point)[0], y - (line[i] as Point)[1]),
      0,
    );
}

/** Whether any vertex of either polyline is more than `metres` from the other polyline. */
export function strays(a: Point[], b: Point[], metres: number): boolean {
  const leaves = (line: Point[], other: Point[]) => {
    // A polyline that is traced out and back is a polygon of zero area, so `signedDistance`
    // applies.
    const outline = [...other, ...other.toReversed()];
    return line.some(([x, y]) => Math.abs(signedDistance(outline, x, y)) > metres);
  };
  return a.length > 0 && b.length > 0 && (leaves(a, b) || leaves(b, a));
}
