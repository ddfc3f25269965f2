import { type Point, type Pose, toWorld } from "../protocol/geometry.js";
import type { Scan } from "../protocol/sensors.js";

/** The valid returns of a scan that was taken at `pose`, in the frame of that pose. */
export function scanPoints(scan: Scan, pose: Pose): Point[] {
  const points: Point[] = [];
  for (let i = 0; i < scan.ranges.length; i++) {
    const range = scan.ranges[i] as number;
    if (!(range > 0 && range >= scan.rangeMin && range <= scan.rangeMax)) continue;
    const angle = (scan.angleMin + i * scan.angleIncrement) * (scan.mount.upsideDown ? -1 : 1);
    points.push(
      toWorld(pose, toWorld(scan.mount, [range * Math.cos(angle), range * Math.sin(angle)])),
    );
  }
  return points;
}
