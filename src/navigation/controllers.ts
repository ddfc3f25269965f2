import type { Waypoint } from "../geometry/path.js";
import { clamp, type Point, type Pose, toLocal, wrapAngle } from "../geometry/pose.js";
import { STILL, speedToStopIn, type Velocity } from "../geometry/velocity.js";
import type { Problem } from "../protocol/problem.js";
import type { BaseProfile } from "../protocol/profile.js";
import type { DeadBand } from "../safety/guard.js";

/** Seconds between two commands, at most. */
const PERIOD = 0.05;
/** The share of the base's braking that a controller plans with. */
const GENTLE = 0.8;
/** The final approach, in m/s and rad/s, unless the motors need more. */
const LAST_SPEED = 0.04;
const LAST_TURN_SPEED = 0.12;
/** Radians by which a step may miss its heading. */
export const TURN_TOLERANCE = 0.1;
/** Metres and radians. A drive or a turn that ends further from its target tries again. */
const GOOD_DRIVE = 0.03;
const GOOD_TURN = 0.035;
/** Radians. A drive leaves its heading by no more to get onto its line, since it may end so. */
const DRIVE_SLANT = 0.06;

/** What a controller steers by. */
export interface ControlInput {
  now: number;
  /**
   * Where the base will be once the commands that are on their way have had their effect: in
   * odometry, and in the frame of places and zones.
   */
  odometry: Pose;
  pose: Pose;
  /** The slowest speeds that are expected to turn the motors. */
  slowest: DeadBand;
}

/** A controller may go on moving while it waits, to draw up or to make room. */
export type Steering = { velocity: Velocity; waitingFor?: Problem } | "arrived" | Problem;

export interface Miss {
  /** With its unit. */
  by: string;
  /** It is worth another try, but no failure. */
  isTolerable: boolean;
}

/** A miss by `off`, unless that is within `good`. */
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
  /** Asked at rest after it has arrived. Undefined if it is near enough. */
  missed?(input: ControlInput): Miss | undefined;
}

/** The speed, with the sign of `left`, at which the base can still stop in those metres. */
export function approach(base: BaseProfile, left: number, top: number): number {
  const speed = speedToStopIn(Math.abs(left), 2 * PERIOD, GENTLE * base.acceleration);
  return Math.sign(left) * Math.min(top, Math.max(LAST_SPEED, speed));
}

/** The same for a turn on the spot, of `left` radians. */
export function turnBy(base: BaseProfile, left: number, top = base.maxTurnSpeed): Velocity {
  const speed = speedToStopIn(Math.abs(left), 2 * PERIOD, GENTLE * base.turnAcceleration);
  return { ...STILL, yaw: Math.sign(left) * Math.min(top, Math.max(LAST_TURN_SPEED, speed)) };
}

/** How far a base at its last speed rolls on. Most brake about twice as well as their profile says. */
const coast = (speed: number, braking: number) => speed * (PERIOD / 2 + speed / (4 * braking));

/** Metres before its target at which a drive stops commanding. */
export function driveAim(base: BaseProfile, { slowest }: ControlInput, top: number): number {
  return coast(Math.min(top, Math.max(LAST_SPEED, slowest.speed)), base.acceleration);
}

/** Radians before its target at which a turn does. */
export function turnAim(base: BaseProfile, { slowest }: ControlInput, top = Infinity): number {
  return coast(Math.min(top, Math.max(LAST_TURN_SPEED, slowest.turnSpeed)), base.turnAcceleration);
}

/** The turn that would lead the base onto `line`, driving forwards (1) or backwards (-1). */
export function courseError(line: Pose, pose: Pose, direction: number, slant = Infinity): number {
  const [, aside] = toLocal(line, [pose.x, pose.y]);
  return wrapAngle(line.yaw - direction * clamp(Math.atan(aside / 0.4), -slant, slant) - pose.yaw);
}

/** Drives at `speed`, and corrects a small course error over the next 0.15 m or half second. */
export function holdCourse(speed: number, error: number): Velocity {
  const gain = Math.min(2, Math.abs(speed) / 0.15);
  return { x: speed, y: 0, yaw: Math.abs(error) < 0.003 ? 0 : gain * clamp(error, -0.2, 0.2) };
}

/** Turns `velocity`, which leads straight ahead, so that an omni base slides onto a leg and along it. */
export function slideAlong(from: Waypoint, to: Waypoint, pose: Pose, velocity: Velocity): Velocity {
  const leg = { ...from, yaw: Math.atan2(to.y - from.y, to.x - from.x) };
  const bearing = courseError(leg, pose, 1);
  const { x: speed, yaw } = velocity;
  return { x: speed * Math.cos(bearing), y: speed * Math.sin(bearing), yaw };
}

/** Which of the input's poses a target is given in. */
export type Frame = "odometry" | "pose";

/** Drives along the heading of `end` until it is level with it. */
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
      // It does not answer for having started beside its line.
      const off = Math.hypot(past, Math.max(0, Math.abs(aside) - Math.abs(start?.aside ?? 0)));
      return missOf(off, "m", Math.max(0.05, base.goalTolerance), GOOD_DRIVE);
    },
  };
}

/** Turns by `angle` from the heading `from`, the whole way round if need be. */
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
      // Another try goes the way that is left, which is back if it has turned too far.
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
