import type { Point, Pose } from "../../geometry/pose.js";

/**
 * The value of a beam with no information: outside the field of view, lost, or blanked by a filter.
 */
export const BLIND = 0;
/** The value of a beam that hits a part of the robot itself. */
export const SHADOW = -1;
export const FULL_TURN = 2 * Math.PI;
/**
 * A gap in the beams that is narrower than this many metres is judged by the beams on either side.
 * BRIDGED_SHADOW is wider, because the shadow of a post on the robot never goes away, and the base
 * could otherwise never turn.
 */
const BRIDGED_GAP = 0.05;
const BRIDGED_SHADOW = 0.12;

/** A lidar's reading, with the driver's special values normalized and the lidar's pose attached. */
export interface Scan {
  /** The lidar's pose, with its yaw along beam 0. */
  origin: Pose;
  /** Negative if the beams run clockwise. */
  increment: number;
  rangeMin: number;
  rangeMax: number;
  /**
   * One value for each beam of a full 360°: a return's range, Infinity if the beam is free up to
   * `rangeMax`, BLIND or SHADOW.
   */
  beams: Float32Array;
}

export const isReturn = (range: number): boolean => range > BLIND && range < Infinity;

/**
 * Returns the points that the beams hit. To thin them, a point is skipped if its distance from the
 * last kept point is less than the fraction `share` of its range.
 */
export function returnsOf({ origin, increment, beams }: Scan, share = 0.01): Point[] {
  const points: Point[] = [];
  let lastBeam = Number.NEGATIVE_INFINITY;
  let lastRange = 0;
  for (let i = 0; i !== beams.length; i++) {
    const range = beams[i] as number;
    if (!isReturn(range)) continue;
    const apart = ((i - lastBeam) * increment * range) ** 2 + (range - lastRange) ** 2;
    if (apart < (share * range) ** 2) continue;
    const angle = origin.yaw + i * increment;
    points.push([origin.x + range * Math.cos(angle), origin.y + range * Math.sin(angle)]);
    lastBeam = i;
    lastRange = range;
  }
  return points;
}

/**
 * Looks a point up in a scan. Returns its `distance` from the lidar, the `shorter` and `longer`
 * range of the two beams on either side of it, and the range of the `nearest` beam. `shorter` and
 * `longer` skip over a narrow gap of BLIND or SHADOW beams.
 */
export function beamsAround({ origin, increment, beams }: Scan, x: number, y: number) {
  const distance = Math.sqrt((x - origin.x) ** 2 + (y - origin.y) ** 2);
  const bearing = Math.atan2(y - origin.y, x - origin.x) - origin.yaw;
  const turns = (Math.sign(increment) * bearing) / FULL_TURN;
  const count = beams.length;
  const place = ((turns - Math.floor(turns)) * FULL_TURN) / Math.abs(increment);
  const nearest = beams[Math.round(place) % count] as number;
  // A whole turn is added so that stepping back never gives a negative index.
  let before = Math.floor(place) + count;
  let after = before + 1;
  let bridged = BRIDGED_GAP;
  for (;;) {
    const one = beams[before % count] as number;
    const other = beams[after % count] as number;
    const shorter = Math.min(one, other);
    if (shorter === SHADOW) bridged = BRIDGED_SHADOW;
    // Very near the lidar even a wide angle is a narrow gap, so the angle has a limit too.
    const widest = Math.min(count / 8, bridged / (distance * Math.abs(increment)));
    if (shorter > BLIND || after - before >= widest) {
      return { distance, shorter, longer: Math.max(one, other), nearest };
    }
    if (one > BLIND) after++;
    else before--;
  }
}

/** Whether the beams on both sides of a point reach more than `beyond` metres past it. */
export function seesThrough(scan: Scan, x: number, y: number, beyond = 0): boolean {
  const { distance, shorter } = beamsAround(scan, x, y);
  return Math.min(shorter, scan.rangeMax) > distance + beyond;
}
