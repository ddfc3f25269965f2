import { cellKey } from "../geometry/point-index.js";
import { type Point, toWorld } from "../geometry/pose.js";
import { type GridMap, OCCUPIED } from "../protocol/sensors.js";
import { returnsOf, type Sweep, seesThrough } from "../safety/lidar/scan.js";

/** Metres. The grid keeps the latest return in each cell, at its exact place. */
const CELL = 0.03;
/** Further off, a table leg fits between two beams, so they prove nothing. */
const CLEARING_RANGE = 4;
/** Odometry drifts, and things get moved. */
export const FORGET_AFTER_MS = 10 * 60_000;

/** The obstacles that path search knows: those of a prior map, and those the lidars have seen. */
export class ObstacleMap {
  private prior: Point[] = [];
  private readonly seen = new Map<number, { point: Point; at: number }>();

  get points(): Point[] {
    return this.prior.concat(Array.from(this.seen.values(), ({ point }) => point));
  }

  /** Keeps the surfaces alone, since nothing can reach the inside of a wall. */
  setPrior({ cells, width, resolution, origin }: GridMap): void {
    const surfaces = new Map<number, Point>();
    for (let i = cells.indexOf(OCCUPIED); i >= 0; i = cells.indexOf(OCCUPIED, i + 1)) {
      const column = i % width;
      const isInner = column > 0 && column < width - 1;
      if (isInner && [1, -1, width, -width].every((step) => cells[i + step] === OCCUPIED)) continue;
      const x = (column + 0.5) * resolution;
      const y = (Math.floor(i / width) + 0.5) * resolution;
      surfaces.set(cellKey(x, y, 0.05), toWorld(origin, [x, y]));
    }
    this.prior = [...surfaces.values()];
  }

  add(sweeps: Sweep[], now: number): void {
    for (const [key, { point, at }] of this.seen) {
      const [x, y] = point;
      const isGone = (sweep: Sweep) => {
        const squared = (x - sweep.origin.x) ** 2 + (y - sweep.origin.y) ** 2;
        const canTell = squared < CLEARING_RANGE ** 2 && squared > sweep.rangeMin ** 2;
        return canTell && seesThrough(sweep, x, y, 0.05);
      };
      if (now - at > FORGET_AFTER_MS || sweeps.some(isGone)) this.seen.delete(key);
    }
    for (const sweep of sweeps) {
      for (const point of returnsOf(sweep))
        this.seen.set(cellKey(point[0], point[1], CELL), { point, at: now });
    }
  }

  /** Returns whether there was anything to forget. */
  forgetBefore(time: number): boolean {
    const { size } = this.seen;
    for (const [key, { at }] of this.seen) if (at < time) this.seen.delete(key);
    return this.seen.size < size;
  }
}
