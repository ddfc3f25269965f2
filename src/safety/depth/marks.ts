import { cellKey } from "../../geometry/point-index.js";
import { type Pose, transformFrom, transformInto } from "../../geometry/pose.js";
import { MARK_SIZE } from "../../protocol/depth.js";
import type { Mark } from "./view.js";

/** The grid size in metres. Each cell keeps at most one mark for an obstacle and one for a drop. */
const CELL = 0.03;

export const keyOf = (x: number, y: number, high: number) =>
  high === 0 ? ~cellKey(x, y, CELL) : cellKey(x, y, CELL);

/**
 * Downsamples one reading's points, in the base's frame, to the nearest point in each grid cell.
 */
export class MarkList {
  private readonly starts = new Map<number, number>();
  private readonly numbers: number[] = [];

  /** A drop's height is 0. */
  add(x: number, y: number, height: number): void {
    const { starts, numbers } = this;
    const key = keyOf(x, y, height);
    const start = starts.get(key);
    if (start === undefined) {
      starts.set(key, numbers.length);
      numbers.push(x, y, height, height);
      return;
    }
    if (x * x + y * y < (numbers[start] as number) ** 2 + (numbers[start + 1] as number) ** 2) {
      numbers[start] = x;
      numbers[start + 1] = y;
    }
    numbers[start + 2] = Math.min(numbers[start + 2] as number, height);
    numbers[start + 3] = Math.max(numbers[start + 3] as number, height);
  }

  /**
   * Returns x, y, low and high of each mark in a flat array, which is quick to send to a process.
   */
  packed(): Float32Array {
    return Float32Array.from(this.numbers);
  }
}

/** Packs marks from the odometry frame into a flat array, in the frame of a base at `pose`. */
export function packed(marks: Mark[], pose: Pose): Float32Array {
  const onBase = transformInto(pose);
  return Float32Array.from(marks.flatMap(({ point, low, high }) => [...onBase(point), low, high]));
}

/** The inverse of `packed`. */
export function unpacked(numbers: Float32Array, pose: Pose): Mark[] {
  const placed = transformFrom(pose);
  const marks: Mark[] = [];
  for (let start = 0; start !== numbers.length; start += MARK_SIZE) {
    marks.push({
      point: placed([numbers[start] as number, numbers[start + 1] as number]),
      low: numbers[start + 2] as number,
      high: numbers[start + 3] as number,
    });
  }
  return marks;
}
