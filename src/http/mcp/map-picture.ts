import { setImmediate as nextTurn } from "node:timers/promises";
import { FREE, type GridMap, OCCUPIED, UNKNOWN } from "../../protocol/sensors.js";

/** Models scale a larger picture down themselves, and would lose thin walls. */
const LONGEST_SIDE = 1024;
/** The map is drawn in batches of this size, because the hub's thread also renews the leases. */
const CELLS_A_TURN = 500_000;
const GREY: Record<number, number> = { [FREE]: 255, [UNKNOWN]: 160, [OCCUPIED]: 0 };

/** The size of a map's picture. Each pixel stands for a square of `step` by `step` cells. */
export function pictureSize(map: GridMap) {
  const step = Math.ceil(Math.max(map.width, map.height, 1) / LONGEST_SIDE);
  return { step, width: Math.ceil(map.width / step), height: Math.ceil(map.height / step) };
}

/** A PNG with the origin at the bottom left. A pixel is as dark as the darkest of its cells. */
export async function mapPicture(map: GridMap): Promise<Buffer> {
  const { step, width, height } = pictureSize(map);
  const data = Buffer.alloc(width * height, GREY[FREE]);
  const rowsATurn = Math.ceil(CELLS_A_TURN / map.width);
  for (let row = 0; row < map.height; row++) {
    if (row % rowsATurn === 0) await nextTurn();
    const start = (height - 1 - Math.floor(row / step)) * width;
    for (let column = 0; column < map.width; column++) {
      const pixel = start + Math.floor(column / step);
      const grey = GREY[map.cells[row * map.width + column] as number] as number;
      if (grey < (data[pixel] as number)) data[pixel] = grey;
    }
  }
  const { PNG } = (await import("pngjs")).default;
  const greyscale = { colorType: 0, inputColorType: 0, filterType: 0 } as const;
  return PNG.sync.write({ width, height, data } as InstanceType<typeof PNG>, greyscale);
}
