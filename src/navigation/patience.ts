import { reachOf } from "../geometry/polygon.js";
import { distanceBetween, type Pose } from "../geometry/pose.js";
import { edgeDistance } from "../geometry/velocity.js";
import type { Problem } from "../protocol/problem.js";
import type { BaseProfile } from "../protocol/profile.js";
import { type BaseStep, DEFAULT_PATIENCE } from "../protocol/robot.js";
import { SLOW } from "../safety/limits.js";

/**
 * A wait ends once the base has moved this many metres. Any movement would not do, because range
 * noise lets the guard allow a brief crawl at the margin.
 */
const MOVED_ON = 0.02;
/**
 * Seconds that a drive, a turn or a jog waits for an obstacle to clear. A drive or a turn waits
 * WAIT_FOR_WALKER seconds if a person was just seen walking nearby.
 */
const BRIEF_WAIT = 1.5;
const WAIT_FOR_WALKER = 20;
/** Seconds that a `go_to` waits even with no patience, which is the time for one new path. */
const LEAST_PATIENCE = 0.5;
/** A `go_to` gets its full patience back once it is this many metres from where it waited. */
const FRESH_START = 1;
/**
 * A `go_to` that keeps moving but stays within FRESH_START of one spot gives up too. It gets this
 * many seconds, plus its patience and the time needed to turn round and leave.
 */
const DITHERING = 20;

const DITHERED: Problem = { code: "blocked", reason: "it found no way past what is around it" };

/** Counts how long a step has waited without getting anywhere, and says when that is too long. */
export class Patience {
  /** What the step is waiting for. It stays set until the base has moved on. */
  waitingFor: Problem | undefined;
  /** Seconds spent waiting since the step last made progress. `spent` counts all of that time. */
  waited = 0;
  private spent = 0;
  private waitingAt: Pose | undefined;
  private anchor: Pose | undefined;
  private readonly reach: number;

  constructor(
    private readonly base: BaseProfile,
    private readonly step: BaseStep,
    /** The speed limit for every point of the footprint, in m/s. */
    private readonly maxSpeed = Infinity,
  ) {
    this.reach = reachOf(base.footprint);
  }

  /** `heldBy` is what holds the base right now, and `seconds` is the time since the last call. */
  update(pose: Pose, seconds: number, heldBy: Problem | undefined): void {
    if (this.waitingFor) this.waited += seconds;
    this.spent += seconds;
    if (heldBy) {
      this.waitingFor = heldBy;
      this.waitingAt = pose;
    } else if (this.waitingAt && edgeDistance(this.waitingAt, pose, this.reach) > MOVED_ON) {
      this.waitingFor = this.waitingAt = undefined;
    }
    const radius = this.step.kind === "go_to" ? FRESH_START : 0;
    if (this.waitingFor || (this.anchor && distanceBetween(this.anchor, pose) < radius)) return;
    this.anchor = pose;
    this.waited = this.spent = 0;
  }

  /** Why the step gives up, if it does. `sinceWalker` is the seconds since a person walked nearby. */
  problem(sinceWalker: number): Problem | undefined {
    const { base, step, waited, waitingFor } = this;
    if (step.kind !== "go_to") {
      const isWalkerAbout = step.kind !== "jog" && sinceWalker < WAIT_FOR_WALKER;
      return waited >= (isWalkerAbout ? WAIT_FOR_WALKER : BRIEF_WAIT) ? waitingFor : undefined;
    }
    const patience = Math.max(LEAST_PATIENCE, step.patience ?? DEFAULT_PATIENCE);
    if (waitingFor && waited >= patience) return waitingFor;
    const speed = Math.min(step.speed, this.maxSpeed);
    // A car turns round by going to and fro, which is slow work between walls.
    const rolling = Math.min(speed, SLOW) / (base.turningRadius ?? 0);
    const turning = (2 * Math.PI) / Math.min(base.maxTurnSpeed, speed / this.reach, rolling);
    const needed = (2 * FRESH_START) / speed + turning;
    return this.spent > patience + DITHERING + needed ? DITHERED : undefined;
  }
}
