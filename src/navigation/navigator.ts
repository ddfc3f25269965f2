import { distanceBetween, type Pose, wrapAngle } from "../geometry/pose.js";
import { STILL, type Twist } from "../geometry/velocity.js";
import type { Problem } from "../protocol/problem.js";
import type { BaseProfile } from "../protocol/profile.js";
import { type Controller, type Moment, TURN_TOLERANCE, turnBy } from "./controllers.js";
import type { Goal, Path, PathAnswer } from "./path.js";
import { PathFollower } from "./path-follower.js";

/** How often the path is checked against what is seen, and how often a better one is sought. */
const CHECK_MS = 200;
const IMPROVE_MS = 1000;
/** A person who crosses the only way is given this long to pass. */
const NO_WAY_MS = 2000;
/** It gives up if it stays within this many metres for this long, beyond what its speed explains. */
const DITHER_RADIUS = 0.5;
const DITHER_MS = 20_000;
/** Metres after which the ground that it could not see is behind it. */
const CAUTIOUS_FOR = 0.4;

/** What a navigator needs from the pilot. */
export interface Lookout {
  /** With `avoidUnseen`, the path keeps off the ground next to the base that is not known free. */
  findPath(
    options: { now: number; current?: Path; improve: boolean; avoidUnseen: boolean },
    answer: (answer: PathAnswer) => void,
  ): void;
  isClear(twist: Twist, seconds: number): boolean;
}

/** `go_to`: follows a path, and replans as it sees more. */
export class Navigator implements Controller {
  /** Set once there is no way but through unseen space. */
  needsCreep = false;
  private follower: PathFollower | undefined;
  private avoidsUnseen = false;
  private isAsking = false;
  private askedAt = -Infinity;
  private improvedAt = -Infinity;
  private noWay: { since: number; until: number; problem: Problem } | undefined;
  private blindAt: Pose | undefined;
  private anchor: Moment | undefined;

  constructor(
    private readonly base: BaseProfile,
    private readonly goal: Goal & { speed: number },
    private readonly lookout: Lookout,
  ) {}

  get path(): Path {
    return this.follower?.path ?? [];
  }

  steer(moment: Moment): Twist | "arrived" | Problem {
    const { now, pose } = moment;
    const { base, goal } = this;
    if (!this.anchor || distanceBetween(this.anchor.pose, pose) > DITHER_RADIUS)
      this.anchor = moment;
    const needed = (2 * DITHER_RADIUS) / goal.speed + (2 * Math.PI) / base.maxTurnSpeed;
    if (now - this.anchor.now > DITHER_MS + needed * 1000)
      return { code: "blocked", reason: "it found no way past what is around it" };
    if (!this.isAsking && now - this.askedAt >= CHECK_MS) this.ask(moment);
    if (this.noWay && this.noWay.until - this.noWay.since >= NO_WAY_MS) return this.noWay.problem;
    if (!this.follower) return STILL;

    const twist = this.follower.steer(pose, this.lookout.isClear);
    if (twist) return twist;
    if (distanceBetween(pose, goal) > base.goalTolerance * 0.9) {
      this.follower = undefined;
      return STILL;
    }
    const left = this.turnLeft(pose);
    return Math.abs(left) < 0.01 ? "arrived" : turnBy(base, left);
  }

  missed({ pose }: Moment): string | undefined {
    const off = distanceBetween(pose, this.goal);
    if (off > this.base.goalTolerance) return `${off.toFixed(2)} m`;
    const left = Math.abs(this.turnLeft(pose));
    return left > TURN_TOLERANCE ? `${left.toFixed(2)} rad` : undefined;
  }

  /** The guard holds the base at rest, so the path has to start afresh from where it stands. */
  startOver({ pose }: Moment, isBlind: boolean): void {
    this.follower = undefined;
    if (!isBlind) return;
    const { blindAt } = this;
    // The path that was to keep off unseen ground did not get it away either.
    if (this.avoidsUnseen && blindAt && distanceBetween(blindAt, pose) < 0.01) this.needCreep();
    this.blindAt = pose;
  }

  private needCreep(): void {
    this.needsCreep = this.base.creep !== undefined;
  }

  private turnLeft(pose: Pose): number {
    return wrapAngle((this.goal.yaw ?? pose.yaw) - pose.yaw);
  }

  private ask({ now, pose }: Moment): void {
    if (this.blindAt && distanceBetween(this.blindAt, pose) > CAUTIOUS_FOR) {
      this.blindAt = undefined;
      this.needsCreep = false;
    }
    const current = this.follower?.path.slice();
    const avoidUnseen = !current && this.blindAt !== undefined && !this.needsCreep;
    const improve = !current || (!this.blindAt && now - this.improvedAt >= IMPROVE_MS);
    if (improve) this.improvedAt = now;
    this.askedAt = now;
    this.isAsking = true;
    this.lookout.findPath({ now, current, improve, avoidUnseen }, (answer) => {
      this.isAsking = false;
      if (answer === "keep") return;
      if (Array.isArray(answer)) {
        this.follower = new PathFollower(this.base, this.goal.speed, answer);
        this.avoidsUnseen = avoidUnseen;
        this.noWay = undefined;
        return;
      }
      this.follower = undefined;
      if (avoidUnseen) this.needCreep();
      this.noWay = { since: this.noWay?.since ?? now, until: now, problem: answer };
    });
  }
}
