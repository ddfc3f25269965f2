import TinyQueue from "tinyqueue";
import type { CostGrid } from "./cost-grid.js";

/** A queue entry is one number: the estimate in millimetres times this, plus the cell. */
const CELL_SPAN = 2 ** 23;

/**
 * The cost from any place to the goal for a base with no heading. It is an A* from the goal towards
 * the start, which goes on only when it is asked about a cell that it has not settled.
 */
export class CostToGo {
  private readonly totals: Float32Array;
  private readonly settled: Uint8Array;
  private readonly open = new TinyQueue<number>([], (a, b) => a - b);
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

  /** Infinity if there is no way. */
  from(x: number, y: number): number {
    const { grid, totals, settled } = this;
    const corner = grid.cellAt(x - grid.size / 2, y - grid.size / 2);
    let least = Infinity;
    for (let i = 0; i < 4; i++) {
      const cell = corner + (i & 1) + (i >> 1) * grid.width;
      const cost = grid.costs[cell] ?? Infinity;
      if (cost === Infinity) continue;
      while (!settled[cell] && this.open.length > 0) this.settleNext();
      const distance = Math.sqrt((grid.xOf(cell) - x) ** 2 + (grid.yOf(cell) - y) ** 2);
      least = Math.min(least, (totals[cell] as number) + distance * cost);
    }
    return least;
  }

  private settleNext(): void {
    const { totals, settled } = this;
    const { costs } = this.grid;
    const entry = this.open.pop() as number;
    const cell = (entry - Math.floor(entry / CELL_SPAN) * CELL_SPAN) | 0;
    if (settled[cell]) return;
    settled[cell] = 1;
    for (const { offset, length } of this.neighbours) {
      const next = cell + offset;
      if (!settled[next])
        this.offer(next, (totals[cell] as number) + length * (costs[next] as number));
    }
  }

  private offer(cell: number, total: number): void {
    const { grid, start, totals } = this;
    if (!(total < (totals[cell] as number) - 1e-4)) return;
    totals[cell] = total;
    const dx = Math.abs(grid.xOf(cell) - start.x);
    const dy = Math.abs(grid.yOf(cell) - start.y);
    const left = Math.max(dx, dy) + (Math.SQRT2 - 1) * Math.min(dx, dy);
    this.open.push(Math.round((total + left) * 1000) * CELL_SPAN + cell);
  }
}
