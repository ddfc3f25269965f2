import type { Polygon } from "../../geometry/polygon.js";
import type { Point } from "../../geometry/pose.js";
import { type GridMap, OCCUPIED } from "../../protocol/sensors.js";

/** In cells. It takes a ray just over a cell's border. */
const NUDGE = 1e-7;

export interface Disc {
  x: number;
  y: number;
  radius: number;
}

/**
 * The simulator's solid things: a map's occupied cells, and dropped discs. It judges the guard, so
 * it shares no geometry with it.
 */
export class World {
  readonly discs: Disc[] = [];
  /** For each cell, how many cells away the nearest occupied one is, diagonals counting as one. */
  private readonly room: Uint8Array;

  constructor(private readonly map: GridMap | undefined) {
    this.room = map ? roomAround(map) : new Uint8Array();
  }

  /** Returns the disc, which may be moved. */
  drop([x, y]: Point, radius: number): Disc {
    const disc = { x, y, radius };
    this.discs.push(disc);
    return disc;
  }

  /** Roughly: it goes by the square around the place. */
  isWallWithin(x: number, y: number, metres: number): boolean {
    const { map } = this;
    if (!map) return false;
    const [column, row] = inCells(map, x, y);
    const room = this.room[Math.floor(row) * map.width + Math.floor(column)] ?? Infinity;
    return room * map.resolution < metres;
  }

  /** Metres along the ray to the first solid thing; Infinity if that is past `range`. */
  cast(x: number, y: number, angle: number, range: number): number {
    let nearest = this.map ? this.castOnMap(this.map, x, y, angle, range) : Infinity;
    for (const disc of this.discs) {
      const along = (disc.x - x) * Math.cos(angle) + (disc.y - y) * Math.sin(angle);
      const half = Math.sqrt(disc.radius ** 2 - (disc.x - x) ** 2 - (disc.y - y) ** 2 + along ** 2);
      if (along + half > 0) nearest = Math.min(nearest, Math.max(0, along - half));
    }
    return nearest <= range ? nearest : Infinity;
  }

  /** Whether any part of the outline, or of what it encloses, overlaps something solid. */
  touches(outline: Polygon): boolean {
    if (this.discs.some((disc) => gapToDisc(outline, disc) < 0)) return true;
    const { map } = this;
    if (!map) return false;
    const corners = outline.map(([x, y]) => inCells(map, x, y));
    const span = (axis: 0 | 1, size: number): Point => [
      Math.max(0, Math.floor(Math.min(...corners.map((corner) => corner[axis])))),
      Math.min(size - 1, Math.max(...corners.map((corner) => corner[axis]))),
    ];
    const [left, right] = span(0, map.width);
    const [bottom, top] = span(1, map.height);
    for (let row = bottom; row <= top; row++) {
      for (let column = left; column <= right; column++) {
        if (map.cells[row * map.width + column] === OCCUPIED && touchesCell(corners, column, row))
          return true;
      }
    }
    return false;
  }

  private castOnMap(map: GridMap, fromX: number, fromY: number, angle: number, range: number) {
    const { width, height, resolution } = map;
    // Read by index, because `[x, y]` would make an iterator for every beam.
    const { 0: x, 1: y } = inCells(map, fromX, fromY);
    const dx = Math.cos(angle - map.origin.yaw) || NUDGE ** 2;
    const dy = Math.sin(angle - map.origin.yaw) || NUDGE ** 2;
    const enters = Math.max(0, ((dx > 0 ? 0 : width) - x) / dx, ((dy > 0 ? 0 : height) - y) / dy);
    for (let along = enters + NUDGE; along * resolution <= range; ) {
      const column = Math.floor(x + along * dx);
      const row = Math.floor(y + along * dy);
      if (column < 0 || row < 0 || column >= width || row >= height) break;
      const room = this.room[row * width + column] as number;
      if (room === 0) return along * resolution;
      // On to the border of the empty square around this cell.
      const toX = (column + (dx > 0 ? room : 1 - room) - x) / dx;
      const toY = (row + (dy > 0 ? room : 1 - room) - y) / dy;
      along = Math.max(along, Math.min(toX, toY)) + NUDGE;
    }
    return Infinity;
  }
}

function inCells({ origin, resolution }: GridMap, x: number, y: number): Point {
  const cos = Math.cos(origin.yaw) / resolution;
  const sin = Math.sin(origin.yaw) / resolution;
  return [(x - origin.x) * cos + (y - origin.y) * sin, (y - origin.y) * cos - (x - origin.x) * sin];
}

function roomAround({ cells, width, height }: GridMap): Uint8Array {
  const room = new Uint8Array(cells.length);
  for (let i = 0; i < room.length; i++) room[i] = cells[i] === OCCUPIED ? 0 : 254;
  // One pass from each end. Looking across the map's side can only make the room smaller.
  const pass = (first: number, step: number) => {
    for (let i = first, left = width * height; left > 0; i += step, left--) {
      const above = i - step * width;
      const least = Math.min(
        room[i - step] ?? 254,
        room[above - 1] ?? 254,
        room[above] ?? 254,
        room[above + 1] ?? 254,
      );
      if (least + 1 < (room[i] as number)) room[i] = least + 1;
    }
  };
  pass(0, 1);
  pass(room.length - 1, -1);
  return room;
}

function edgesOf(outline: Polygon): [Point, Point][] {
  return outline.map((corner, i) => [corner, outline.at(i - 1) as Point]);
}

/** By the angle that the outline winds around the point. */
function encloses(outline: Polygon, x: number, y: number): boolean {
  let winding = 0;
  for (const [[ax, ay], [bx, by]] of edgesOf(outline)) {
    const cross = (ax - x) * (by - y) - (ay - y) * (bx - x);
    winding += Math.atan2(cross, (ax - x) * (bx - x) + (ay - y) * (by - y));
  }
  return Math.abs(winding) > Math.PI;
}

/** Metres between an outline and a disc; negative if they overlap. */
export function gapToDisc(outline: Polygon, { x, y, radius }: Disc): number {
  const distanceTo = ([[ax, ay], [bx, by]]: [Point, Point]) => {
    const length = Math.hypot(bx - ax, by - ay);
    const along = ((x - ax) * (bx - ax) + (y - ay) * (by - ay)) / length;
    const aside = ((x - ax) * (by - ay) - (y - ay) * (bx - ax)) / length;
    return along > 0 && along < length ? Math.abs(aside) : Math.hypot(x - ax, y - ay);
  };
  return (encloses(outline, x, y) ? 0 : Math.min(...edgesOf(outline).map(distanceTo))) - radius;
}

/** Each edge is clipped to the cell's square. */
function touchesCell(outline: Polygon, column: number, row: number): boolean {
  const cuts = ([[ax, ay], [bx, by]]: [Point, Point]) => {
    const across = [(column - ax) / (bx - ax), (column + 1 - ax) / (bx - ax)];
    const up = [(row - ay) / (by - ay), (row + 1 - ay) / (by - ay)];
    const enters = Math.max(0, Math.min(...across), Math.min(...up));
    return enters < Math.min(1, Math.max(...across), Math.max(...up));
  };
  return edgesOf(outline).some(cuts) || encloses(outline, column + 0.5, row + 0.5);
}
