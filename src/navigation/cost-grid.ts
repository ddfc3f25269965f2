import type { Box } from "../geometry/box.js";
import { isForwards, type Waypoint } from "../geometry/path.js";
import { reachOf, signedDistance } from "../geometry/polygon.js";
import { clamp, distanceBetween, type Point } from "../geometry/pose.js";
import type { Shape } from "./path-finder.js";

/** Metres of clearance that a path prefers to keep, beyond what a turn on the spot needs. */
const COMFORT = 0.25;
/**
 * The cell size grows with the area, between these sizes in metres, so that a search stays quick.
 */
const FINEST = 0.05;
const COARSEST = 0.15;
const USUAL_CELLS = 120_000;
/** The cost factor for reversing or sliding, since most bases see and drive best forwards. */
export const REVERSE_COST = 2;

/** A costmap: the cost of driving a metre in each cell, by its distance to the nearest obstacle. */
export class CostGrid {
  readonly size: number;
  readonly width: number;
  /**
   * The cost per metre: 1 in the open, more near obstacles, and Infinity where no heading can fit.
   */
  readonly costs: Float32Array;
  /** The footprint's inscribed radius plus the margin. */
  readonly inner: number;
  /** Each cell's squared distance to the nearest obstacle, capped where the cost falls to 1. */
  private readonly distances: Float32Array;

  constructor(
    private readonly box: Box,
    obstacles: Point[],
    { footprint, margin }: Shape,
  ) {
    const [across, up] = [box.right - box.left, box.top - box.bottom];
    const size = clamp(Math.sqrt((across * up) / USUAL_CELLS), FINEST, COARSEST);
    const width = Math.ceil(across / size);
    const height = Math.ceil(up / size);
    const inner = margin - signedDistance(footprint, 0, 0);
    const outer = reachOf(footprint) + margin + COMFORT;
    this.size = size;
    this.width = width;
    this.inner = inner;
    this.distances = new Float32Array(width * height).fill(outer ** 2);
    // One point in each cell is enough here. FreeSpace checks the path against every point.
    const isStamped = new Uint8Array(width * height);
    for (const point of obstacles) {
      const cell = this.cellAt(point[0], point[1]);
      if (!isStamped[cell]) this.stamp(point, outer, height);
      isStamped[cell] = 1;
    }

    // A gap may lie between two cell centres, so a cell that nearly fits is costly but not closed.
    const closed = Math.max(inner - size / 2, size * 0.71);
    this.costs = costsOf(this.distances, width, { closed, inner, outer });
  }

  cellAt(x: number, y: number): number {
    const { box, size, width } = this;
    return Math.floor((y - box.bottom) / size) * width + Math.floor((x - box.left) / size);
  }

  xOf(cell: number): number {
    return this.box.left + ((cell % this.width) + 0.5) * this.size;
  }

  yOf(cell: number): number {
    return this.box.bottom + (Math.floor(cell / this.width) + 0.5) * this.size;
  }

  /** The cells whose centres are within `radius`. */
  cellsAround({ x, y }: { x: number; y: number }, radius: number): number[] {
    const span = Math.ceil(radius / this.size);
    const cells: number[] = [];
    for (let row = -span; row <= span; row++) {
      for (let column = -span; column <= span; column++) {
        const cell = this.cellAt(x, y) + row * this.width + column;
        if (Math.hypot(this.xOf(cell) - x, this.yOf(cell) - y) <= radius) cells.push(cell);
      }
    }
    return cells;
  }

  /** Roughly, the metres from a place to the nearest obstacle. */
  clearanceAt(x: number, y: number): number {
    return Math.sqrt(this.distances[this.cellAt(x, y)] ?? 0);
  }

  isOpenAt(x: number, y: number): boolean {
    return (this.costs[this.cellAt(x, y)] ?? Infinity) < Infinity;
  }

  /** The cost per metre. It is always finite, because FreeSpace decides whether a leg fits. */
  costAt(x: number, y: number): number {
    return Math.min(this.costs[this.cellAt(x, y)] ?? Infinity, 20);
  }

  legCost(from: { x: number; y: number }, to: Waypoint): number {
    const length = distanceBetween(from, to);
    const samples = Math.ceil(length / this.size);
    let sum = 0;
    for (let i = 0.5; i < samples; i++) {
      const share = i / samples;
      const cost = this.costAt(from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share);
      sum += (cost * length) / samples;
    }
    return isForwards(to) ? sum : sum * REVERSE_COST;
  }

  private stamp(point: Point, radius: number, height: number): void {
    const { box, size, width, distances } = this;
    const x = (point[0] - box.left) / size - 0.5;
    const y = (point[1] - box.bottom) / size - 0.5;
    const span = radius / size;
    const first = Math.max(0, Math.ceil(x - span));
    const last = Math.min(width - 1, Math.floor(x + span));
    const lastRow = Math.min(height - 1, Math.floor(y + span));
    for (let row = Math.max(0, Math.ceil(y - span)); row <= lastRow; row++) {
      const rise = (row - y) * (row - y);
      for (let column = first; column <= last; column++) {
        const squared = (rise + (column - x) * (column - x)) * size * size;
        const cell = row * width + column;
        if (squared < (distances[cell] as number)) distances[cell] = squared;
      }
    }
  }
}

/** The cost of each cell, from its squared distance. The cells on the grid's edge are closed. */
function costsOf(
  distances: Float32Array,
  width: number,
  { closed, inner, outer }: Record<"closed" | "inner" | "outer", number>,
): Float32Array {
  const costs = new Float32Array(distances.length).fill(Infinity);
  const inTheOpen = Math.fround(outer ** 2);
  for (let first = width + 1; first < costs.length - width; first += width) {
    const end = first + width - 2;
    costs.fill(1, first, end);
    for (let cell = first; cell < end; cell++) {
      if (distances[cell] === inTheOpen) continue;
      const distance = Math.sqrt(distances[cell] as number);
      const squeeze = (outer - distance) / (outer - inner);
      costs[cell] = distance < closed ? Infinity : 1 + 6 * squeeze ** 2 + (squeeze > 1 ? 10 : 0);
    }
  }
  return costs;
}
