import type { Path } from "../geometry/path.js";
import { compose } from "../geometry/pose.js";
import { isZero, STILL, speedOf, type Velocity } from "../geometry/velocity.js";
import type { ControlInput, Controller } from "../navigation/controllers.js";
import { GoToController } from "../navigation/go-to.js";
import { Patience } from "../navigation/patience.js";
import { wayBack } from "../navigation/way-back.js";
import type { Problem } from "../protocol/problem.js";
import type { BaseStep, Bounds, StepTerms } from "../protocol/robot.js";
import { type GuardDecision, type GuardInput, UNSEEN } from "../safety/guard.js";
import { StepMonitor } from "../safety/step-monitor.js";
import { longestStop } from "../safety/stopping.js";
import type { Activity, Outcome, Progress } from "./activity.js";
import type { BaseParts } from "./base-parts.js";
import { controllerFor } from "./controller-for.js";
import { DelegatedTrip } from "./delegated-trip.js";

/** A course correction up to this many radians a metre may be left out. */
const SLIGHT_CURVE = 1.4;
/** On a car, it must also be within this share of the full lock. */
const SLIGHT_LOCK = 0.5;
/** How often a step that has come to rest off its target tries again. */
const MOST_RETRIES = 2;
/** Beyond the time that braking should take. Without odometry, rest would never be seen. */
const REST_GRACE_MS = 1500;

const ZERO: GuardDecision = { velocity: STILL, held: null, creeping: false };

/** A step of the base: its controller proposes each velocity, and the guard decides on it. */
export class BaseMotion implements Activity {
  readonly uses = "base";
  readonly canResume = true;
  readonly stoppingMs: number;
  asked: Activity["asked"];
  private readonly monitor: StepMonitor;
  private readonly controller: Controller;
  private readonly patience: Patience;
  private guardInput!: GuardInput;
  private advancedAt = 0;
  /** When the base was last commanded to move. */
  private movedAt = -Infinity;
  private retries = 0;

  constructor(
    private readonly parts: BaseParts,
    private readonly step: BaseStep,
    bounds: Bounds & StepTerms,
    now: number,
  ) {
    const { base } = parts.rules;
    this.stoppingMs = longestStop(base) * 1000 + REST_GRACE_MS;
    this.monitor = new StepMonitor(parts.rules, step, bounds, now);
    this.patience = new Patience(base, step, bounds.maxSpeed);
    this.controller = controllerFor(parts, step, bounds, () => this.guardInput);
  }

  get path(): Path {
    return this.controller instanceof GoToController ? this.controller.path : [];
  }

  problem(now: number): Problem | undefined {
    const overhang = this.parts.driver.peripherals?.overhang?.();
    return this.monitor.problem(now) ?? (overhang?.code === "sensor_fault" ? undefined : overhang);
  }

  outage(now: number): { problem: Problem; since: number } | undefined {
    const { surroundings } = this.parts.rules;
    const problem = surroundings.sensorFault(now);
    if (problem) return { problem, since: surroundings.readAt };
    // Without its joint states, nothing says that the arm is inside the footprint.
    const overhang = this.parts.driver.peripherals?.overhang?.();
    return overhang?.code === "sensor_fault" ? { problem: overhang, since: now } : undefined;
  }

  start(now: number, signal: AbortSignal): void {
    const { controller, parts } = this;
    this.advancedAt = now;
    if (controller instanceof DelegatedTrip) {
      controller.start(parts.rules.surroundings.poseAt(now), signal);
    }
  }

  advance(now: number): Progress {
    const { controller, monitor, parts, patience } = this;
    const { base, surroundings } = parts.rules;
    const plansItself = controller instanceof GoToController;
    const mayCreep = !plansItself || controller.needsCreep;
    this.guardInput = monitor.guardInput(now, mayCreep, parts.motors.deadBand);
    const input = this.controlInput(now);
    const back = plansItself && wayBack(base, this.guardInput.fences, input.pose);
    const steering = back ? { velocity: back } : controller.steer(input);
    if (steering === "arrived" || "code" in steering) return steering;

    const decision = this.guarded(steering.velocity, now);
    this.record(decision, now);
    this.asked = { velocity: steering.velocity, held: decision.held };
    const heldBy = decision.held ?? ("waitingFor" in steering ? steering.waitingFor : undefined);
    patience.update(input.odometry, (now - this.advancedAt) / 1000, heldBy);
    this.advancedAt = now;
    if (plansItself && heldBy && surroundings.odometry.isAtRest(now)) {
      controller.tryAnotherWay(input, patience.waited, decision.held);
    }
    const walkerSeenAt = Math.max(...surroundings.sources.map((source) => source.walkerSeenAt));
    const givenUp = this.explained(patience.problem((now - walkerSeenAt) / 1000));
    return (
      givenUp ?? { velocity: decision.velocity, waitingFor: this.explained(patience.waitingFor) }
    );
  }

  /** What would keep it from starting, without starting it. */
  rehearse(now: number): Problem | undefined {
    const progress = this.problem(now) ?? this.outage(now)?.problem ?? this.advance(now);
    this.hold(now);
    if (progress === "arrived") return undefined;
    return "code" in progress ? progress : progress.waitingFor;
  }

  hold(now: number): void {
    this.record(ZERO, now);
    this.asked = undefined;
    this.advancedAt = now;
  }

  /** Odometry that is older than the last command's effect says nothing of rest. */
  isAtRest(now: number): boolean {
    const { base, surroundings } = this.parts.rules;
    const { odometry } = surroundings;
    return odometry.latest.at - this.movedAt > base.brakeLatency * 1000 && odometry.isAtRest(now);
  }

  outcome(now: number): Outcome | undefined {
    const { controller } = this;
    const miss = controller.missed?.(this.controlInput(now));
    if (!miss) return {};
    if (controller instanceof DelegatedTrip) {
      return { problem: { code: "blocked", reason: `Nav2 stopped ${miss.by} from the goal` } };
    }
    if (this.retries++ < MOST_RETRIES) return undefined;
    if (miss.isTolerable) return {};
    return {
      problem: { code: "tool_failed", reason: `it came to rest ${miss.by} from its target` },
    };
  }

  private controlInput(now: number): ControlInput {
    const { motors, rules } = this.parts;
    const { odometry: track, localization } = rules.surroundings;
    const odometry = motors.predict(track.poseAt(now), now);
    return { now, odometry, pose: compose(localization.frame, odometry), slowest: motors.slowest };
  }

  private record(decision: GuardDecision, now: number): void {
    const { motors, rules } = this.parts;
    this.monitor.record(decision, now);
    motors.record(decision.velocity, now, rules.surroundings.odometry.latest.pose);
    if (!isZero(decision.velocity)) this.movedAt = now;
  }

  private guarded(wanted: Velocity, now: number): GuardDecision {
    const { rules, motors } = this.parts;
    const check = (velocity: Velocity) => rules.guard.check(velocity, this.guardInput);
    // What a person or an outside navigator asks for is never made faster, nor bent.
    if (this.step.kind === "jog" || this.controller instanceof DelegatedTrip) return check(wanted);
    const decision = check(motors.feasible(wanted, now));
    // A correction of course swings the tail, for which there may be no room yet.
    const slight = Math.min(SLIGHT_CURVE, SLIGHT_LOCK / (rules.base.turningRadius ?? 0));
    const isSlight = Math.abs(wanted.yaw) <= slight * speedOf(wanted);
    if (!decision.held || wanted.yaw === 0 || !isSlight) return decision;
    return check(motors.feasible({ ...wanted, yaw: 0 }, now));
  }

  /** The guard knows only that the way is unseen. A sensor may know why. */
  private explained(problem: Problem | undefined): Problem | undefined {
    if (problem !== UNSEEN) return problem;
    const hints = this.parts.rules.surroundings.sources.flatMap(({ hint }) => hint ?? []);
    return hints.length > 0
      ? { ...UNSEEN, reason: `${UNSEEN.reason}: ${hints.join("; ")}` }
      : UNSEEN;
  }
}
