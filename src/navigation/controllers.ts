import { clamp, type Pose, toLocal, wrapAngle } from "../geometry/pose.js";
import { STILL, speedToStopIn, type Twist } from "../geometry/velocity.js";
import type { Problem } from "../protocol/problem.js";
import type { BaseProfile } from "../protocol/profile.js";

/** Seconds between two commands, at most. */
const PERIOD = 0.05;
/** The share of the base's braking that a controller plans with. */
const GENTLE = 0.7;
/** The final approach, in m/s and rad/s. Some bases round a command down to steps of 0.01. */
const LAST_SPEED = 0.02;
const LAST_TURN_SPEED = 0.05;
/** Metres and radians: where it stops commanding, and how far off it may come to rest. */
const DRIVE_AIM = 0.002;
const TURN_AIM = 0.003;
export const TURN_TOLERANCE = 0.1;
/** An answer from outside that is older than this counts as zero. */
const SUGGESTION_LIFE_MS = 500;

export interface Moment {
  now: number;
  /** In odometry, and in the frame of places and zones. */
  odometry: Pose;
  pose: Pose;
}

/** Proposes velocities for one step. The guard decides what becomes of them. */
export interface Controller {
  steer(moment: Moment): Twist | "arrived" | Problem;
  /** Asked at rest after it has arrived: by how much it missed, if that is too much. */
  missed?(moment: Moment): string | undefined;
}

/** Seconds. Counted only once, the latency lets commands that are under way carry it past its aim. */
const lagOf = (base: BaseProfile) => 2 * base.brakeLatency + PERIOD;

/** The speed, with the sign of `left`, at which the base can still stop in those metres. */
export function approach(base: BaseProfile, left: number, top: number): number {
  const speed = speedToStopIn(Math.abs(left), lagOf(base), GENTLE * base.acceleration);
  return Math.sign(left) * Math.min(top, Math.max(LAST_SPEED, speed));
}

/** Likewise for a turn on the spot. */
export function turnBy(base: BaseProfile, left: number, top = base.maxTurnSpeed): Twist {
  const braking = GENTLE * base.turnAcceleration;
  const speed = speedToStopIn(Math.abs(left), lagOf(base), braking);
  return { linear: 0, angular: Math.sign(left) * Math.min(top, Math.max(LAST_TURN_SPEED, speed)) };
}

/** The turn that would lead the base onto `line`, driving forwards (1) or backwards (-1). */
export function courseError(line: Pose, pose: Pose, direction: number): number {
  const [, aside] = toLocal(line, [pose.x, pose.y]);
  return wrapAngle(line.yaw - direction * Math.atan(aside / 0.4) - pose.yaw);
}

/** Drives at `linear`, and corrects a small course error over the next 0.15 m or half second. */
export function holdCourse(linear: number, error: number): Twist {
  const gain = Math.min(2, Math.abs(linear) / 0.15);
  return { linear, angular: Math.abs(error) < 0.003 ? 0 : gain * clamp(error, -0.2, 0.2) };
}

export function drive(base: BaseProfile, from: Pose, distance: number, speed: number): Controller {
  const direction = Math.sign(distance);
  const leftAt = ({ x, y }: Pose) => distance - toLocal(from, [x, y])[0];
  return {
    steer({ odometry }) {
      const left = leftAt(odometry);
      if (left * direction <= Math.min(DRIVE_AIM, Math.abs(distance) / 2)) return "arrived";
      return holdCourse(approach(base, left, speed), courseError(from, odometry, direction));
    },
    missed({ odometry }) {
      const off = Math.hypot(leftAt(odometry), toLocal(from, [odometry.x, odometry.y])[1]);
      return off > Math.max(0.05, base.goalTolerance) ? `${off.toFixed(2)} m` : undefined;
    },
  };
}

export function turn(base: BaseProfile, from: Pose, angle: number, speed: number): Controller {
  let left = angle;
  let { yaw } = from;
  const leftAt = (pose: Pose) => {
    left -= wrapAngle(pose.yaw - yaw);
    yaw = pose.yaw;
    return left;
  };
  return {
    steer: ({ odometry }) =>
      leftAt(odometry) * Math.sign(angle) <= Math.min(TURN_AIM, Math.abs(angle) / 2)
        ? "arrived"
        : turnBy(base, left, speed),
    missed: ({ odometry }) =>
      Math.abs(leftAt(odometry)) > TURN_TOLERANCE ? `${Math.abs(left).toFixed(2)} rad` : undefined,
  };
}

/** Passes on the velocities of an outside navigator. */
export class Relay implements Controller {
  latest = { twist: STILL, at: -Infinity };

  steer({ now }: Moment): Twist {
    return now - this.latest.at <= SUGGESTION_LIFE_MS ? this.latest.twist : STILL;
  }
}
