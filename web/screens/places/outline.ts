// How taps on the map change the outline of a zone.
import type { Point } from "../../../src/geometry/pose.js";

export interface Outline {
  corners: Point[];
  /** What the next tap moves: the corner with this index, or all of them. */
  held?: number | "all";
}

const distance = (a: Point, b: Point) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const indexOfLeast = (values: number[]) => values.indexOf(Math.min(...values));

function movedTo(corners: Point[], target: Point): Point[] {
  const shifted = (corner: Point, axis: 0 | 1) => {
    const middle = corners.reduce((sum, other) => sum + other[axis], 0) / corners.length;
    // The shift is rounded, and not the corners, so that the shape stays exactly as it is.
    return Number((corner[axis] + Math.round((target[axis] - middle) * 100) / 100).toFixed(6));
  };
  return corners.map((corner) => [shifted(corner, 0), shifted(corner, 1)]);
}

/** Into the edge that it lengthens least. */
function withCornerAt(corners: Point[], point: Point): Point[] {
  const detours = corners.map((from, index) => {
    const to = corners[(index + 1) % corners.length] as Point;
    return distance(from, point) + distance(point, to) - distance(from, to);
  });
  return corners.toSpliced(indexOfLeast(detours) + 1, 0, point);
}

/**
 * A tap within `reach` of a corner takes hold of it, and the next tap puts it down. Any other tap
 * adds a corner: at the end while the zone `isNew`, since it is then drawn corner by corner.
 */
export function tapped(
  { corners, held }: Outline,
  point: Point,
  reach: number,
  isNew: boolean,
): Outline {
  if (held === "all") return { corners: movedTo(corners, point) };
  if (held !== undefined) return { corners: corners.with(held, point) };
  const distances = corners.map((corner) => distance(corner, point));
  if (Math.min(...distances) <= reach) return { corners, held: indexOfLeast(distances) };
  return { corners: isNew ? [...corners, point] : withCornerAt(corners, point) };
}
