import { contains, reachOf } from "../../geometry/polygon.js";
import { compose, type Point, type Pose, toWorld } from "../../geometry/pose.js";
import type { BaseProfile } from "../../protocol/profile.js";
import type { Scan } from "../../protocol/sensors.js";

/** A beam that says nothing: outside the field of view, lost, or stopped by the robot itself. */
const BLIND = 0;
/** Metres. Blind beams that span less, behind a thin post say, are judged by their neighbours. */
const BRIDGED_GAP = 0.05;
const MOST_BEAMS = 32_768;
const TURN = 2 * Math.PI;

/** A scan with its driver's quirks resolved, placed in the world. */
export interface Sweep {
  /** The lidar, facing along beam 0. */
  origin: Pose;
  /** Negative if the beams run clockwise. */
  increment: number;
  rangeMin: number;
  rangeMax: number;
  /** A whole turn of them: the range of a return, BLIND, or Infinity for free up to `rangeMax`. */
  beams: Float32Array;
}

/** Why the scan cannot be read, if it cannot. */
export function flawOf(scan: Scan): string | undefined {
  const { at, mount, angleMin, angleIncrement, rangeMin, rangeMax, ranges } = scan;
  if (ranges.length === 0 || ranges.length > MOST_BEAMS) return `has ${ranges.length} beams`;
  if (!Number.isFinite(at + mount.x + mount.y + mount.yaw)) return "has no valid time or mount";
  const turn = TURN / Math.abs(angleIncrement);
  if (!(Number.isFinite(angleMin) && turn >= 4 && turn <= MOST_BEAMS)) return "has invalid angles";
  return rangeMin >= 0 && rangeMax > rangeMin ? undefined : "has invalid range limits";
}

/** `pose` is the base's when the scan was taken. */
export function readScan(scan: Scan, pose: Pose, base: BaseProfile): Sweep {
  const { mount, ranges, rangeMin, rangeMax } = scan;
  const sign = mount.upsideDown ? -1 : 1;
  const increment = sign * scan.angleIncrement;
  const lidar = { x: mount.x, y: mount.y, yaw: mount.yaw + sign * scan.angleMin };
  const pointAt = (beam: number, range: number) =>
    toWorld({ x: lidar.x, y: lidar.y, yaw: lidar.yaw + beam * increment }, [range, 0]);
  const own = [base.footprint, ...base.masks];
  const ownReach = Math.max(...own.map(reachOf)) + Math.hypot(mount.x, mount.y);
  const noReturn = base.lidars[scan.lidar]?.noReturn === "free" ? Infinity : BLIND;

  /** Something is nearer than the lidar can measure. It is taken to be as near as it can be. */
  const tooClose = (beam: number) => {
    let nearest = BLIND;
    for (let range = Math.min(rangeMin, 2); range > 0; range -= 0.01) {
      const point = pointAt(beam, range);
      if (base.masks.some((mask) => contains(mask, point))) return BLIND;
      if (!contains(base.footprint, point)) nearest = range;
    }
    return nearest;
  };

  const beams = new Float32Array(Math.max(ranges.length, Math.round(TURN / Math.abs(increment))));
  for (let i = 0; i < ranges.length; i++) {
    const range = ranges[i] as number;
    // Drivers send 0, NaN, Infinity or a range past the maximum for a beam with no return.
    if (range === 0 || !(range <= rangeMax)) beams[i] = noReturn;
    else if (range < rangeMin) beams[i] = tooClose(i);
    else if (range > ownReach) beams[i] = range;
    else {
      const point = pointAt(i, range);
      beams[i] = own.some((outline) => contains(outline, point)) ? BLIND : range;
    }
  }
  return { origin: compose(pose, lidar), increment, rangeMin, rangeMax, beams };
}

/** Its returns. One within `share` of its range from the last is left out, to bound their number. */
export function returnsOf({ origin, increment, beams }: Sweep, share = 0.01): Point[] {
  const points: Point[] = [];
  let lastBeam = -Infinity;
  let lastRange = 0;
  for (let i = 0; i < beams.length; i++) {
    const range = beams[i] as number;
    if (range === BLIND || range === Infinity) continue;
    const apart = ((i - lastBeam) * increment * range) ** 2 + (range - lastRange) ** 2;
    if (apart < (share * range) ** 2) continue;
    const angle = origin.yaw + i * increment;
    points.push([origin.x + range * Math.cos(angle), origin.y + range * Math.sin(angle)]);
    lastBeam = i;
    lastRange = range;
  }
  return points;
}

/** How far a point is from the lidar, and the shorter and longer of the beams on either side. */
export function beamsAround({ origin, increment, beams }: Sweep, x: number, y: number) {
  const distance = Math.sqrt((x - origin.x) ** 2 + (y - origin.y) ** 2);
  const turns =
    (Math.sign(increment) * (Math.atan2(y - origin.y, x - origin.x) - origin.yaw)) / TURN;
  const count = beams.length;
  let before = Math.floor(((turns - Math.floor(turns)) * TURN) / Math.abs(increment)) + count;
  let after = before + 1;
  const widest = Math.min(count / 8, BRIDGED_GAP / (distance * Math.abs(increment)));
  while (beams[before % count] === BLIND && after - before < widest) before--;
  while (beams[after % count] === BLIND && after - before < widest) after++;
  const one = beams[before % count] as number;
  const other = beams[after % count] as number;
  return { distance, shorter: Math.min(one, other), longer: Math.max(one, other) };
}

/** Whether the beams on both sides of a point went on for `beyond` metres past it. */
export function seesThrough(sweep: Sweep, x: number, y: number, beyond = 0): boolean {
  const { distance, shorter } = beamsAround(sweep, x, y);
  return Math.min(shorter, sweep.rangeMax) > distance + beyond;
}
