import type { Point, Twist } from "../protocol/geometry.js";
import type { GridMap, Odometry, Scan } from "../protocol/sensors.js";

export interface Senses {
  scan(scan: Scan): void;
  odometry(odometry: Odometry): void;
  map(map: GridMap): void;
}

/** A robot as the motion process sees it. */
export interface Driver {
  start(senses: Senses): Promise<void>;
  stop(): void;
  publish(twist: Twist): void;
  dropObstacle?(centre: Point, radius: number): void;
}
