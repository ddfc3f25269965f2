import { distanceBetween, type Pose, wrapAngle } from "./pose.js";

export interface Twist {
  linear: number;
  angular: number;
}

export const STILL: Twist = { linear: 0, angular: 0 };

/** Where a differential drive is after holding `twist` for `seconds`. */
export function advance(pose: Pose, twist: Twist, seconds: number): Pose {
  const half = (twist.angular * seconds) / 2;
  const chord = twist.linear * seconds * (half === 0 ? 1 : Math.sin(half) / half);
  return {
    x: pose.x + chord * Math.cos(pose.yaw + half),
    y: pose.y + chord * Math.sin(pose.yaw + half),
    yaw: wrapAngle(pose.yaw + 2 * half),
  };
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
