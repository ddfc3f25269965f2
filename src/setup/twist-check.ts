import type { Velocity } from "../geometry/velocity.js";
import { type Finding, warned } from "../protocol/finding.js";
import { OdometryTrack } from "../safety/odometry.js";
import type { Replay } from "./replay.js";

/** By how much the two may differ: these m/s or rad/s, plus a share of the measured value. */
const TOLERANCE: Velocity = { x: 0.03, y: 0.03, yaw: 0.05 };
const SHARE = 0.3;
/** The share of readings that must err the same way. Noise alone makes about half of them. */
const MOSTLY = 2 / 3;

/**
 * Warns if odometry's twist mostly disagrees with the velocity that the guard measures from the
 * poses. A bias shows at rest; a twist that is missing or in the wrong frame, only in motion.
 */
export function checkTwist({ base, readings }: Replay): Finding[] {
  const track = new OdometryTrack(base);
  const pairs = readings.flatMap(({ odometry }) => {
    if (!odometry) return [];
    track.take(odometry);
    return { reported: odometry.twist, measured: track.velocity };
  });
  for (const axis of ["x", "y", "yaw"] as const) {
    const errorOf = ({ reported, measured }: (typeof pairs)[number]) =>
      (reported[axis] - measured[axis]) / (TOLERANCE[axis] + SHARE * Math.abs(measured[axis]));
    // Noise errs both ways, so each way is counted apart. What is not a number counts in both.
    const [wrong] = [1, -1]
      .map((sign) => pairs.filter((pair) => !(sign * errorOf(pair) <= 1)))
      .filter(({ length }) => length > MOSTLY * pairs.length);
    const example = wrong?.[wrong.length >> 1];
    if (!example) continue;
    const [field, unit] = axis === "yaw" ? ["angular.z", "rad/s"] : [`linear.${axis}`, "m/s"];
    const [reported, measured] = [example.reported, example.measured].map((v) =>
      v[axis].toFixed(2),
    );
    return [
      warned(
        "odometry's twist",
        `${field} says ${reported} ${unit} while the pose moves at ${measured} ${unit}; the gateway trusts the pose alone`,
        "make the driver report the twist in the base's frame, since Nav2 and others rely on it",
      ),
    ];
  }
  return [];
}
