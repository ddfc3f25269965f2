import { type Pose, toLocal, wrapAngle } from "../geometry/pose.js";
import { advance, STILL, type Velocity } from "../geometry/velocity.js";
import type { BaseProfile } from "../protocol/profile.js";
import type { DeadBand } from "../safety/guard.js";

/**
 * A speed counts as too slow if it moves nothing for this many seconds beyond the base's latency.
 */
const TRIAL = 0.35;
/**
 * An axis has moved if odometry shows this fraction of the command, or NOTICEABLE metres or
 * radians.
 */
const ENOUGH = 0.1;
const NOTICEABLE = 0.003;
/** The dead band is taken to reach this factor above the speed that moved nothing. */
const NEARLY = 1.05;
/** A speed that was too slow is raised by this factor. */
const RAISE = 1.45;
/**
 * A base that does not move above this fraction of its top speed is stuck, not in its dead band.
 */
const WIDEST_BAND = 0.6;
/** The learnt dead band shrinks by this factor after each step, so that an overestimate fades. */
const KEPT = 0.95;

/** Learns the dead band of one axis: the speeds at which its motors do not turn. */
class Axis {
  /** The greatest speed that has been seen to move nothing. */
  tooSlow = 0;
  private trial = { seconds: 0, commanded: 0, moved: 0, least: Infinity };
  /**
   * Metres or radians that were requested at too low a speed, and are yet to be sent as a pulse.
   */
  private owed = 0;

  constructor(
    private readonly top: number,
    private readonly trialSeconds: number,
  ) {}

  get slowest(): number {
    return this.tooSlow * RAISE;
  }

  /** `speed` was commanded for the last `seconds`, in which the axis moved by `moved`. */
  observe(speed: number, seconds: number, moved: number): void {
    const { trial } = this;
    trial.seconds += seconds;
    trial.commanded += Math.abs(speed) * seconds;
    trial.moved += Math.abs(moved);
    trial.least = Math.min(trial.least, Math.abs(speed));
    if (speed !== 0 && trial.seconds < this.trialSeconds) return;
    const hasMoved = trial.moved >= Math.min(ENOUGH * trial.commanded, NOTICEABLE);
    if (!hasMoved && trial.least < WIDEST_BAND * this.top) {
      this.tooSlow = Math.max(this.tooSlow, NEARLY * trial.least);
    }
    this.trial = { seconds: 0, commanded: 0, moved: 0, least: Infinity };
  }

  raised(speed: number): number {
    return Math.sign(speed) * Math.max(Math.abs(speed), this.slowest);
  }

  /** A speed that is too slow goes out as pulses of the slowest one, with the same mean. */
  pulsed(speed: number, seconds: number): number {
    const { slowest } = this;
    if (speed === 0 || Math.abs(speed) >= slowest) {
      this.owed = 0;
      return speed;
    }
    this.owed += speed * seconds;
    const isDue = this.owed * Math.sign(speed) > (slowest * seconds) / 2;
    const pulse = isDue ? Math.sign(speed) * slowest : 0;
    this.owed -= pulse * seconds;
    return pulse;
  }
}

/**
 * Models the base's latency and its dead band, the low speeds at which the motors do not turn. The
 * dead band is learnt while driving, so it needs no setting, and it carries over between steps.
 */
export class MotorModel {
  private readonly ahead: Axis;
  private readonly aside: Axis;
  private readonly turning: Axis;
  /** The commands sent within the last `brakeLatency`, oldest first. */
  private sent: { at: number; velocity: Velocity; odometry: Pose }[] = [];

  constructor(private readonly base: BaseProfile) {
    this.ahead = new Axis(base.maxSpeed, base.brakeLatency + TRIAL);
    this.aside = new Axis(base.maxSidewaysSpeed ?? base.maxSpeed, base.brakeLatency + TRIAL);
    this.turning = new Axis(base.maxTurnSpeed, base.brakeLatency + TRIAL);
  }

  get deadBand(): DeadBand {
    return { speed: this.ahead.tooSlow, turnSpeed: this.turning.tooSlow };
  }

  get slowest(): DeadBand {
    return { speed: this.ahead.slowest, turnSpeed: this.turning.slowest };
  }

  /**
   * A failed step resets the dead band, since a held wheel or disabled motors would have misled it.
   */
  stepEnded(hasSucceeded: boolean): void {
    for (const axis of [this.ahead, this.aside, this.turning])
      axis.tooSlow *= hasSucceeded ? KEPT : 0;
  }

  /** Call it with every command that goes out, and the latest pose that odometry has given. */
  record(velocity: Velocity, now: number, odometry: Pose): void {
    const { sent } = this;
    const last = sent.at(-1);
    if (last) {
      const seconds = (now - last.at) / 1000;
      const [ahead, aside] = toLocal(last.odometry, [odometry.x, odometry.y]);
      this.ahead.observe(last.velocity.x, seconds, ahead);
      this.aside.observe(last.velocity.y, seconds, aside);
      this.turning.observe(last.velocity.yaw, seconds, wrapAngle(odometry.yaw - last.odometry.yaw));
    }
    sent.push({ at: now, velocity, odometry });
    while ((sent[1]?.at ?? now) < now - this.base.brakeLatency * 1000) sent.shift();
  }

  /** Where a base at `pose` will be once the commands that are on their way have taken effect. */
  predict(pose: Pose, now: number): Pose {
    const { sent } = this;
    const since = now - this.base.brakeLatency * 1000;
    return sent.reduce((predicted, { at, velocity }, i) => {
      const milliseconds = (sent[i + 1]?.at ?? now) - Math.max(at, since);
      return milliseconds > 0 ? advance(predicted, velocity, milliseconds / 1000) : predicted;
    }, pose);
  }

  /** The nearest velocity that the motors can do. It still has to pass the guard. */
  feasible({ x, y, yaw }: Velocity, now: number): Velocity {
    const { ahead, aside, turning } = this;
    if (x === 0 && y === 0) return { ...STILL, yaw: turning.raised(yaw) };
    const seconds = (now - (this.sent.at(-1)?.at ?? now)) / 1000;
    // The faster axis is raised out of its dead band, and the others are scaled to keep the
    // direction.
    if (Math.abs(y) > Math.abs(x)) {
      const speed = aside.raised(y);
      const share = (axis: Axis, other: number) => axis.pulsed((other * speed) / y, seconds);
      return { x: share(ahead, x), y: speed, yaw: share(turning, yaw) };
    }
    // A car's turn rate depends on its speed, so it must roll fast enough for its slowest turn.
    const toTurn = yaw === 0 ? 0 : turning.slowest * (this.base.turningRadius ?? 0);
    const speed = Math.sign(x) * Math.max(Math.abs(ahead.raised(x)), toTurn);
    const share = (axis: Axis, other: number) => axis.pulsed((other * speed) / x, seconds);
    return { x: speed, y: y && share(aside, y), yaw: share(turning, yaw) };
  }
}
