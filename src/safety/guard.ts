import { reachOf } from "../geometry/polygon.js";
import type { Point, Pose } from "../geometry/pose.js";
import { edgeSpeed, isZero, STILL, scaled, speedOf, type Velocity } from "../geometry/velocity.js";
import type { Problem } from "../protocol/problem.js";
import type { BaseProfile } from "../protocol/profile.js";
import { Barriers } from "./barriers.js";
import type { Fence } from "./geofence.js";
import { allows, type Hazard, isDanger } from "./hazards.js";
import { drivable, swerves, turnProblem, unsteered } from "./kinematics.js";
import { limited, SLOW, type SpeedLimits, shareNearThings, slowingDistance } from "./limits.js";
import { Obstacles } from "./obstacles.js";
import { OffArcCheck } from "./off-arc.js";
import { reactionTime, shareThatStops, stoppingTime } from "./stopping.js";
import { UnseenSpace } from "./unseen-space.js";

/**
 * Extra seconds of look-ahead, on top of the brake latency, so that slowing begins before the
 * stopping distance is used up. Without them, a base that lags its commands would overshoot the
 * allowed speed and be braked in jerks.
 */
const EASING = 0.15;
/** In m/s. Few motors turn at a lower speed, so the guard commands zero instead. */
const CRAWL = 0.015;
/** In m/s. A lower speed counts as zero, because the arithmetic would underflow to NaN. */
const NEGLIGIBLE = 1e-9;
/** A velocity is repeatedly multiplied by this factor until every worst case of braking is safe. */
const BACK_OFF = 0.8;
/** The motors are assumed to turn at this multiple of their measured dead band. */
const ABOVE_BAND = 1.5;

export const UNSEEN: Problem = { code: "blocked", reason: "the way is not known to be free" };
const NOT_A_VELOCITY: Problem = { code: "invalid_args", reason: "the velocity is not a number" };

/** What the sensors say at one moment. Points are in the base's frame. */
export interface Sensed {
  /** Why the base may not move at all: a stale or invalid sensor, or a hardware stop. */
  fault: Problem | null;
  hazards: Hazard[];
  measured: Velocity;
  /** Seconds since the oldest of the sensors' latest readings. */
  sensorAge: number;
  /** The highest speed that the sensors allow, in m/s. It is low while a lidar has no returns. */
  sensorSpeedLimit: number;
  obstaclesWithin(radius: number): Point[];
  /** The obstacle points that belong to something moving, such as a person. */
  moving: Point[];
  isKnownFree(point: Point): boolean;
  /** The base's pose in the frame of the zones. */
  pose: Pose;
}

/** The speeds, in m/s and rad/s, at or below which the motors have been seen not to turn. */
export interface DeadBand {
  speed: number;
  turnSpeed: number;
}

/** The guard's inputs: the sensor data, and the limits of the running step. */
export interface GuardInput extends Sensed {
  fences: Fence[];
  limits: SpeedLimits;
  /** Metres that the step may still move into unseen space. */
  creepLeft: number;
  /** A person is jogging the base. */
  byHand: boolean;
  deadBand: DeadBand;
}

type Around = Pick<GuardInput, "obstaclesWithin" | "fences" | "pose">;

export interface GuardDecision {
  velocity: Velocity;
  /** Why the guard commands zero although motion was requested. Null if it does not. */
  held: Problem | null;
  /** True if the base is entering unseen space, which uses up the step's `creepLeft`. */
  creeping: boolean;
}

const hold = (held: Problem | null): GuardDecision => ({ velocity: STILL, held, creeping: false });

/**
 * The collision guard, through which every velocity command passes. It first drops the components
 * that this kind of base cannot drive. It then returns the command unchanged, slowed along the same
 * arc, or as zero. It never steers.
 */
export class Guard {
  private readonly reach: number;
  private readonly unseen: UnseenSpace;
  private readonly offArc: OffArcCheck;

  constructor(private readonly base: BaseProfile) {
    this.reach = reachOf(base.footprint);
    this.unseen = new UnseenSpace(base.footprint);
    this.offArc = new OffArcCheck(base, this.unseen);
  }

  check(asked: Velocity, input: GuardInput): GuardDecision {
    const { base, reach } = this;
    const { fault, hazards, measured, limits } = input;
    const wanted = drivable(base, asked);
    const wantedSpeed = edgeSpeed(wanted, reach);
    if (!Number.isFinite(wantedSpeed + asked.yaw)) return hold(NOT_A_VELOCITY);
    if (wantedSpeed < NEGLIGIBLE) return hold((asked.yaw !== 0 && turnProblem(base)) || null);
    if (fault) return hold(fault);
    const forbidding = hazards.find((hazard) => !allows(hazard, wanted, input.byHand));
    if (forbidding) return hold(forbidding.problem);

    const speed = Math.min(limits.speed ?? Infinity, input.sensorSpeedLimit);
    const allowed = limited(base, wanted, { ...limits, speed });
    const reaction = reactionTime(base, input.sensorAge);
    const eased = reaction + base.brakeLatency + EASING;
    const motions = [allowed, measured, ...unsteered(base, measured, allowed)];
    const radius = Math.max(...motions.map((motion) => this.lookAhead(motion, eased)));
    const barriers = this.barriersWithin(radius, input);
    const overrun = !isZero(measured) && this.overrun(measured, input, barriers, reaction);
    if (overrun) return hold(overrun);

    const steered = scaled(allowed, this.shareUntilSteered(allowed, input, barriers, reaction));
    const decision = this.slowedToStop(steered, input, barriers, eased);
    for (const swerve of swerves(base, measured, decision.velocity)) {
      const needed = this.lookAhead(swerve, reaction);
      // Stryker disable next-line ConditionalExpression,EqualityOperator: it only spares a second look.
      const around = needed > radius ? this.barriersWithin(needed, input) : barriers;
      const problem = this.overrun(swerve, input, around, reaction);
      if (problem) return hold(problem);
    }
    return decision;
  }

  /**
   * Whether holding `velocity` for `seconds` keeps the margin plus `spare` metres from every
   * barrier.
   */
  isCollisionFree(velocity: Velocity, seconds: number, spare: number, input: Around): boolean {
    const margin = this.base.margin + spare;
    const barriers = this.barriersWithin(this.reach + margin + speedOf(velocity) * seconds, input);
    return barriers.first(velocity, seconds, margin).time === Infinity;
  }

  /** Whether the whole area that `velocity` sweeps in `seconds` is known to be free. */
  canSee(velocity: Velocity, seconds: number, isKnownFree: Sensed["isKnownFree"]): boolean {
    return this.unseen.timeToEnter(isKnownFree, velocity, seconds) === Infinity;
  }

  /** The radius around the base's centre outside which no obstacle can stop or slow `velocity`. */
  private lookAhead(velocity: Velocity, reaction: number): number {
    const { base, reach } = this;
    const stopping = speedOf(velocity) * stoppingTime(base, velocity, reaction);
    return reach + stopping + slowingDistance(base, edgeSpeed(velocity, reach));
  }

  private barriersWithin(radius: number, input: Around): Barriers {
    const { footprint } = this.base;
    const obstacles = new Obstacles(footprint, input.obstaclesWithin(radius));
    return new Barriers(footprint, obstacles, input.fences, input.pose);
  }

  /**
   * Returns the barrier or unseen space that is already inside the stopping distance of `motion`,
   * which is the base's measured or transient velocity. The guard then commands zero at once.
   */
  private overrun(
    motion: Velocity,
    { isKnownFree, creepLeft }: GuardInput,
    barriers: Barriers,
    reaction: number,
  ): Problem | undefined {
    const { base, unseen, offArc } = this;
    const horizon = stoppingTime(base, motion, reaction);
    const barrier = barriers.first(motion, horizon, base.margin);
    if (barrier.time < Infinity) return barrier.problem;
    const veer = offArc.barrier(motion, reaction, barriers);
    if (veer || creepLeft > 0) return veer;
    // No base drives a perfect line, so its rear may swing into unseen space by up to the margin.
    const blindAt = unseen.timeToEnter(isKnownFree, motion, horizon, base.margin);
    const isBlind = blindAt < Infinity || offArc.entersUnseen(motion, reaction, isKnownFree);
    return isBlind ? UNSEEN : undefined;
  }

  /**
   * Returns the fraction of `allowed` at which a car could still stop on the arc that its wheels
   * are set for now. Its steering takes time to reach the commanded angle.
   */
  private shareUntilSteered(
    allowed: Velocity,
    { measured, deadBand, isKnownFree }: GuardInput,
    barriers: Barriers,
    reaction: number,
  ): number {
    const { base, unseen } = this;
    const shares = unsteered(base, measured, allowed).map((arc) => {
      const horizon = stoppingTime(base, arc, reaction);
      const { time } = barriers.first(arc, horizon, base.margin);
      const blindAt = unseen.timeToEnter(isKnownFree, arc, horizon, base.margin);
      return shareThatStops(base, arc, reaction, Math.min(time, blindAt));
    });
    // Odometry shows the steering angle only while the car rolls, so a low speed is always allowed.
    // So is the current speed, which the overrun check has already passed.
    const least = Math.max(SLOW, ABOVE_BAND * deadBand.speed, measured.x * Math.sign(allowed.x));
    return Math.min(1, Math.max(Math.min(...shares), least / speedOf(allowed)));
  }

  /** Slows `allowed` until the base could stop short of every barrier, and of unseen space. */
  private slowedToStop(
    allowed: Velocity,
    input: GuardInput,
    barriers: Barriers,
    reaction: number,
  ): GuardDecision {
    const { base, reach, unseen, offArc } = this;
    const { hazards, deadBand, isKnownFree } = input;
    // A pressed bumper or a cliff means zero clearance, whatever the lidars report.
    const standing = hazards.some(isDanger) ? 0 : barriers.clearance;
    const moving = new Obstacles(base.footprint, input.moving).clearance;
    const velocity = scaled(allowed, shareNearThings(base, allowed, { standing, moving }));

    // Each limit below is a fraction of `velocity`, from 0 to 1.
    const speed = edgeSpeed(velocity, reach);
    const horizon = stoppingTime(base, velocity, reaction);
    const shareFor = (room: number) => shareThatStops(base, velocity, reaction, room);
    const turnsMotors = (tried: Velocity) =>
      speedOf(tried) > deadBand.speed || Math.abs(tried.yaw) > deadBand.turnSpeed;
    // The guard holds the base only if its own slowing makes the command too slow for the motors.
    // If the step itself asked for such a speed, it ends as `stalled`, which names the real cause.
    const isTooSlow = (share: number) =>
      share < Math.min(1, CRAWL / speed) ||
      (turnsMotors(allowed) && !turnsMotors(scaled(velocity, share)));
    const backedOff = (first: number, isUnsafe: (tried: Velocity) => unknown) => {
      let share = first;
      while (!isTooSlow(share) && isUnsafe(scaled(velocity, share))) share *= BACK_OFF;
      return share;
    };

    const barrier = barriers.first(velocity, horizon, base.margin);
    const clear = backedOff(shareFor(barrier.time), (tried) =>
      offArc.barrier(tried, reaction, barriers),
    );
    if (isTooSlow(clear)) return hold(barrier.problem);

    const blindAt = unseen.timeToEnter(isKnownFree, velocity, horizon);
    const seen = backedOff(Math.min(clear, shareFor(blindAt)), (tried) =>
      offArc.entersUnseen(tried, reaction, isKnownFree),
    );
    const creep = Math.min((base.creep?.speed ?? 0) / speed, shareFor(input.creepLeft / speed));
    const share = Math.min(clear, Math.max(seen, creep));
    if (isTooSlow(share)) return hold(UNSEEN);
    return { velocity: scaled(velocity, share), held: null, creeping: share > seen };
  }
}
