// Interprets the readings of a sonar or infrared range sensor. Points are in the base's frame.
import { distanceTo, type Point, toLocal, toWorld } from "../../geometry/pose.js";
import type { RangeReading } from "../../protocol/depth.js";
import type { RangeSettings } from "../../protocol/depth-profile.js";
import type { BaseProfile } from "../../protocol/profile.js";
import { ownBodyOf } from "./own-body.js";

/**
 * Metres between the points of an echo's arc. It is also the step of the search for a too-close
 * obstacle.
 */
const SPACING = 0.02;
/** An echo within this many metres of an earlier one is taken to be the same surface. */
const RANGE_NOISE = 0.03;

/**
 * A sensor that has approached by less than this many metres would still detect the same obstacle.
 */
const UNMOVED = 0.002;

export interface Echo {
  points: Point[];
  isDrop: boolean;
  /** False if the points only stand for something that is too close to measure. */
  isMeasured: boolean;
  /** Metres along the ground to the points. */
  distance: number;
  /** Judges a point of an earlier echo by this reading. The point is in the base's frame. */
  verdictOn(earlier: Pick<Echo, "isDrop" | "distance">, point: Point): Verdict;
}

/**
 * What a reading says about a remembered point. `gone` clears it, and `aside` means that it is
 * outside the cone's bearings. `hidden` is within those bearings, but may be too near for the
 * sensor, or below or above its cone.
 */
export type Verdict = "gone" | "hidden" | "aside";

/** Metres along the sensor's axis to the floor, or Infinity if it does not point down. */
function floorRangeOf({ mount }: RangeReading, { frameHeight }: BaseProfile): number {
  return (mount.position[2] + frameHeight) / Math.max(0, -mount.axes[0][2]);
}

/** Why the reading cannot be used, if it cannot. */
export function flawOf(reading: RangeReading, settings: RangeSettings, base: BaseProfile) {
  const { fieldOfView, rangeMin, rangeMax, mount } = reading;
  if (!(fieldOfView >= 0 && fieldOfView <= Math.PI)) return "has an invalid field of view";
  if (!(rangeMin >= 0 && rangeMax >= rangeMin && rangeMax > 0)) return "has invalid range limits";
  if (!(mount.position[2] + base.frameHeight > 0)) {
    return "comes from a frame that is not above the floor: set base.frameHeight";
  }
  if (!settings.drops || floorRangeOf(reading, base) < rangeMax) return undefined;
  return "cannot reach the floor: check its frame in TF, or set its drops to false";
}

export function echoOf(reading: RangeReading, settings: RangeSettings, base: BaseProfile): Echo {
  const { mount, fieldOfView, rangeMin, rangeMax } = reading;
  const { minHeight, maxHeight, maxRange, drops } = settings;
  const [x, y, z] = mount.position;
  const [aheadX, aheadY, slope] = mount.axes[0];
  const origin = { x, y, yaw: Math.atan2(aheadY, aheadX) };
  const level = Math.hypot(aheadX, aheadY);
  const half = fieldOfView / 2;
  const isOwn = ownBodyOf(base);
  const pointAt = (distance: number, bearing: number) =>
    toWorld(origin, [distance * Math.cos(bearing), distance * Math.sin(bearing)]);
  const arcAt = (distance: number) => {
    const gaps = Math.max(1, Math.ceil((half * distance) / SPACING));
    return Array.from({ length: 2 * gaps + 1 }, (_, i) => pointAt(distance, (i / gaps - 1) * half));
  };

  // Drivers say "no echo" with 0, with +Inf, or with their longest range.
  const range = reading.range === 0 || reading.range >= rangeMax ? Infinity : reading.range;
  if (range < rangeMin) {
    // The obstacle is too close to measure, so assume the nearest spot outside the robot's body.
    let distance = SPACING;
    while (distance < rangeMin * level && isOwn(...pointAt(distance, 0))) distance += SPACING;
    const points = arcAt(distance);
    return { points, distance, isDrop: false, isMeasured: false, verdictOn: () => "hidden" };
  }

  const floorRange = floorRangeOf(reading, base);
  const height = z + base.frameHeight + range * slope;
  // An echo at floor height is taken for the floor only if the sensor watches for drops, or its
  // whole cone points down. Otherwise the cone's upper part may have hit a wall.
  const isFloor = (drops || -slope > Math.sin(half)) && Math.abs(height) <= minHeight;
  // The echo may come from anywhere across the cone, so it counts if any part of the cone is
  // between `minHeight` and `maxHeight` at that range.
  const spread = range * Math.sin(half) * level;
  const isInBand = height + spread > minHeight && height - spread <= maxHeight;
  const isDrop = drops && height < -minHeight;
  const isObstacle = !isFloor && !isDrop && isInBand && range <= maxRange;
  const distance = (isDrop ? floorRange : range) * level;
  return {
    points: isDrop || isObstacle ? arcAt(distance).filter((p) => isDrop || !isOwn(...p)) : [],
    distance,
    isDrop,
    isMeasured: true,
    verdictOn(earlier, point) {
      const [along, across] = toLocal(origin, point);
      const bearing = Math.atan2(Math.abs(across) - SPACING, along + SPACING);
      if (bearing > half) return "aside";
      const now = distanceTo(origin, point);
      if (earlier.isDrop) {
        return isFloor && Math.abs(now - floorRange * level) < RANGE_NOISE ? "gone" : "hidden";
      }
      const isReplaced = isObstacle && Math.abs(now - distance) < RANGE_NOISE;
      const isPassed = now > earlier.distance - UNMOVED && now < Math.min(distance, rangeMax);
      return isReplaced || isPassed ? "gone" : "hidden";
    },
  };
}
