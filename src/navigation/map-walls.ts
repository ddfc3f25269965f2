// The occupied cells of a map, as path search and previews use them.
import { cellKey } from "../geometry/point-index.js";
import { outlineOf, type Polygon } from "../geometry/polygon.js";
import { type Point, type Pose, toWorld, transformFrom, transformInto } from "../geometry/pose.js";
import { advance, STILL } from "../geometry/velocity.js";
import { type GridMap, OCCUPIED } from "../protocol/sensors.js";

/** Metres between the points that represent a wall. */
const SPACING = 0.05;

/** Returns points on the walls' surfaces only, since nothing can reach the inside of a wall. */
export function wallPoints({ cells, width, resolution, origin }: GridMap): Point[] {
  const surfaces = new Map<number, Point>();
  for (let i = cells.indexOf(OCCUPIED); i >= 0; i = cells.indexOf(OCCUPIED, i + 1)) {
    const column = i % width;
    const isInner = column > 0 && column < width - 1;
    if (isInner && [1, -1, width, -width].every((step) => cells[i + step] === OCCUPIED)) continue;
    const x = (column + 0.5) * resolution;
    const y = (Math.floor(i / width) + 0.5) * resolution;
    surfaces.set(cellKey(x, y, SPACING), toWorld(origin, [x, y]));
  }
  return [...surfaces.values()];
}

/** Returns the signed metres of a straight drive until the footprint meets a wall, if it does. */
export function driveUntilWall(
  { cells, width, height, resolution, origin }: GridMap,
  footprint: Polygon,
  from: Pose,
  distance: number,
): number | undefined {
  const onMap = transformInto(origin);
  const isWall = (point: Point) => {
    const [column, row] = onMap(point).map((metres) => Math.floor(metres / resolution)) as number[];
    const isOnMap = column !== undefined && column >= 0 && column < width;
    return isOnMap && row !== undefined && row < height && cells[row * width + column] === OCCUPIED;
  };
  const direction = Math.sign(distance);
  const leading = outlineOf(footprint, SPACING).filter(([x]) => x * direction > 0);
  for (
    let metres = SPACING;
    metres <= Math.abs(distance);
    metres += Math.min(SPACING, resolution)
  ) {
    const placed = transformFrom(advance(from, { ...STILL, x: direction }, metres));
    if (leading.some((point) => isWall(placed(point)))) return direction * (metres - SPACING);
  }
  return undefined;
}
