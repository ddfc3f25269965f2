import type { Polygon } from "../geometry/polygon.js";
import type { Point } from "../geometry/pose.js";

/** Metres. Corners that are nearer than this to a point or a line enclose nothing. */
const THINNEST = 0.001;
/** Metres. It is the span of all that `go_to` accepts. */
const WIDEST = 20_000;

/** Names with the same key cannot be told apart by a person, or by the planner. */
export function nameKey(name: string): string {
  return (
    name
      .normalize("NFKC")
      // Through upper case, so that "ß" meets "ss".
      .toUpperCase()
      .toLowerCase()
      .normalize("NFKC")
      .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
      // A minus sign is no separator: "level -1" is not "level 1".
      .replace(/(?<=^|\s)-(?=\d)/g, "−")
      .replace(/[\s_-]+/g, " ")
      // A gap between digits counts: shelf "1-11" is not shelf "11-1".
      .replace(/(?<!\d) | (?!\d)/g, "")
  );
}

export interface NameClash {
  /** The later of the two entries, and the other. */
  name: string;
  other: string;
  reason: string;
}

/** The pairs of places, or of zones, that share a name or an alias. */
export function nameClashes(entries: Record<string, object>): NameClash[] {
  const taken = new Map<string, { name: string; words: string }>();
  const clashes: NameClash[] = [];
  for (const [name, entry] of Object.entries(entries)) {
    const { aliases = [] } = entry as { aliases?: string[] };
    for (const text of [name, ...aliases]) {
      const words = text === name ? `"${name}"` : `the alias "${text}" of "${name}"`;
      const earlier = taken.get(nameKey(text));
      if (!earlier) taken.set(nameKey(text), { name, words });
      else if (earlier.name !== name) {
        const rule = "must differ by more than case, spacing or Unicode form";
        const reason = `${words} and ${earlier.words} ${rule}; rename or remove one`;
        clashes.push({ name, other: earlier.name, reason });
      }
    }
  }
  return clashes;
}

const distance = (a: Point, b: Point) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** Positive if `point` is to the left of the line from `a` to `b`, and zero if it is on it. */
const side = (a: Point, b: Point, point: Point) =>
  (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0]);

function edgesMeet([a, b]: [Point, Point], [c, d]: [Point, Point]): boolean {
  const overlapOn = (axis: 0 | 1) =>
    Math.max(a[axis], b[axis]) >= Math.min(c[axis], d[axis]) &&
    Math.max(c[axis], d[axis]) >= Math.min(a[axis], b[axis]);
  return (
    overlapOn(0) &&
    overlapOn(1) &&
    side(a, b, c) * side(a, b, d) <= 0 &&
    side(c, d, a) * side(c, d, b) <= 0
  );
}

/** Why a polygon is no outline of an area, and what to change. A repeated corner does no harm. */
export function faultOfOutline(polygon: Polygon): string | undefined {
  const [first] = polygon;
  if (!first) return undefined;
  const farthestFrom = (from: Point) =>
    polygon.reduce((best, to) => (distance(from, to) > distance(from, best) ? to : best));
  const a = farthestFrom(first);
  const b = farthestFrom(a);
  const width = distance(a, b);
  if (width > WIDEST) return `it is over ${WIDEST / 1000} km wide; give its corners in metres`;
  if (width < THINNEST) return "its corners are all at one point; draw them around the area";
  if (polygon.every((corner) => Math.abs(side(a, b, corner)) / width < THINNEST)) {
    return "its corners are all on one line; give it a width";
  }
  const edges = polygon
    .map((corner, i): [Point, Point] => [corner, polygon[(i + 1) % polygon.length] as Point])
    .filter(([from, to]) => distance(from, to) > 0);
  for (const [i, edge] of edges.entries()) {
    // Its two neighbours share a corner with it.
    const others = edges.slice(i + 2, i === 0 ? -1 : undefined);
    const crossed = others.find((other) => edgesMeet(edge, other));
    if (!crossed) continue;
    const which = `the edges from [${edge[0].join(", ")}] and from [${crossed[0].join(", ")}]`;
    return `its outline crosses itself, at ${which}; list the corners in order around the area`;
  }
  return undefined;
}
