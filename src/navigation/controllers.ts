import type { Waypoint } from "../geometry/path.js";
import { clamp, type Point, type Pose, toLocal, wrapAngle } from "../geometry/pose.js";
import { STILL, speedToStopIn, type Velocity } from "../geometry/velocity.js";
import type { Problem } from "../protocol/problem.js";
import type { BaseProfile } from "../protocol/profile.js";
import type { DeadBand } from "../safety/guard.js";

/** Seconds between two commands, at most. */
const PERIOD = 0.05;
/** Controllers plan with this fraction of the base's deceleration, which leaves some in reserve. */
const GENTLE = 0.8;
/** The speeds of the final approach, in m/s and rad/s. A dead band may raise them. */
const LAST_SPEED = 0.04;
const LAST_TURN_SPEED = 0.12;
/** Radians by which a step may miss its heading. */
export const TURN_TOLERANCE = 0.1;
/**
 * Metres and radians. A turn that ends further from its target tries again, and so does a drive that
 * ends short of it. A drive never reverses to undo an overshoot.
 */
const GOOD_DRIVE = 0.03;
const GOOD_TURN = 0.035;
/**
 * The most that a drive turns from its heading to regain its line, in radians. It is small because
 * the drive may end at any moment with that heading.
 */
const DRIVE_SLANT = 0.06;

/** The inputs of a controller. */
export interface ControlInput {
  now: number;
  /**
   * The predicted pose once the commands already sent have taken effect. `odometry` is in the
   * odometry frame, and `pose` is in the frame of places and zones.
   */
  odometry: Pose;
  pose: Pose;
  /** The slowest speeds that are expected to turn the motors. */
  slowest: DeadBand;
}

/** A controller's output. It may move while it waits, to approach a blockage or to make room. */
export type Steering = { velocity: Velocity; waitingFor?: Problem } | "arrived" | Problem;

export interface Miss {
  /** How far off the target it ended, with the unit, such as "0.08 m". */
  by: string;
  /** True if the miss is worth another try, but does not fail the step. */
  isTolerable: boolean;
}

/** Describes an error of `off`, or returns undefined if it is within `good`. */
export function missOf(
  off: number,
  unit: string,
  tolerance: number,
  good = tolerance,
): Miss | undefined {
  return off > good
    ? { by: `${off.toFixed(2)} ${unit}`, isTolerable: off <= tolerance }
    : undefined;
}

/** Proposes velocities for one step. The guard decides what becomes of them. */
export interface Controller {
  steer(input: ControlInput): Steering;
  /**
   * Called once the base has come to rest after arriving. Returns undefined if it is near enough.
   */
  missed?(input: ControlInput): Miss | undefined;
}

/**
 * Returns the speed, up to `top`, from which the base can stop in `left` metres. It has the sign of
 * `left`.
 */
export function approach(base: BaseProfile, left: number, top: number): number {
  const speed = speedToStopIn(Math.abs(left), 2 * PERIOD, GENTLE * base.acceleration);
  return Math.sign(left) * Math.min(top, Math.max(LAST_SPEED, speed));
}

/** Like `approach`, for a turn on the spot with `left` radians to go. */
export function turnBy(base: BaseProfile, left: number, top = base.maxTurnSpeed): Velocity {
  const speed = speedToStopIn(Math.abs(left), 2 * PERIOD, GENTLE * base.turnAcceleration);
  return { ...STILL, yaw: Math.sign(left) * Math.min(top, Math.max(LAST_TURN_SPEED, speed)) };
}

/**
 * How far the base coasts after its last command. Most brake twice as hard as their profile says.
 */
const coast = (speed: number, braking: number) => speed * (PERIOD / 2 + speed / (4 * braking));

/** Metres before its target at which a drive sends zero, so that it coasts onto the target. */
export function driveAim(base: BaseProfile, { slowest }: ControlInput, top: number): number {
  return coast(Math.min(top, Math.max(LAST_SPEED, slowest.speed)), base.acceleration);
}

/** Radians before its target at which a turn sends zero. */
export function turnAim(base: BaseProfile, { slowest }: ControlInput, top = Infinity): number {
  return coast(Math.min(top, Math.max(LAST_TURN_SPEED, slowest.turnSpeed)), base.turnAcceleration);
}

/**
 * The heading change that would steer the base onto `line`, driving forwards (1) or backwards (-1).
 */
export function courseError(line: Pose, pose: Pose, direction: number, slant = Infinity): number {
  const [, aside] = toLocal(line, [pose.x, pose.y]);
  return wrapAngle(line.yaw - direction * clamp(Math.atan(aside / 0.4), -slant, slant) - pose.yaw);
}

/** Drives at `speed`, and corrects a small course error over the next 0.15 m or half second. */
export function holdCourse(speed: number, error: number): Velocity {
  const gain = Math.min(2, Math.abs(speed) / 0.15);
  return { x: speed, y: 0, yaw: Math.abs(error) < 0.003 ? 0 : gain * clamp(error, -0.2, 0.2) };
}

/** Rotates a forward `velocity` so that an omni base slides onto a leg and along it. */
export function slideAlong(from: Waypoint, to: Waypoint, pose: Pose, velocity: Velocity): Velocity {
  const leg = { ...from, yaw: Math.atan2(to.y - from.y, to.x - from.x) };
  const bearing = courseError(leg, pose, 1);
  const { x: speed, yaw } = velocity;
  return { x: speed * Math.cos(bearing), y: speed * Math.sin(bearing), yaw };
}

/** Which of the input's poses a target is given in. */
export type Frame = "odometry" | "pose";

/** A controller that drives along the heading of `end` until it is level with `end`. */
export function drive(base: BaseProfile, frame: Frame, end: Pose, speed: number): Controller {
  const offsetAt = (input: ControlInput) => toLocal(end, [input[frame].x, input[frame].y]);
  let start: { left: number; aside: number } | undefined;
  return {
    steer(input) {
      const [past, aside] = offsetAt(input);
      start ??= { left: -past, aside };
      const direction = Math.sign(start.left);
      const aim = Math.min(driveAim(base, input, speed), Math.abs(start.left) / 2);
      if (-past * direction <= aim) return "arrived";
      const error = courseError(end, input[frame], direction, DRIVE_SLANT);
      return { velocity: holdCourse(approach(base, -past, speed), error) };
    },
    missed(input) {
      const [past, aside] = offsetAt(input);
      // A sideways offset that the base already had at the start does not count as a miss.
      const off = Math.hypot(past, Math.max(0, Math.abs(aside) - Math.abs(start?.aside ?? 0)));
      return missOf(off, "m", Math.max(0.05, base.goalTolerance), GOOD_DRIVE);
    },
  };
}

/** A controller that turns by `angle` from the heading `from`. The angle may exceed half a turn. */
export function turn(
  base: BaseProfile,
  frame: Frame,
  { from, angle }: { from: number; angle: number },
  speed: number,
): Controller {
  let left = angle;
  let yaw = from;
  let way = angle;
  const leftAt = (input: ControlInput) => {
    left -= wrapAngle(input[frame].yaw - yaw);
    yaw = input[frame].yaw;
    return left;
  };
  return {
    steer: (input) =>
      leftAt(input) * Math.sign(way) <= Math.min(turnAim(base, input, speed), Math.abs(way) / 2)
        ? "arrived"
        : { velocity: turnBy(base, left, speed) },
    missed(input) {
      // A retry turns by what is left, which is backwards after an overshoot.
      way = leftAt(input);
      return missOf(Math.abs(left), "rad", TURN_TOLERANCE, GOOD_TURN);
    },
  };
}

/** Rolls the last centimetres to `goal` while `turning` turns it to its final heading. */
export function arrive(
  base: BaseProfile,
  goal: Point,
  speed: number,
  turning: Controller,
): Controller {
  let isRolling = true;
  return {
    steer(input) {
      const [ahead] = toLocal(input.pose, goal);
      isRolling &&= ahead > driveAim(base, input, speed);
      const steering = turning.steer(input);
      if (!isRolling) return steering;
      const yaw = steering !== "arrived" && "velocity" in steering ? steering.velocity.yaw : 0;
      return { velocity: { x: approach(base, ahead, speed), y: 0, yaw } };
    },
  };
}
