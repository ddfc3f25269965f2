// Interprets the values of a LaserScan, whose special cases differ from one driver to the next.
import { contains, type Polygon, reachOf } from "../../geometry/polygon.js";
import { type Pose, toWorld, wrapAngle } from "../../geometry/pose.js";
import type { BaseProfile } from "../../protocol/profile.js";
import type { ScanReading } from "../../protocol/sensors.js";
import { BLIND, FULL_TURN, type Scan, SHADOW } from "./scan.js";

const MOST_BEAMS = 32_768;
/** A value below both `range_min` and this many metres is a driver's error code, not a distance. */
const LARGEST_CODE = 0.05;
/** The step, in metres, of the search for the nearest spot where a too-close obstacle could be. */
const SEARCH_STEP = 0.01;
const FARTHEST_TOO_CLOSE = 2;

/** Why the reading cannot be used, if it cannot. */
export function flawOf(reading: ScanReading): string | undefined {
  const { at, mount, angleMin, angleIncrement, rangeMin, rangeMax, ranges } = reading;
  if (ranges.length === 0 || ranges.length > MOST_BEAMS) return `has ${ranges.length} beams`;
  if (![at, mount.x, mount.y, mount.yaw].every(Number.isFinite)) {
    return "has no valid time or mount";
  }
  const turn = FULL_TURN / Math.abs(angleIncrement);
  if (!(Number.isFinite(angleMin) && turn >= 4 && turn <= MOST_BEAMS)) return "has invalid angles";
  return rangeMin >= 0 && rangeMax > rangeMin ? undefined : "has invalid range limits";
}

/**
 * Converts a reading to a Scan in the base's frame. A beam with no return becomes Infinity if the
 * driver sent 0 or +Inf, as drivers do for open space. Any other invalid value becomes NaN, since a
 * filter may have written it.
 */
export function readBeams(reading: ScanReading, { footprint, masks }: BaseProfile): Scan {
  const { mount, ranges, rangeMin, rangeMax } = reading;
  const sign = mount.upsideDown ? -1 : 1;
  const increment = sign * reading.angleIncrement;
  const origin = { x: mount.x, y: mount.y, yaw: mount.yaw + sign * reading.angleMin };
  const own = [footprint, ...masks];
  const ownReach = Math.max(...own.map(reachOf)) + Math.hypot(mount.x, mount.y);
  const isWithin = (outlines: Polygon[], beam: number, range: number) => {
    const point = toWorld({ ...origin, yaw: origin.yaw + beam * increment }, [range, 0]);
    return outlines.some((outline) => contains(outline, point));
  };

  /** For an obstacle nearer than `range_min`, assumes the nearest spot outside the robot's body. */
  const tooClose = (beam: number) => {
    let nearest = SHADOW;
    for (let range = Math.min(rangeMin, FARTHEST_TOO_CLOSE); range > 0; range -= SEARCH_STEP) {
      if (isWithin(masks, beam, range)) return SHADOW;
      if (!isWithin(own, beam, range)) nearest = range;
    }
    return nearest;
  };

  const meaningOf = (beam: number, range: number) => {
    if (range === 0 || range === Infinity) return Infinity;
    if (range === -Infinity) return tooClose(beam);
    if (!(range <= rangeMax) || range < Math.min(rangeMin, LARGEST_CODE)) return Number.NaN;
    // Stryker disable next-line ConditionalExpression,EqualityOperator: a short cut for far returns.
    if (range <= ownReach && isWithin(own, beam, range)) return SHADOW;
    return range < rangeMin ? tooClose(beam) : range;
  };

  const count = Math.max(ranges.length, Math.round(FULL_TURN / Math.abs(increment)));
  const beams = new Float32Array(count);
  for (let i = 0; i !== ranges.length; i++) beams[i] = meaningOf(i, ranges[i] as number);
  return { origin, increment, rangeMin, rangeMax, beams };
}

/**
 * Marks as SHADOW the blind beams that point at a mask, since that part of the robot explains them.
 */
export function markShadows({ origin, increment, beams }: Scan, masks: Polygon[]): void {
  for (const mask of masks) {
    const { middle, half } = spanOf(mask, origin);
    beams.forEach((range, i) => {
      if (range === BLIND && Math.abs(wrapAngle(origin.yaw + i * increment - middle)) < half) {
        beams[i] = SHADOW;
      }
    });
  }
}

/**
 * Returns the bearing of an outline's middle as seen from a pose, and half of its angular width.
 */
function spanOf(outline: Polygon, from: Pose) {
  const bearings = outline.map(([x, y]) => Math.atan2(y - from.y, x - from.x));
  const first = bearings[0] as number;
  const offsets = bearings.map((bearing) => wrapAngle(bearing - first));
  const [least, most] = [Math.min(...offsets), Math.max(...offsets)];
  return { middle: first + (least + most) / 2, half: (most - least) / 2 };
}
