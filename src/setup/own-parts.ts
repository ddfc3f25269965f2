import { boxAround } from "../geometry/box.js";
import { contains, type Polygon, signedDistance } from "../geometry/polygon.js";
import { type Point, toWorld, wrapAngle } from "../geometry/pose.js";
import type { BaseProfile } from "../protocol/profile.js";
import type { ScanReading } from "../protocol/sensors.js";
import { flawOf, readBeams } from "../safety/lidar/reading.js";
import { isReturn, type Scan } from "../safety/lidar/scan.js";
import { medianOf } from "./timing.js";

/** Fewer scans do not show that a return is steady. */
const LEAST_SCANS = 5;
/** Metres. A return this near to a beam's median is the same surface, seen through noise. */
const NOISE = 0.04;
/** The share of scans in which a post must be where it usually is. Cheap lidars lose some beams. */
const STEADY = 0.8;
/** Metres. A 40 mm profile is this wide across its corners, and a person's shin is wider. */
const WIDEST_POST = 0.06;
/** A post of the robot may stand up to this many metres outside the footprint. */
const AT_THE_EDGE = 0.02;
/**
 * The beams on both sides of a post must reach this many metres further, or it is part of a wall.
 */
const STANDS_OUT = 0.1;
const PADDING = 0.01;

/** One bearing of a lidar, through all of its scans. */
interface Beam {
  bearing: number;
  /** Infinity where a scan had no return there. */
  ranges: number[];
  median: number;
}

/**
 * Proposes `base.masks` for the robot's own posts: thin, isolated returns in or right beside the
 * footprint that persist from scan to scan. A mask blinds the guard, so doubtful ones are left out.
 */
export function findPosts(readings: ScanReading[], base: BaseProfile): Polygon[] {
  // Without a footprint or masks, `readBeams` keeps the returns from the robot's own body.
  const bare = { ...base, footprint: [], masks: [] };
  const scans = readings.filter((reading) => !flawOf(reading)).map((r) => readBeams(r, bare));
  if (scans.length < LEAST_SCANS) return [];
  const { origin, increment } = scans[0] as Scan;
  const pointOf = (bearing: number, range: number) =>
    toWorld({ ...origin, yaw: bearing }, [range, 0]);
  const isOnRobot = ({ bearing, median }: Beam) =>
    signedDistance(base.footprint, ...pointOf(bearing, median)) <= AT_THE_EDGE;
  const isThin = (thing: Beam[]) =>
    thing.every(({ median }) => thing.length * Math.abs(increment) * median <= WIDEST_POST);
  const steadyReturns = ({ bearing, ranges, median }: Beam) =>
    ranges.filter((range) => Math.abs(range - median) <= NOISE).map((r) => pointOf(bearing, r));

  return thingsThatStandAlone(beamsOf(scans))
    .filter((thing) => isThin(thing) && thing.every(isOnRobot))
    .map((thing) => thing.map(steadyReturns))
    .filter((returns) => returns.some(({ length }) => length >= STEADY * scans.length))
    .map((returns) => rectangleAround(returns.flat()))
    .filter((mask) => !contains(mask, [origin.x, origin.y]));
}

/**
 * Groups the scans' ranges by bearing, not by index, because some drivers' angles vary between
 * scans.
 */
function beamsOf(scans: Scan[]): Beam[] {
  const { origin, increment, beams } = scans[0] as Scan;
  return Array.from(beams, (_, index) => {
    const bearing = origin.yaw + index * increment;
    const ranges = scans.map((scan) => {
      const nearest = Math.round(wrapAngle(bearing - scan.origin.yaw) / scan.increment);
      const range = scan.beams.at(nearest) as number;
      // Something that is too close to measure has no known place.
      return isReturn(range) && range > scan.rangeMin ? range : Infinity;
    });
    return { bearing, ranges, median: medianOf(ranges) as number };
  });
}

/** Runs of beams that end on one surface, while the beams on both sides return from well behind. */
function thingsThatStandAlone(beams: Beam[]): Beam[][] {
  const beamAt = (index: number) => beams.at(index % beams.length) as Beam;
  const stepAt = (index: number) => beamAt(index).median - beamAt(index - 1).median;
  // Beside a beam with no return, a surface may go on unseen, so the step must be finite.
  const isClear = (step: number) => step > STANDS_OUT && step < Infinity;
  return beams.flatMap((_, first) => {
    if (!isClear(-stepAt(first))) return [];
    let end = first + 1;
    while (Math.abs(stepAt(end)) <= STANDS_OUT) end++;
    if (!isClear(stepAt(end))) return [];
    return [Array.from({ length: end - first }, (_, index) => beamAt(first + index))];
  });
}

/** Rounded outwards, to the centimetre. */
function rectangleAround(points: Point[]): Polygon {
  const box = boxAround(points, PADDING);
  const down = (metres: number) => Math.floor(metres * 100) / 100;
  const up = (metres: number) => Math.ceil(metres * 100) / 100;
  const [left, right, bottom, top] = [down(box.left), up(box.right), down(box.bottom), up(box.top)];
  return [
    [right, top],
    [left, top],
    [left, bottom],
    [right, bottom],
  ];
}
