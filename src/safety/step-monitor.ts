import { reachOf } from "../geometry/polygon.js";
import { edgeSpeed, speedOf } from "../geometry/velocity.js";
import type { Problem } from "../protocol/problem.js";
import type { BaseStep, Bounds, StepTerms } from "../protocol/robot.js";
import type { DeadBand, GuardDecision, GuardInput } from "./guard.js";
import { allows, type Hazard, isDanger } from "./hazards.js";
import type { SpeedLimits } from "./limits.js";
import { StallWatch } from "./stall-watch.js";
import { type StepRules, startProblem, wholeMotion } from "./step-rules.js";
import { LEASE_MS } from "./timing.js";

/** Seconds by which the peak-held sensor age falls each second. */
const AGE_FADING = 0.1;
/** Seconds, beyond the base's latency, that pass before a step that is ended begins to brake. */
const ENDING_DELAY = 0.1;
const STALLED: Problem = { code: "stalled", reason: "the base was commanded to move, and did not" };

/**
 * Supervises one step of the base. It decides when the step must end, and tracks what the guard
 * needs from the step's past, such as how far it has crept into unseen space.
 */
export class StepMonitor {
  private readonly reach: number;
  private readonly atStart: { jumps: number; travelled: number; hazards: Set<Hazard> };
  private readonly stall: StallWatch;
  private readonly limits: SpeedLimits;
  private problemSoFar: Problem | undefined;
  private creepLeft: number;
  private last: GuardDecision | undefined;
  private accountedAt: number;
  /** Peak-held sensor age, so that the speed does not pulse with each scan. */
  private sensorAge = 0;

  constructor(
    private readonly rules: StepRules,
    private readonly step: BaseStep,
    private readonly bounds: Bounds & StepTerms,
    now: number,
  ) {
    const { base, surroundings } = rules;
    const { odometry, hazards, jumps } = surroundings;
    const { travelled, latest } = odometry;
    this.reach = reachOf(base.footprint);
    this.atStart = { jumps: jumps.count, travelled, hazards: new Set(hazards.values()) };
    this.stall = new StallWatch(latest.pose, this.reach, base.stallTimeout);
    this.limits = { pointSpeed: bounds.maxSpeed };
    if ("speed" in step) this.limits[step.kind === "turn" ? "turnSpeed" : "speed"] = step.speed;
    this.problemSoFar = rules.kindProblem(step) ?? startProblem(bounds, surroundings.poseAt(now));
    this.creepLeft = base.creep && rules.mayBeBlind(step) ? base.creep.distance : 0;
    this.accountedAt = now;
  }

  /**
   * Why the step must end now. A silent sensor is not reported here, because it only pauses the
   * step.
   */
  problem(now: number): Problem | undefined {
    const { rules, step, bounds, atStart } = this;
    const { jumps, hazards, hardwareStop } = rules.surroundings;
    return (
      hardwareStop ??
      (jumps.count > atStart.jumps ? jumps.problem : undefined) ??
      [...hazards.values()].find((hazard) => this.isEndedBy(hazard))?.problem ??
      rules.batteryProblem(step) ??
      this.pathProblem() ??
      // The map transform arrives along with odometry. While a sensor is silent the step is paused,
      // and must not be ended as "not localized".
      (rules.surroundings.sensorFault(now)
        ? undefined
        : rules.localizationProblem(step, rules.fences(step, bounds), now)) ??
      this.problemSoFar
    );
  }

  /** Collects the guard's inputs for this moment. */
  guardInput(now: number, mayCreep: boolean, deadBand: DeadBand): GuardInput {
    const { rules, step, bounds, limits } = this;
    this.accountUpTo(now);
    const sensed = rules.surroundings.sensedAt(now);
    this.sensorAge = Math.max(sensed.sensorAge, this.sensorAge);
    return {
      ...sensed,
      sensorAge: this.sensorAge,
      fences: rules.fences(step, bounds),
      limits,
      creepLeft: mayCreep ? Math.max(0, this.creepLeft) : 0,
      byHand: step.kind === "jog",
      deadBand,
    };
  }

  /** Notes the decision that goes out to the base. */
  record(decision: GuardDecision, now: number): void {
    this.accountUpTo(now);
    this.last = decision;
    // Near an obstacle the guard may slow the base below what its motors can do before it holds it.
    // That time must not count as a stall.
    if (decision.held) this.stall.reset();
  }

  /**
   * A bumper or a cliff ends the step unless it was already active at the start. A `limit` ends
   * only a drive towards it, because a `go_to` may find another way.
   */
  private isEndedBy(hazard: Hazard): boolean {
    const { step, atStart } = this;
    if (isDanger(hazard)) return !atStart.hazards.has(hazard);
    return step.kind === "drive" && !allows(hazard, wholeMotion(step), false);
  }

  /** Charges the time since the last command to the creep distance and to the stall watch. */
  private accountUpTo(now: number): void {
    const { last } = this;
    // If this process was frozen, the last command did not outlast its lease.
    const seconds = Math.min(now - this.accountedAt, LEASE_MS) / 1000;
    this.accountedAt = now;
    this.sensorAge -= AGE_FADING * seconds;
    if (!last) return;
    const speed = edgeSpeed(last.velocity, this.reach);
    if (last.creeping) this.creepLeft -= speed * seconds;
    const { pose } = this.rules.surroundings.odometry.latest;
    if (this.stall.isStalled(pose, speed, seconds)) this.problemSoFar = STALLED;
  }

  private pathProblem(): Problem | undefined {
    const { longestPath = Infinity } = this.bounds;
    const { base, surroundings } = this.rules;
    const { velocity, travelled } = surroundings.odometry;
    const speed = speedOf(velocity);
    const braking = speed * (base.brakeLatency + ENDING_DELAY + speed / (2 * base.acceleration));
    if (travelled - this.atStart.travelled + braking <= longestPath) return undefined;
    const reason = `the way there is longer than the ${longestPath.toFixed(1)} m approved`;
    return { code: "blocked", reason };
  }
}
