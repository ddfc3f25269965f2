import { COLUMNS, columnOf } from "./view.js";

/** Learns a sensor's vertical field of view at each bearing from its rays, in fractional rows. */
export class FieldOfView {
  private readonly lowest = new Float32Array(COLUMNS).fill(Infinity);
  private readonly highest = new Float32Array(COLUMNS).fill(-Infinity);

  add(column: number, row: number): void {
    if (row < (this.lowest[column] as number)) this.lowest[column] = row;
    if (row > (this.highest[column] as number)) this.highest[column] = row;
  }

  /**
   * Returns the rows that are in view across a column's whole width. The column's own rays may
   * cover only one side of it, so its two neighbours must have those rows in view too.
   */
  across(column: number): { lowest: number; highest: number } {
    const around = [column - 1, column, column + 1].map(columnOf);
    return {
      lowest: Math.max(...around.map((one) => this.lowest[one] as number)),
      highest: Math.min(...around.map((one) => this.highest[one] as number)),
    };
  }
}
