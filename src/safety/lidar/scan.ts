import type { Point, Pose } from "../../geometry/pose.js";

/** A beam that says nothing: outside the field of view, lost, or blanked by a filter. */
export const BLIND = 0;
/** A beam that a part of the robot stops. */
export const SHADOW = -1;
export const FULL_TURN = 2 * Math.PI;
/**
 * Metres. A gap in the beams that is narrower is judged by the beams on either side. The shadow of
 * a post on the robot never goes away, so without a wider allowance the base could never turn.
 */
const BRIDGED_GAP = 0.05;
const BRIDGED_SHADOW = 0.12;

/** A lidar's reading with its driver's habits resolved, placed in the world. */
export interface Scan {
  /** The lidar, facing along beam 0. */
  origin: Pose;
  /** Negative if the beams run clockwise. */
  increment: number;
  rangeMin: number;
  rangeMax: number;
  /** A whole turn: the range of a return, Infinity for free up to `rangeMax`, BLIND or SHADOW. */
  beams: Float32Array;
}

export const isReturn = (range: number): boolean => range > BLIND && range < Infinity;

/**
 * The points that its beams hit. To bound their number, a point is left out if its distance from
 * the last one kept is under `share` of its range.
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
 * How far a point is from the lidar, the `shorter` and `longer` of the beams on either side of it,
 * and the one `nearest` to it. The first two skip a narrow gap of BLIND or SHADOW beams.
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

/** Whether the beams on both sides of a point went on for `beyond` metres past it. */
export function seesThrough(scan: Scan, x: number, y: number, beyond = 0): boolean {
  const { distance, shorter } = beamsAround(scan, x, y);
  return Math.min(shorter, scan.rangeMax) > distance + beyond;
}
