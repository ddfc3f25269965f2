import { COLUMNS, columnOf } from "./view.js";

/** How far up and down a sensor has had rays at each bearing, in rows with their fractions. */
export class FieldOfView {
  private readonly lowest = new Float32Array(COLUMNS).fill(Infinity);
  private readonly highest = new Float32Array(COLUMNS).fill(-Infinity);

  add(column: number, row: number): void {
    if (row < (this.lowest[column] as number)) this.lowest[column] = row;
    if (row > (this.highest[column] as number)) this.highest[column] = row;
  }

  /** The rows that all of a column has in view. Its rays may lie at one side, so its neighbours count. */
  across(column: number): { lowest: number; highest: number } {
    const around = [column - 1, column, column + 1].map(columnOf);
    return {
      lowest: Math.max(...around.map((one) => this.lowest[one] as number)),
      highest: Math.min(...around.map((one) => this.highest[one] as number)),
    };
  }
}
