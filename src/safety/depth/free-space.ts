import { clamp } from "../../geometry/pose.js";
import type { DepthView } from "../../protocol/depth.js";
import type { DepthSettings } from "../../protocol/depth-profile.js";
import type { FieldOfView } from "./field-of-view.js";
import { COLUMNS, FLOOR, floorRows, leastOf, rowOf, rowsAcross, STEP } from "./view.js";

/**
 * Builds the table of free space, by bearing and distance. A cell is free if rays passed it at
 * every height from `minHeight` to `maxHeight`, and none of those heights is nearer than
 * `minRange`. With `drops`, rays must also have hit its floor.
 */
export function freeSpaceOf(
  sight: Pick<DepthView, "bins" | "height">,
  field: FieldOfView,
  { minHeight, maxHeight, minRange, maxRange, drops }: DepthSettings,
): Uint8Array {
  const { height } = sight;
  const steps = Math.floor(maxRange / STEP);
  const free = new Uint8Array(COLUMNS * steps);
  const offBand = height - clamp(height, minHeight, maxHeight);
  const edges = Array.from({ length: COLUMNS }, (_, column) => field.across(column));
  for (let step = 0; step !== steps; step++) {
    const [near, far] = [step * STEP, (step + 1) * STEP];
    if (Math.hypot(near, offBand) < minRange) continue;
    const middle = near + STEP / 2;
    const band = rowsAcross(height, middle, minHeight, maxHeight);
    const floor = floorRows(height, middle, minHeight);
    const [bottom, top] = [rowOf(minHeight - height, middle), rowOf(maxHeight - height, middle)];
    for (let column = 0; column !== COLUMNS; column++) {
      const { lowest, highest } = edges[column] as (typeof edges)[number];
      if (bottom < lowest || top > highest) continue;
      if (drops && leastOf(sight, column, floor) !== FLOOR) continue;
      if (leastOf(sight, column, band) > far * 100) free[column * steps + step] = 1;
    }
  }
  return free;
}
