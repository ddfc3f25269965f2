import type { CostGrid } from "./cost-grid.js";

/** The width of a bucket in the open list, in metres. A bucket queue is quicker than a heap. */
const BUCKET = 0.01;

/**
 * The search heuristic: the cost from any position to the goal, ignoring heading. It is a lazy A*
 * from the goal towards the start, which resumes whenever it is asked about an unsettled cell.
 */
export class CostToGo {
  private readonly totals: Float32Array;
  private readonly settled: Uint8Array;
  /** The open cells, in buckets by how far their estimate exceeds `leastEstimate`. */
  private readonly buckets: number[][] = [];
  private readonly leastEstimate: number;
  private bucket = 0;
  private readonly neighbours: { offset: number; length: number }[];

  constructor(
    private readonly grid: CostGrid,
    private readonly start: { x: number; y: number },
    goal: { x: number; y: number },
    tolerance: number,
  ) {
    const { costs, size, width } = grid;
    this.totals = new Float32Array(costs.length).fill(Infinity);
    this.settled = new Uint8Array(costs.length);
    this.leastEstimate = this.toStart(goal.x, goal.y) - 2 * Math.max(tolerance, size);
    this.neighbours = [-1, 0, 1].flatMap((row) =>
      [-1, 0, 1].map((column) => ({
        offset: row * width + column,
        length: size * Math.hypot(row, column),
      })),
    );
    for (const cell of grid.cellsAround(goal, Math.max(tolerance, size))) {
      const cost = costs[cell] ?? Infinity;
      this.offer(cell, cost * Math.hypot(grid.xOf(cell) - goal.x, grid.yOf(cell) - goal.y));
    }
  }

  /** The cost from a position to the goal, or Infinity if there is no way. */
  from(x: number, y: number): number {
    const { grid, totals, settled } = this;
    const corner = grid.cellAt(x - grid.size / 2, y - grid.size / 2);
    let least = Infinity;
    for (let i = 0; i < 4; i++) {
      const cell = corner + (i & 1) + (i >> 1) * grid.width;
      const cost = grid.costs[cell] ?? Infinity;
      if (cost === Infinity) continue;
      while (!settled[cell] && this.bucket < this.buckets.length) this.settleNext();
      const distance = Math.sqrt((grid.xOf(cell) - x) ** 2 + (grid.yOf(cell) - y) ** 2);
      least = Math.min(least, (totals[cell] as number) + distance * cost);
    }
    return least;
  }

  private settleNext(): void {
    const { totals, settled } = this;
    const { costs } = this.grid;
    const cell = this.buckets[this.bucket]?.pop();
    if (cell === undefined) this.bucket++;
    if (cell === undefined || settled[cell]) return;
    settled[cell] = 1;
    for (const { offset, length } of this.neighbours) {
      const next = cell + offset;
      if (!settled[next])
        this.offer(next, (totals[cell] as number) + length * (costs[next] as number));
    }
  }

  private offer(cell: number, total: number): void {
    const { grid, buckets, totals } = this;
    if (!(total < (totals[cell] as number) - 1e-4)) return;
    totals[cell] = total;
    const estimate = total + this.toStart(grid.xOf(cell), grid.yOf(cell));
    const bucket = Math.max(this.bucket, Math.floor((estimate - this.leastEstimate) / BUCKET));
    while (buckets.length <= bucket) buckets.push([]);
    buckets[bucket]?.push(cell);
  }

  /** The octile distance to the start, which ignores obstacles. */
  private toStart(x: number, y: number): number {
    const dx = Math.abs(x - this.start.x);
    const dy = Math.abs(y - this.start.y);
    return Math.max(dx, dy) + (Math.SQRT2 - 1) * Math.min(dx, dy);
  }
}
