// How an outline moves. The guard and the path search share it, so they agree on what fits.
import { distanceBetween, type Polygon, type Pose, type Twist, wrapAngle } from "./geometry.js";

/** Metres. A sweep advances by at least this, so it can miss a dip of half as much. */
const FINEST_STEP = 0.005;
const ROUNDING = 1e-9;

/** The radius of the circle that the footprint sweeps when it turns on the spot. */
export function reachOf(footprint: Polygon): number {
  return Math.max(...footprint.map(([x, y]) => Math.hypot(x, y)));
}

/** No point within `reach` of the centre moves faster than this, in m/s. */
export function edgeSpeed({ linear, angular }: Twist, reach: number): number {
  return Math.abs(linear) + Math.abs(angular) * reach;
}

/** Likewise, no such point is further from where it was. */
export function edgeDistance(from: Pose, to: Pose, reach: number): number {
  return distanceBetween(from, to) + Math.abs(wrapAngle(to.yaw - from.yaw)) * reach;
}

export function scaled({ linear, angular }: Twist, factor: number): Twist {
  return { linear: linear * factor, angular: angular * factor };
}

/** The thresholds are above the noise of wheel odometry, and below the slowest step allowed. */
export function isStill({ linear, angular }: Twist): boolean {
  return Math.abs(linear) < 0.005 && Math.abs(angular) < 0.01;
}

/** The speed from which a base stops within `room`, if it brakes only after `delay` seconds. */
export function speedToStopIn(room: number, delay: number, deceleration: number): number {
  return deceleration * (Math.sqrt(delay ** 2 + (2 * room) / deceleration) - delay);
}

/**
 * The last time at which `slackAt` is not yet negative, or Infinity if it lasts until `horizon`.
 * The slack changes by at most `speed` a second, so the sweep can skip ahead by what is left of it.
 */
export function timeUntilContact(
  slackAt: (seconds: number) => number,
  speed: number,
  horizon: number,
  slackNow = slackAt(0),
): number {
  let slack = slackNow;
  for (let time = 0; time + Math.max(slack, 0) / speed < horizon; ) {
    const next = time + Math.max(slack, FINEST_STEP) / speed;
    slack = slackAt(next);
    if (slack < -ROUNDING) return time;
    time = next;
  }
  return Number.POSITIVE_INFINITY;
}
