import { reachOf } from "../geometry/polygon.js";
import { compose, ORIGIN, type Point, type Pose, transformFrom } from "../geometry/pose.js";
import {
  advance,
  edgeSpeed,
  isZero,
  STILL,
  scaled,
  speedOf,
  type Velocity,
} from "../geometry/velocity.js";
import type { Problem } from "../protocol/problem.js";
import type { BaseProfile } from "../protocol/profile.js";
import { type Fence, fenceClearance, timeToFence } from "./geofence.js";
import { allows, type Hazard } from "./hazards.js";
import { limited, type SpeedLimits, shareNearThings, slowingDistance } from "./limits.js";
import { Obstacles } from "./obstacles.js";
import { reactionTime, shareThatStops, stoppingTime } from "./stopping.js";
import { UnseenSpace } from "./unseen-space.js";

/**
 * Seconds, beyond the base's latency, by which slowing starts ahead of the stopping distance. With
 * less, a base that follows its commands late would overrun them, and be braked in jerks.
 */
const EASING = 0.15;
/** m/s. Hardly any motors turn at less, so a motion that is slowed to this is held instead. */
const CRAWL = 0.015;
/** The steps by which an arc is slowed until the base could also brake off it. */
const BACK_OFF = 0.8;

export const OBSTACLE: Problem = { code: "blocked", reason: "an obstacle is in the way" };
export const UNSEEN: Problem = { code: "blocked", reason: "the way is not known to be free" };
const NOT_A_VELOCITY: Problem = { code: "invalid_args", reason: "the velocity is not a number" };

/** What the sensors say at one moment. Points are in the base's frame. */
export interface Sensed {
  /** A stale or invalid sensor, or a hardware stop. */
  fault: Problem | null;
  hazards: Hazard[];
  measured: Velocity;
  /** Seconds since the oldest of the sensors' latest readings. */
  sensorAge: number;
  /** m/s. It is low while a lidar sees nothing at all. */
  sensorSpeedLimit: number;
  obstaclesWithin(radius: number): Point[];
  /** Those of the obstacles that move. */
  moving: Point[];
  isKnownFree(point: Point): boolean;
  /** The base, in the frame of the fences. */
  pose: Pose;
}

/** m/s and rad/s, at or below which the motors are known not to turn. */
export interface DeadBand {
  speed: number;
  turnSpeed: number;
}

/** All that the guard judges a velocity by: what is sensed, and what the step may do. */
export interface GuardInput extends Sensed {
  fences: Fence[];
  limits: SpeedLimits;
  /** Metres that the step may still move into unseen space. */
  creepLeft: number;
  /** A person is jogging the base. */
  byHand: boolean;
  deadBand: DeadBand;
}

export interface GuardDecision {
  velocity: Velocity;
  /** Why it is zero, though motion was asked for. */
  held: Problem | null;
  /** It uses up the step's blind distance. */
  creeping: boolean;
}

const hold = (held: Problem | null): GuardDecision => ({ velocity: STILL, held, creeping: false });

/** Every velocity passes here. It comes out as it was, slower along the same arc, or as zero. */
export class Guard {
  private readonly reach: number;
  private readonly unseen: UnseenSpace;

  constructor(private readonly base: BaseProfile) {
    this.reach = reachOf(base.footprint);
    this.unseen = new UnseenSpace(base.footprint);
  }

  check(wanted: Velocity, input: GuardInput): GuardDecision {
    const { base, reach } = this;
    const { fault, hazards, measured, limits } = input;
    if (isZero(wanted)) return hold(null);
    if (!Number.isFinite(edgeSpeed(wanted, reach))) return hold(NOT_A_VELOCITY);
    if (fault) return hold(fault);
    const forbidding = hazards.find((hazard) => !allows(hazard, wanted, input.byHand));
    if (forbidding) return hold(forbidding.problem);

    const speed = Math.min(limits.speed ?? Infinity, input.sensorSpeedLimit);
    const allowed = limited(base, wanted, { ...limits, speed });
    const reaction = reactionTime(base, input.sensorAge);
    const eased = reaction + base.brakeLatency + EASING;
    const obstacles = this.obstaclesThatMatter(allowed, input, eased);
    const overrun = !isZero(measured) && this.overrun(measured, input, obstacles, reaction);
    if (overrun) return hold(overrun);

    const decision = this.slowedToStop(allowed, input, obstacles, eased);

    // A base that has yet to slow down takes the new turn at its old speed.
    const { x, y, yaw } = decision.velocity;
    // Stryker disable next-line EqualityOperator: at the same speed, it is the motion just passed.
    const isTooFast = x * measured.x + y * measured.y < speedOf(measured) ** 2;
    const swerve = isTooFast && this.overrun({ ...measured, yaw }, input, obstacles, reaction);
    return swerve ? hold(swerve) : decision;
  }

  /** Whether `velocity` can be held for `seconds` and leave `spare` metres beyond the margin. */
  isCollisionFree(
    velocity: Velocity,
    seconds: number,
    spare: number,
    input: Pick<GuardInput, "obstaclesWithin" | "fences" | "pose">,
  ): boolean {
    const margin = this.base.margin + spare;
    const radius = this.reach + margin + speedOf(velocity) * seconds;
    const obstacles = new Obstacles(this.base.footprint, input.obstaclesWithin(radius));
    return this.firstBarrier(velocity, seconds, input, obstacles, margin).time === Infinity;
  }

  /** Whether all that `velocity` sweeps in `seconds` is known to be free. */
  canSee(velocity: Velocity, seconds: number, isKnownFree: Sensed["isKnownFree"]): boolean {
    return this.unseen.timeToEnter(isKnownFree, velocity, seconds) === Infinity;
  }

  private obstaclesThatMatter(allowed: Velocity, input: GuardInput, reaction: number): Obstacles {
    const { base, reach } = this;
    const distances = [allowed, input.measured].map(
      (velocity) =>
        speedOf(velocity) * stoppingTime(base, velocity, reaction) +
        slowingDistance(base, edgeSpeed(velocity, reach)),
    );
    return new Obstacles(base.footprint, input.obstaclesWithin(reach + Math.max(...distances)));
  }

  /** What lies within the stopping distance of a motion that the base has, or is about to. */
  private overrun(
    motion: Velocity,
    input: GuardInput,
    obstacles: Obstacles,
    reaction: number,
  ): Problem | undefined {
    const { base, unseen } = this;
    const horizon = stoppingTime(base, motion, reaction);
    const barrier = this.firstBarrier(motion, horizon, input, obstacles, base.margin);
    if (barrier.time < Infinity) return barrier.problem;
    const veer = this.barrierOffTheArc(motion, input, obstacles, reaction);
    if (veer || input.creepLeft > 0) return veer;
    // No base holds a perfect line, so its tail may stray by the margin.
    const blindAt = unseen.timeToEnter(input.isKnownFree, motion, horizon, base.margin);
    return blindAt < Infinity || this.isUnseenOffTheArc(motion, input, reaction)
      ? UNSEEN
      : undefined;
  }

  private slowedToStop(
    allowed: Velocity,
    input: GuardInput,
    obstacles: Obstacles,
    reaction: number,
  ): GuardDecision {
    const { base, reach } = this;
    const { hazards, fences, pose, deadBand } = input;
    const standing = Math.min(
      hazards.length > 0 ? 0 : obstacles.clearance,
      ...fences.map((fence) => fenceClearance(fence, base.footprint, pose)),
    );
    const moving = new Obstacles(base.footprint, input.moving).clearance;
    const velocity = scaled(allowed, shareNearThings(base, allowed, { standing, moving }));
    const speed = edgeSpeed(velocity, reach);
    const horizon = stoppingTime(base, velocity, reaction);
    const shareFor = (room: number) => shareThatStops(base, velocity, reaction, room);
    const turnsMotors = (tried: Velocity) =>
      speedOf(tried) > deadBand.speed || Math.abs(tried.yaw) > deadBand.turnSpeed;
    // A step that asks for such a speed itself is not held: it stalls, which names the real cause.
    const isTooSlow = (share: number) =>
      share < Math.min(1, CRAWL / speed) ||
      (turnsMotors(allowed) && !turnsMotors(scaled(velocity, share)));
    const backedOff = (first: number, isUnsafe: (tried: Velocity) => unknown) => {
      let share = first;
      while (!isTooSlow(share) && isUnsafe(scaled(velocity, share))) share *= BACK_OFF;
      return share;
    };

    const barrier = this.firstBarrier(velocity, horizon, input, obstacles, base.margin);
    const clear = backedOff(shareFor(barrier.time), (tried) =>
      this.barrierOffTheArc(tried, input, obstacles, reaction),
    );
    if (isTooSlow(clear)) return hold(barrier.problem);

    const blindAt = this.unseen.timeToEnter(input.isKnownFree, velocity, horizon);
    const seen = backedOff(Math.min(clear, shareFor(blindAt)), (tried) =>
      this.isUnseenOffTheArc(tried, input, reaction),
    );
    const creep = Math.min((base.creep?.speed ?? 0) / speed, shareFor(input.creepLeft / speed));
    const share = Math.min(clear, Math.max(seen, creep));
    if (isTooSlow(share)) return hold(UNSEEN);
    return { velocity: scaled(velocity, share), held: null, creeping: share > seen };
  }

  /**
   * Most bases ramp their speed and their turn down separately, so an arc may end in a straight line
   * or in a turn on the spot. These are the two extremes, from where the base begins to brake.
   */
  private waysOffTheArc(velocity: Velocity, reaction: number) {
    const parts = [
      { ...velocity, yaw: 0 },
      { ...STILL, yaw: velocity.yaw },
    ];
    return {
      brakesAt: advance(ORIGIN, velocity, reaction),
      ways: parts.map((part) => ({ part, seconds: stoppingTime(this.base, part, 0) })),
    };
  }

  private barrierOffTheArc(
    velocity: Velocity,
    { fences, pose }: GuardInput,
    obstacles: Obstacles,
    reaction: number,
  ): Problem | undefined {
    // Stryker disable next-line all: a short cut. What is not an arc has no way off it.
    if (velocity.yaw * speedOf(velocity) === 0) return undefined;
    const { brakesAt, ways } = this.waysOffTheArc(velocity, reaction);
    const there = { fences, pose: compose(pose, brakesAt) };
    const around = obstacles.seenFrom(brakesAt);
    // These are the extremes, so half of the margin is enough.
    const margin = this.base.margin / 2;
    return ways
      .map(({ part, seconds }) => this.firstBarrier(part, seconds, there, around, margin))
      .find(({ time }) => time !== Infinity)?.problem;
  }

  private isUnseenOffTheArc(velocity: Velocity, input: GuardInput, reaction: number): boolean {
    if (velocity.yaw * speedOf(velocity) === 0) return false;
    const { brakesAt, ways } = this.waysOffTheArc(velocity, reaction);
    const fromThere = transformFrom(brakesAt);
    const isKnownFree = (point: Point) => input.isKnownFree(fromThere(point));
    return ways.some(
      ({ part, seconds }) =>
        this.unseen.timeToEnter(isKnownFree, part, seconds, this.base.margin) < Infinity,
    );
  }

  /** The obstacle or fence that `velocity` meets first, and after how many seconds. */
  private firstBarrier(
    velocity: Velocity,
    horizon: number,
    { fences, pose }: Pick<GuardInput, "fences" | "pose">,
    obstacles: Obstacles,
    margin: number,
  ): { time: number; problem: Problem } {
    const { footprint } = this.base;
    let first = { time: obstacles.timeToReach(velocity, horizon, margin), problem: OBSTACLE };
    for (const fence of fences) {
      const time = timeToFence(fence, { footprint, margin }, pose, velocity, horizon);
      if (time < first.time) {
        first = {
          time,
          problem: { code: "blocked", reason: `it is at the edge of ${fence.name}` },
        };
      }
    }
    return first;
  }
}
