import { distanceBetween, isApart, ORIGIN, type Pose } from "../geometry/pose.js";
import {
  advance,
  isZero,
  STILL,
  speedOf,
  type Velocity,
  velocityBetween,
} from "../geometry/velocity.js";
import type { BaseProfile } from "../protocol/profile.js";
import type { Odometry } from "../protocol/sensors.js";
import { longestStop } from "./stopping.js";

/**
 * A pose change of this many metres or radians, which motion cannot explain, counts as a jump. A
 * localizer's ordinary corrections are smaller.
 */
export const JUMP = 0.3;
/** Readings are kept for this long, to find the pose at which a late scan was taken. */
const HISTORY_MS = 2500;
/** The history keeps about one reading in this time, however fast the driver publishes. */
const SPACING_MS = 10;
/** The velocity is measured over at least this long, so that jitter in the stamps matters little. */
const VELOCITY_MS = 75;
/** How far a reported twist may differ from the velocity that the poses show, in m/s or rad/s. */
const TWIST_ERROR = 0.02;
/**
 * The base is at rest if its pose was steady over either window. The short window detects rest
 * quickly, and the long one tolerates 5 mm of jitter.
 */
const REST_MS = [150, 1000];
/** m/s and rad/s. Below these the base is at rest; the slowest step that is allowed is faster. */
const REST_SPEED = 0.005;
const REST_TURN_SPEED = 0.008;

const NEVER: Odometry = { at: -Infinity, pose: ORIGIN, twist: STILL };

/**
 * Tracks the base's pose in the odometry frame, and its velocity. A driver's twist may be missing,
 * biased, noisy or in the wrong frame, so it is used only while it agrees with the poses.
 */
export class OdometryTrack {
  latest = NEVER;
  /** Exactly zero while the base is at rest. */
  velocity: Velocity = STILL;
  /** The odometer, in metres. */
  travelled = 0;
  /** The pose up to which `travelled` has been counted. */
  private countedAt = ORIGIN;
  private history: Odometry[] = [];
  private isInvalid = false;

  constructor(private readonly base: BaseProfile) {}

  /** Returns whether the pose jumped. */
  take(reading: Odometry): boolean {
    const { at, pose } = reading;
    const previous = this.latest;
    this.isInvalid = !Number.isFinite(Math.hypot(at, pose.x, pose.y, pose.yaw));
    if (this.isInvalid || at <= previous.at) return false;
    const jumped = previous !== NEVER && this.isJump(previous, reading);
    if (jumped) this.history = [];
    this.latest = reading;
    this.remember(reading);
    this.measureVelocity();
    if (jumped || previous === NEVER) this.countedAt = pose;
    // Distance counts only while the base moves. Otherwise pose jitter would use up a trip's
    // approved length while the robot waits.
    if (!isZero(this.velocity)) {
      this.travelled += distanceBetween(this.countedAt, pose);
      this.countedAt = pose;
    }
    return jumped;
  }

  /** Interpolates the pose at `time`, or extrapolates it a little past the latest reading. */
  poseAt(time: number): Pose {
    const { history, base } = this;
    const index = history.findLastIndex(({ at }) => at <= time);
    const before = history[index];
    const after = history[index + 1];
    if (!before) return (after ?? NEVER).pose;
    const seconds = (time - before.at) / 1000;
    return after
      ? advance(before.pose, velocityFrom(before, after), seconds)
      : advance(before.pose, this.velocity, Math.min(seconds, base.odometryTimeout));
  }

  /** Whether odometry is recent enough for `poseAt(time)` to be trusted. */
  canPlace(time: number): boolean {
    return !(time - this.latest.at > this.base.odometryTimeout * 1000);
  }

  isAtRest(now: number): boolean {
    return !this.trouble(now) && isZero(this.velocity);
  }

  /** The fault of odometry, worded to follow "odometry" in a sentence. */
  trouble(now: number): string | undefined {
    const { odometryTimeout } = this.base;
    if (this.isInvalid) return "holds a value that is not a number";
    if (this.latest === NEVER) return "has not arrived";
    const isStale = Math.abs(now - this.latest.at) > odometryTimeout * 1000;
    return isStale ? `has been silent for over ${odometryTimeout} s` : undefined;
  }

  private isJump(from: Odometry, to: Odometry): boolean {
    const { base } = this;
    // The base is stopped when odometry times out, so a longer gap cannot explain more motion.
    const seconds = Math.min((to.at - from.at) / 1000, base.odometryTimeout + longestStop(base));
    // A base that is driven by hand may be faster than the profile allows.
    const speed = Math.max(base.maxSpeed, speedOf(this.velocity));
    const turnSpeed = Math.max(base.maxTurnSpeed, Math.abs(this.velocity.yaw));
    return isApart(from.pose, to.pose, JUMP + seconds * speed, JUMP + seconds * turnSpeed);
  }

  private remember(reading: Odometry): void {
    const { history } = this;
    const [last, beforeLast] = [history.at(-1) ?? NEVER, history.at(-2) ?? NEVER];
    if (last.at - beforeLast.at < SPACING_MS) history.pop();
    history.push(reading);
    while (reading.at - (history[1] ?? reading).at >= HISTORY_MS) history.shift();
  }

  /** Keeps the previous velocity until the history is long enough, as just after a jump. */
  private measureVelocity(): void {
    const { history, latest } = this;
    const earlier = history.findLast(({ at }) => latest.at - at >= VELOCITY_MS);
    if (!earlier) return;
    const isAtRest = REST_MS.some((span) => this.hasRestedFor(span));
    this.velocity = isAtRest ? STILL : this.velocitySince(earlier);
  }

  /**
   * The poses give the mean velocity since `earlier`, which lags. The reported twist is more
   * recent, so it is used instead when it agrees with that mean.
   */
  private velocitySince(earlier: Odometry): Velocity {
    const { latest, base } = this;
    const mean = velocityFrom(earlier, latest);
    const seconds = (latest.at - earlier.at) / 1000;
    const fits = (axis: keyof Velocity, acceleration: number) =>
      Math.abs((earlier.twist[axis] + latest.twist[axis]) / 2 - mean[axis]) < TWIST_ERROR &&
      Math.abs(latest.twist[axis] - mean[axis]) < acceleration * seconds;
    const isBorneOut =
      fits("x", base.acceleration) &&
      fits("y", base.acceleration) &&
      fits("yaw", base.turnAcceleration);
    return isBorneOut && !isZero(latest.twist) ? latest.twist : mean;
  }

  /**
   * False until the history covers the whole span. Otherwise a slow drive could pass for jitter.
   */
  private hasRestedFor(span: number): boolean {
    const { history, latest } = this;
    const first = history.findLastIndex(({ at }) => latest.at - at >= span);
    const [metres, radians] = [(REST_SPEED * span) / 1000, (REST_TURN_SPEED * span) / 1000];
    const isNear = ({ pose }: Odometry) => !isApart(pose, latest.pose, metres, radians);
    return first !== -1 && history.slice(first).every(isNear);
  }
}

const velocityFrom = (from: Odometry, to: Odometry) =>
  velocityBetween(from.pose, to.pose, (to.at - from.at) / 1000);
