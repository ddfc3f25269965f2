import { reachOf } from "../geometry/polygon.js";
import { compose, ORIGIN, type Point, type Pose } from "../geometry/pose.js";
import { advance, edgeSpeed, isStill, STILL, scaled, type Twist } from "../geometry/velocity.js";
import type { Problem } from "../protocol/problem.js";
import type { BaseProfile } from "../protocol/profile.js";
import { type Fence, fenceClearance, timeToFence } from "./geofence.js";
import { limited, slowingDistance } from "./limits.js";
import { Obstacles } from "./obstacles.js";
import { reactionTime, shareThatStops, stoppingTime } from "./stopping.js";
import { UnseenSpace } from "./unseen-space.js";

/**
 * Seconds, beyond the base's latency, by which slowing starts ahead of the stopping distance. With
 * less, a base that follows its commands late would overrun them, and be braked in jerks.
 */
const EASING = 0.1;
/** m/s. Motors do not turn at less, so a motion that is slowed to this is held instead. */
const CRAWL = 0.015;

/** The steps by which an arc is slowed until the base could also brake off it. */
const BACK_OFF = 0.8;

export const OBSTACLE: Problem = { code: "blocked", reason: "an obstacle is in the way" };
export const UNSEEN: Problem = { code: "blocked", reason: "the way is not known to be free" };
const NOT_A_VELOCITY: Problem = { code: "invalid_args", reason: "the velocity is not a number" };

/** All that the guard knows at one moment. Points are in the base's frame. */
export interface Situation {
  /** A stale or invalid sensor, or a hardware stop. */
  fault: Problem | null;
  /** Pressed bumpers and cliffs, each with the sign of the speed that leads away from it. */
  contacts: { problem: Problem; away: number }[];
  measured: Twist;
  /** Seconds since the oldest of the sensors' latest readings. */
  sensorAge: number;
  /** m/s, from the step or from an empty scan. */
  topSpeed: number;
  /** Metres that the step may still move into unseen space. */
  creepLeft: number;
  obstaclesWithin(radius: number): Point[];
  isKnownFree(point: Point): boolean;
  /** The base, in the frame of the fences. */
  pose: Pose;
  fences: Fence[];
}

export interface Verdict {
  twist: Twist;
  /** Why it is zero, though motion was asked for. */
  held: Problem | null;
  /** It uses up the step's blind distance. */
  creeping: boolean;
}

const hold = (held: Problem | null): Verdict => ({ twist: STILL, held, creeping: false });

/** Every velocity passes here. It comes out as it was, slower along the same arc, or as zero. */
export class Guard {
  private readonly reach: number;
  private readonly unseen: UnseenSpace;

  constructor(private readonly base: BaseProfile) {
    this.reach = reachOf(base.footprint);
    this.unseen = new UnseenSpace(base.footprint);
  }

  check(wanted: Twist, situation: Situation): Verdict {
    const { base, reach } = this;
    const { fault, contacts, measured, fences, pose } = situation;
    if (wanted.linear === 0 && wanted.angular === 0) return hold(null);
    if (!Number.isFinite(edgeSpeed(wanted, reach))) return hold(NOT_A_VELOCITY);
    if (fault) return hold(fault);
    const direction = Math.sign(wanted.linear);
    const pressed = contacts.find(({ away }) => wanted.angular !== 0 || direction !== away);
    if (pressed) return hold(pressed.problem);

    const reaction = reactionTime(base, situation.sensorAge);
    const eased = reaction + base.brakeLatency + EASING;
    const obstacles = this.obstaclesThatMatter(wanted, situation, eased);
    const overrun = isStill(measured)
      ? null
      : this.overrun(measured, situation, obstacles, reaction);
    if (overrun) return hold(overrun);

    const clearance = Math.min(
      contacts.length > 0 ? 0 : obstacles.clearance,
      ...fences.map((fence) => fenceClearance(fence, base.footprint, pose)),
    );
    const twist = limited(base, wanted, situation.topSpeed, clearance);
    const verdict = this.slowedToStop(twist, situation, obstacles, eased);

    // A base that has yet to slow down takes the new turn at its old speed.
    const { linear, angular } = verdict.twist;
    // Stryker disable next-line EqualityOperator: at the same speed, it is the motion just passed.
    const isTooFast = !isStill(measured) && linear / measured.linear < 1;
    const swerving = { linear: measured.linear, angular };
    const swerve = isTooFast && this.overrun(swerving, situation, obstacles, reaction);
    return swerve ? hold(swerve) : verdict;
  }

  /** Whether `twist` can be held for `seconds` and leave `spare` metres beyond the margin. */
  hasRoom(twist: Twist, seconds: number, spare: number, situation: Situation): boolean {
    const margin = this.base.margin + spare;
    const radius = this.reach + margin + Math.abs(twist.linear) * seconds;
    const obstacles = new Obstacles(this.base.footprint, situation.obstaclesWithin(radius));
    return this.firstBarrier(twist, seconds, situation, obstacles, margin).time === Infinity;
  }

  /** Whether all that `twist` sweeps in `seconds` is known to be free. */
  canSee(twist: Twist, seconds: number, isKnownFree: Situation["isKnownFree"]): boolean {
    return this.unseen.timeToEnter(isKnownFree, twist, seconds) === Infinity;
  }

  private obstaclesThatMatter(wanted: Twist, situation: Situation, reaction: number): Obstacles {
    const { base, reach } = this;
    const distances = [limited(base, wanted, Infinity, Infinity), situation.measured].map(
      (twist) =>
        Math.abs(twist.linear) * stoppingTime(base, twist, reaction) +
        slowingDistance(base, edgeSpeed(twist, reach)),
    );
    return new Obstacles(base.footprint, situation.obstaclesWithin(reach + Math.max(...distances)));
  }

  /** What lies within the stopping distance of a motion that the base has, or is about to. */
  private overrun(
    motion: Twist,
    situation: Situation,
    obstacles: Obstacles,
    reaction: number,
  ): Problem | null {
    const { base, unseen } = this;
    const { isKnownFree, creepLeft } = situation;
    const horizon = stoppingTime(base, motion, reaction);
    const barrier = this.firstBarrier(motion, horizon, situation, obstacles, base.margin);
    if (barrier.time < Infinity) return barrier.problem;
    const veer = this.offTheArc(motion, situation, obstacles, reaction);
    if (veer) return veer;
    if (creepLeft > 0) return null;
    // No base holds a perfect line, so its tail may stray by the margin.
    const blindAt = unseen.timeToEnter(isKnownFree, motion, horizon, base.margin);
    return blindAt < Infinity ? UNSEEN : null;
  }

  private slowedToStop(
    twist: Twist,
    situation: Situation,
    obstacles: Obstacles,
    reaction: number,
  ): Verdict {
    const { base } = this;
    const speed = edgeSpeed(twist, this.reach);
    const horizon = stoppingTime(base, twist, reaction);
    const shareFor = (room: number) => shareThatStops(base, twist, reaction, room);
    const isTooSlow = (share: number) => share < Math.min(1, CRAWL / speed);

    const barrier = this.firstBarrier(twist, horizon, situation, obstacles, base.margin);
    let clear = shareFor(barrier.time);
    const veers = () => this.offTheArc(scaled(twist, clear), situation, obstacles, reaction);
    while (!isTooSlow(clear) && veers()) clear *= BACK_OFF;
    if (isTooSlow(clear)) return hold(barrier.problem);

    const seen = shareFor(this.unseen.timeToEnter(situation.isKnownFree, twist, horizon));
    const creep = Math.min((base.creep?.speed ?? 0) / speed, shareFor(situation.creepLeft / speed));
    const share = Math.min(clear, Math.max(seen, creep));
    if (isTooSlow(share)) return hold(UNSEEN);
    return { twist: scaled(twist, share), held: null, creeping: share > seen };
  }

  /**
   * What a base meets if it does not keep to its arc while it brakes. Most bases ramp the two parts
   * down separately, so it may end in a straight line, or in a turn on the spot.
   */
  private offTheArc(
    twist: Twist,
    { fences, pose }: Situation,
    obstacles: Obstacles,
    reaction: number,
  ): Problem | undefined {
    const { base } = this;
    const { linear, angular } = twist;
    const brakesAt = advance(ORIGIN, twist, reaction);
    const there = { fences, pose: compose(pose, brakesAt) };
    const around = obstacles.seenFrom(brakesAt);
    // These are the extremes, so half of the margin is enough.
    return [
      { ...STILL, linear },
      { ...STILL, angular },
    ]
      .map((part) =>
        this.firstBarrier(part, stoppingTime(base, part, 0), there, around, base.margin / 2),
      )
      .find(({ time }) => time !== Infinity)?.problem;
  }

  /** The obstacle or fence that `twist` meets first, and after how many seconds. */
  private firstBarrier(
    twist: Twist,
    horizon: number,
    { fences, pose }: Pick<Situation, "fences" | "pose">,
    obstacles: Obstacles,
    margin: number,
  ): { time: number; problem: Problem } {
    const { footprint } = this.base;
    let first = { time: obstacles.timeToReach(twist, horizon, margin), problem: OBSTACLE };
    for (const fence of fences) {
      const time = timeToFence(fence, { footprint, margin }, pose, twist, horizon);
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
