import { cellKey } from "../geometry/point-index.js";
import { distanceTo, type Point } from "../geometry/pose.js";
import { DepthMemory } from "../safety/depth/depth-memory.js";
import { returnsOf, type Scan, seesThrough } from "../safety/lidar/scan.js";
import type { PathRequest } from "./path-finder.js";

/** Metres. The grid keeps the latest return in each cell, at its exact place. */
const CELL = 0.03;
/**
 * A scan clears a point only from within this many metres, or from about the range at which the
 * point was seen. From further away, a table leg fits between two beams.
 */
const CLEARING_RANGE = 4;
/** Every point expires after this long, because odometry drifts and things get moved. */
const FORGET_AFTER_MS = 10 * 60_000;
/**
 * A "visitor" is an obstacle that appeared in space which had been free. It is probably a person,
 * so its points expire this soon once they are out of sight.
 */
const VISITOR_MS = 20_000;
const VISITED_CELL = 0.1;
const BODY_WIDTH = 0.4;
/** A return is moving if a scan from about this long ago saw CLEARLY_PAST metres beyond it. */
const COMPARED_MS = 1000;
const CLEARLY_PAST = 0.15;
/** Beyond this many metres, a small heading error can make a wall look as if it had moved. */
const SURELY_MOVING = 3.5;
/**
 * A moving obstacle beyond this many metres is ignored, since it will be gone when the base
 * arrives.
 */
const MOVING_MATTERS = 1.5;

interface Sighting {
  point: Point;
  at: number;
  range: number;
  isVisitor: boolean;
}

/**
 * Path search's memory of obstacles: what the sensors have seen, minus what has since been cleared.
 */
export class SeenObstacles {
  private cells = new Map<number, Sighting>();
  /** For each coarse cell, when a visitor was last seen in it. */
  private readonly visited = new Map<number, number>();
  private earlier: { at: number; scans: Scan[] }[] = [];
  /** The moving returns of the latest scans, which are not kept. */
  private passing: Point[] = [];
  /**
   * Each depth sensor's marks. They are kept apart, since a lidar may look under or over an
   * obstacle.
   */
  private readonly inDepth = new Map<string, DepthMemory>();
  private jumps = 0;

  /** All that outlasts a second without scans, as plain data for `restore`. */
  get saved() {
    const { cells, inDepth, jumps } = this;
    return { cells, inDepth: [...inDepth].map(([name, { cells }]) => ({ name, cells })), jumps };
  }

  restore({ cells, inDepth, jumps }: SeenObstacles["saved"]): void {
    this.cells = cells;
    for (const { name, cells } of inDepth) this.inDepth.set(name, new DepthMemory(cells));
    this.jumps = jumps;
  }

  /** The points to plan around, split by whether they are likely to go away by themselves. */
  get points(): { fixed: Point[]; visitors: Point[] } {
    const fixed: Point[] = [];
    const visitors = [...this.passing];
    for (const { point, isVisitor } of this.cells.values()) {
      (isVisitor ? visitors : fixed).push(point);
    }
    for (const { sightings } of this.inDepth.values()) {
      for (const { point } of sightings) fixed.push(point);
    }
    return { fixed, visitors };
  }

  add(request: Pick<PathRequest, "scans" | "depthViews" | "now" | "jumps">): void {
    const { scans, depthViews = [], now, jumps } = request;
    const { cells, visited, inDepth } = this;
    if (jumps !== this.jumps) {
      cells.clear();
      inDepth.clear();
      this.earlier = [];
    }
    this.jumps = jumps;
    for (const view of depthViews) {
      const memory = inDepth.get(view.sensor) ?? new DepthMemory();
      inDepth.set(view.sensor, memory);
      memory.add(view);
      memory.forget(({ at }) => now - at > FORGET_AFTER_MS);
    }
    const left: Point[] = [];
    for (const [key, sighting] of cells) {
      const isOld = now - sighting.at > (sighting.isVisitor ? VISITOR_MS : FORGET_AFTER_MS);
      if (isOld && sighting.isVisitor) left.push(sighting.point);
      if (isOld || scans.some((scan) => showsGone(scan, sighting))) cells.delete(key);
    }
    if (left.length > 0) this.forgetAround(left, now);
    for (const [key, at] of visited) if (now - at > COMPARED_MS) visited.delete(key);

    this.earlier = this.earlier.filter(({ at }) => now - at <= COMPARED_MS);
    const compared = this.earlier[0]?.scans ?? [];
    this.earlier.push({ at: now, scans });
    this.passing = [];
    for (const scan of scans) {
      for (const point of returnsOf(scan)) {
        const range = distanceTo(scan.origin, point);
        const place = cellKey(point[0], point[1], VISITED_CELL);
        const isMoving = compared.some((old) => seesThrough(old, ...point, CLEARLY_PAST));
        const isVisitor = (isMoving && range < SURELY_MOVING) || visited.has(place);
        if (isVisitor) visited.set(place, now);
        if (!isMoving) cells.set(cellKey(...point, CELL), { point, at: now, range, isVisitor });
        else if (range < MOVING_MATTERS) this.passing.push(point);
      }
    }
  }

  /** Forgets the points last seen before `time`. Returns whether there were any. */
  forgetBefore(time: number): boolean {
    const { cells } = this;
    const { size } = cells;
    for (const [key, { at }] of cells) if (at < time) cells.delete(key);
    const inDepth = [...this.inDepth.values()].map((memory) =>
      memory.forget(({ at }) => at < time),
    );
    return cells.size < size || inDepth.includes(true);
  }

  /**
   * Forgets the points near an expired visitor. Its far side may have been seen only after it
   * stopped moving, and so was stored as a static obstacle.
   */
  private forgetAround(visitors: Point[], now: number): void {
    for (const [key, { point, at }] of this.cells) {
      const isNear = ([x, y]: Point) => distanceTo({ x, y }, point) < BODY_WIDTH;
      if (now - at > COMPARED_MS && visitors.some(isNear)) this.cells.delete(key);
    }
  }
}

function showsGone(scan: Scan, { point, range }: Sighting): boolean {
  const distance = distanceTo(scan.origin, point);
  const canTell = distance < Math.max(CLEARING_RANGE, range + 1) && distance > scan.rangeMin;
  return canTell && seesThrough(scan, point[0], point[1], 0.05);
}
