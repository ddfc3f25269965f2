import { cellKey } from "../../geometry/point-index.js";
import { contains, reachOf } from "../../geometry/polygon.js";
import { distanceTo, type Point, toLocal } from "../../geometry/pose.js";
import type { BaseProfile } from "../../protocol/profile.js";
import type { View } from "./known-free.js";
import { BLIND, beamsAround } from "./scan.js";

/**
 * Any lidar is assumed blind within this many metres, because `range_min` is unreliable. The
 * LDS-02, for example, reports 0.
 */
const USUAL_BLIND_ZONE = 0.2;
/** Metres added to the blind zone, for the distance that a person walks between two scans. */
const VANISHING_BAND = 0.15;
/**
 * Up to this range in metres, a return that vanishes as the base approaches is assumed to have
 * entered the lidar's blind zone.
 */
const LARGEST_BLIND_ZONE = 0.6;
/** A return within this many metres of an earlier one is taken to be the same surface. */
const RANGE_NOISE = 0.03;
/** Metres that a thin obstacle may move between two scans. WIDE_SHIFT is for one like a person. */
const THIN_SHIFT = 0.06;
const WIDE_SHIFT = 0.4;
/** A thing is wide if it has this many returns within THIN_SHIFT of each other. */
const WIDE_RETURNS = 3;
/** How long a ghost, which is a return that appeared in only one scan, is remembered. */
const GHOST_MS = 2000;
/** The memory keeps one point in each grid cell of this size, in metres. */
const CELL = 0.01;

interface Sighting {
  point: Point;
  /** When the point was last seen. `range` is its distance from the lidar at that time. */
  at: number;
  range: number;
  /** It appeared in only one scan, as dust or a reflection does. */
  isGhost: boolean;
}

/**
 * Remembers the obstacle points that a lidar can no longer see, because they are outside its field
 * of view, occluded or too close. The points are in the odometry frame.
 */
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

  /**
   * Remembers the earlier points that this scan cannot see, and clears those that it sees through.
   */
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

  /** Whether the point may still be there, because this scan cannot prove that it is gone. */
  private isHidden(seen: Sighting, view: View): boolean {
    const { point, at } = seen;
    const { pose, scan } = view;
    const { footprint, memory } = this.base;
    const fromBase = distanceTo(pose, point);
    // A distant point can be dropped. The free space around it expires before the base gets there,
    // so the base must see that ground again anyway.
    if (fromBase > memory.distance + this.reach + scan.rangeMin) return false;
    const { distance, shorter, longer, nearest } = beamsAround(scan, point[0], point[1]);
    // The beams beside a shadow or a blind sector say nothing about a thin obstacle inside it.
    const isReachedBy = (range: number) => nearest > BLIND && range > distance - RANGE_NOISE;
    // An obstacle in the blind zone reads as no return, so there a point is cleared only by a real
    // return from behind it.
    const isGone = isInBlindZone(seen, distance, view)
      ? longer < Infinity && isReachedBy(shorter)
      : isReachedBy(longer) || view.at - at > memory.seconds * 1000;
    // Stryker disable next-line ConditionalExpression,EqualityOperator: a short cut for far points.
    const mayBeUnder = fromBase < this.reach;
    return !isGone && !(mayBeUnder && contains(footprint, toLocal(pose, point)));
  }

  /** Whether the previous scan had no return near this one, which makes this one a ghost. */
  private isUnconfirmed([x, y]: Point, returns: readonly Point[]): boolean {
    const within = (metres: number) => (other: Point) => distanceTo({ x, y }, other) < metres;
    const isWide = returns.filter(within(THIN_SHIFT)).length >= WIDE_RETURNS;
    return this.returnsBefore?.some(within(isWide ? WIDE_SHIFT : THIN_SHIFT)) !== true;
  }
}

/**
 * Whether the point may be too close to measure: it is very near the lidar, or fairly near and
 * nearer than when it was last seen.
 */
function isInBlindZone({ range }: Sighting, distance: number, { scan }: View): boolean {
  const usual = Math.max(scan.rangeMin, USUAL_BLIND_ZONE) + VANISHING_BAND;
  return distance < Math.max(usual, Math.min(range, LARGEST_BLIND_ZONE));
}
