import { cellKey } from "../../geometry/point-index.js";
import { contains, reachOf } from "../../geometry/polygon.js";
import { distanceTo, type Point, toLocal } from "../../geometry/pose.js";
import type { BaseProfile } from "../../protocol/profile.js";
import type { View } from "./known-free.js";
import { BLIND, beamsAround } from "./scan.js";

/** Metres. Whatever its `range_min` says, a lidar may be blind this near. An LDS-02 says 0. */
const USUAL_BLIND_ZONE = 0.2;
/** Metres past the blind zone, which is how far a walking person comes between two scans. */
const VANISHING_BAND = 0.15;
/** Metres. Up to here, a return that vanishes while the base nears it is in a blind zone too. */
const LARGEST_BLIND_ZONE = 0.6;
/** Metres. A return this near to an earlier one is the same surface. */
const RANGE_NOISE = 0.03;
/** Metres that a thin thing, and a wide one such as a person, may move between two scans. */
const THIN_SHIFT = 0.06;
const WIDE_SHIFT = 0.4;
/** A thing is wide if it has this many returns within THIN_SHIFT of each other. */
const WIDE_RETURNS = 3;
/** How long a return that only one scan had is remembered. */
const GHOST_MS = 2000;
/** Metres. One point is kept for each square of this side. */
const CELL = 0.01;

interface Sighting {
  point: Point;
  /** When it was last seen, and from how many metres. */
  at: number;
  range: number;
  /** Only one scan had it, as with dust or a reflection. */
  isGhost: boolean;
}

/** The returns that a lidar can no longer see: behind it, hidden, or too close. In odometry. */
export class ObstacleMemory {
  private readonly cells = new Map<number, Sighting>();
  private readonly reach: number;
  /** The last scan that was added, and the returns of the one before it. */
  private last: { view: View; returns: readonly Point[] } | undefined;
  private returnsBefore: readonly Point[] | undefined;

  constructor(private readonly base: BaseProfile) {
    this.reach = reachOf(base.footprint);
  }

  get points(): Iterable<{ point: Point }> {
    return this.cells.values();
  }

  /** Keeps what earlier scans showed and this one cannot. `returns` are this scan's. */
  add(view: View, returns: readonly Point[]): void {
    const { cells, last } = this;
    cells.forEach((remembered, key) => {
      const isOver = remembered.isGhost && view.at - remembered.at > GHOST_MS;
      if (isOver || !this.isHidden(remembered, view)) cells.delete(key);
    });
    if (last) {
      const { at, scan } = last.view;
      for (const point of last.returns) {
        // Stryker disable next-line BooleanLiteral: it is set before it is read.
        const seen = { point, at, range: distanceTo(scan.origin, point), isGhost: false };
        if (!this.isHidden(seen, view)) continue;
        seen.isGhost =
          isInBlindZone(seen, distanceTo(view.scan.origin, point), view) &&
          this.isUnconfirmed(point, last.returns);
        const key = cellKey(point[0], point[1], CELL);
        if (!seen.isGhost || !cells.has(key)) cells.set(key, seen);
      }
    }
    this.returnsBefore = last?.returns;
    this.last = { view, returns };
  }

  /** Whether the scan leaves it open that the point is still there. */
  private isHidden(seen: Sighting, view: View): boolean {
    const { point, at } = seen;
    const { pose, scan } = view;
    const { footprint, memory } = this.base;
    const fromBase = distanceTo(pose, point);
    // Further off, the free space around it is forgotten before the base can get there.
    if (fromBase > memory.distance + this.reach + scan.rangeMin) return false;
    const { distance, shorter, longer, nearest } = beamsAround(scan, point[0], point[1]);
    // Beams that pass beside a shadow or a blind sector say nothing of a thin thing within it.
    const isReachedBy = (range: number) => nearest > BLIND && range > distance - RANGE_NOISE;
    // Too close to measure reads as no return, so there only a real return sees through it.
    const isGone = isInBlindZone(seen, distance, view)
      ? longer < Infinity && isReachedBy(shorter)
      : isReachedBy(longer) || view.at - at > memory.seconds * 1000;
    // Stryker disable next-line ConditionalExpression,EqualityOperator: a short cut for far points.
    const mayBeUnder = fromBase < this.reach;
    return !isGone && !(mayBeUnder && contains(footprint, toLocal(pose, point)));
  }

  /** Whether the scan before had nothing that this return could have been. */
  private isUnconfirmed([x, y]: Point, returns: readonly Point[]): boolean {
    const within = (metres: number) => (other: Point) => distanceTo({ x, y }, other) < metres;
    const isWide = returns.filter(within(THIN_SHIFT)).length >= WIDE_RETURNS;
    return this.returnsBefore?.some(within(isWide ? WIDE_SHIFT : THIN_SHIFT)) !== true;
  }
}

/** Whether the point may now be too close to measure: it is very near, or nearer than last seen. */
function isInBlindZone({ range }: Sighting, distance: number, { scan }: View): boolean {
  const usual = Math.max(scan.rangeMin, USUAL_BLIND_ZONE) + VANISHING_BAND;
  return distance < Math.max(usual, Math.min(range, LARGEST_BLIND_ZONE));
}
