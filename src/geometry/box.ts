import type { Point } from "./pose.js";

export interface Box {
  left: number;
  bottom: number;
  right: number;
  top: number;
}

export function boxAround(points: readonly Point[], padding: number): Box {
  const box = { left: Infinity, bottom: Infinity, right: -Infinity, top: -Infinity };
  for (const point of points) {
    box.left = Math.min(box.left, point[0] - padding);
    box.right = Math.max(box.right, point[0] + padding);
    box.bottom = Math.min(box.bottom, point[1] - padding);
    box.top = Math.max(box.top, point[1] + padding);
  }
  return box;
}

/** A cheap lower bound on the distance from a point to the box. It is negative inside. */
export function distanceOutside({ left, bottom, right, top }: Box, x: number, y: number): number {
  return Math.max(left - x, x - right, bottom - y, y - top);
}
