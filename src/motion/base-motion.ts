import type { Driver } from "../drivers/driver.js";
import type { Path } from "../geometry/path.js";
import { reachOf } from "../geometry/polygon.js";
import { compose, type Pose, wrapAngle } from "../geometry/pose.js";
import { advance, isZero, STILL, speedOf, type Velocity } from "../geometry/velocity.js";
import { type ControlInput, type Controller, drive, turn } from "../navigation/controllers.js";
import { GoToController } from "../navigation/go-to.js";
import type { MotorModel } from "../navigation/motor-model.js";
import type { PathFinder } from "../navigation/path-finder.js";
import { pathRequest } from "../navigation/path-request.js";
import { Patience } from "../navigation/patience.js";
import { wayBack } from "../navigation/way-back.js";
import type { Clock } from "../protocol/clock.js";
import type { Problem } from "../protocol/problem.js";
import {
  type BaseStep,
  type Bounds,
  DEFAULT_PATIENCE,
  type GoTo,
  type StepTerms,
} from "../protocol/robot.js";
import { type GuardDecision, type GuardInput, UNSEEN } from "../safety/guard.js";
import { StepMonitor } from "../safety/step-monitor.js";
import { type StepRules, wholeMotion } from "../safety/step-rules.js";
import { longestStop } from "../safety/stopping.js";
import type { Activity, Outcome, Progress } from "./activity.js";
import { DelegatedTrip } from "./delegated-trip.js";

/** Seconds that a drive, a turn or a jog waits: for what stands in its way, and for a person. */
const BRIEF_WAIT = 1.5;
const WAIT_FOR_WALKER = 20;
/** Seconds that a `go_to` waits even with no patience, which is the time for one new path. */
const LEAST_PATIENCE = 0.5;
/** Metres that a `go_to` must get from where it waited to have its whole patience again. */
const FRESH_START = 1;
/** Seconds, beyond its patience and what its speed explains, that it may spend within those. */
const DITHERING = 20;
/** Seconds of waiting after which a `go_to` looks for a new path, and after which it backs off. */
const START_OVER = 0.15;
const BACK_OFF = 2;
/** Metres beyond the margin that an arc off the searched path has to leave. */
const ARC_SPARE = 0.02;
/** Metres of such an arc that must be known free. The guard sees to the rest as it comes. */
const ARC_SEEN = 0.15;
/** A course correction up to this many radians a metre may be left out. */
const SLIGHT_CURVE = 1.4;
/** How often a step that has come to rest off its target tries again. */
const MOST_RETRIES = 2;
/** Beyond the time that braking should take. Without odometry, rest would never be seen. */
const REST_GRACE_MS = 1500;

const DITHERED: Problem = { code: "blocked", reason: "it found no way past what is around it" };
const ZERO: GuardDecision = { velocity: STILL, held: null, creeping: false };

/** What every step of the base works with. */
export interface BaseParts {
  rules: StepRules;
  motors: MotorModel;
  paths: PathFinder;
  driver: Pick<Driver, "navigator" | "peripherals">;
  clock: Clock;
  /** Asks for the step to be updated now. */
  wake(): void;
}

/** A step of the base: its controller proposes each velocity, and the guard decides on it. */
export class BaseMotion implements Activity {
  readonly uses = "base";
  readonly canResume = true;
  readonly stoppingMs: number;
  private readonly monitor: StepMonitor;
  private readonly controller: Controller;
  private readonly patience: Patience;
  private guardInput!: GuardInput;
  private advancedAt = 0;
  /** When the base was last commanded to move. */
  private movedAt = -Infinity;
  /** The seconds waited at which it last looked for a new path, and last backed off. */
  private tried = { startOver: 0, backOff: 0 };
  private retries = 0;

  constructor(
    private readonly parts: BaseParts,
    private readonly step: BaseStep,
    private readonly bounds: Bounds & StepTerms,
    now: number,
  ) {
    const { base } = parts.rules;
    this.stoppingMs = longestStop(base) * 1000 + REST_GRACE_MS;
    this.monitor = new StepMonitor(parts.rules, step, bounds, now);
    this.patience = new Patience(reachOf(base.footprint), step.kind === "go_to" ? FRESH_START : 0);
    this.controller = this.controllerFor(now);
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
    const { controller, monitor, parts } = this;
    const { base } = parts.rules;
    const plansItself = controller instanceof GoToController;
    const mayCreep = !plansItself || controller.needsCreep;
    this.guardInput = monitor.guardInput(now, mayCreep, parts.motors.deadBand);
    const input = this.controlInput(now);
    const back = plansItself && wayBack(base, this.guardInput.fences, input.pose);
    const steering = back ? { velocity: back } : controller.steer(input);
    if (steering === "arrived" || "code" in steering) return steering;

    const decision = this.guarded(steering.velocity, now);
    this.record(decision, now);
    const heldBy = decision.held ?? ("waitingFor" in steering ? steering.waitingFor : undefined);
    this.patience.update(input.odometry, (now - this.advancedAt) / 1000, heldBy);
    this.advancedAt = now;
    if (plansItself && heldBy) this.tryAnotherWay(controller, input, decision.held);
    const waitingFor = this.explained(this.patience.waitingFor);
    return this.impatience(now, waitingFor) ?? { velocity: decision.velocity, waitingFor };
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
    const isSlight = Math.abs(wanted.yaw) <= SLIGHT_CURVE * speedOf(wanted);
    if (!decision.held || wanted.yaw === 0 || !isSlight) return decision;
    return check(motors.feasible({ ...wanted, yaw: 0 }, now));
  }

  private tryAnotherWay(goTo: GoToController, input: ControlInput, held: Problem | null): void {
    const { waited } = this.patience;
    const { tried } = this;
    const isDue = (last: number, after: number) => waited < last || waited - last >= after;
    if (!this.parts.rules.surroundings.odometry.isAtRest(input.now)) return;
    if (held && isDue(tried.startOver, START_OVER)) {
      tried.startOver = waited;
      goTo.startOver(input, held === UNSEEN);
    }
    if (waited < tried.backOff) tried.backOff = 0;
    if (isDue(tried.backOff, BACK_OFF)) {
      tried.backOff = waited;
      goTo.backOff(input);
    }
  }

  /** Why it gives up, if it has waited or dithered for long enough. */
  private impatience(now: number, waitingFor: Problem | undefined): Problem | undefined {
    const { step } = this;
    const { base, surroundings } = this.parts.rules;
    const { waited, spent } = this.patience;
    if (step.kind !== "go_to") {
      const walkerSeenAt = Math.max(...surroundings.sources.map((one) => one.walkerSeenAt));
      const isWalkerAbout = step.kind !== "jog" && now - walkerSeenAt < WAIT_FOR_WALKER * 1000;
      return waited >= (isWalkerAbout ? WAIT_FOR_WALKER : BRIEF_WAIT) ? waitingFor : undefined;
    }
    const patience = Math.max(LEAST_PATIENCE, step.patience ?? DEFAULT_PATIENCE);
    if (waitingFor && waited >= patience) return waitingFor;
    const speed = Math.min(step.speed, this.bounds.maxSpeed ?? Infinity);
    const turning = (2 * Math.PI) / Math.min(base.maxTurnSpeed, speed / reachOf(base.footprint));
    const needed = (2 * FRESH_START) / speed + turning;
    const hasDithered =
      this.controller instanceof GoToController && spent > patience + DITHERING + needed;
    return hasDithered ? DITHERED : undefined;
  }

  /** The guard knows only that the way is unseen. A sensor may know why. */
  private explained(problem: Problem | undefined): Problem | undefined {
    if (problem !== UNSEEN) return problem;
    const hints = this.parts.rules.surroundings.sources.flatMap(({ hint }) => hint ?? []);
    return hints.length > 0
      ? { ...UNSEEN, reason: `${UNSEEN.reason}: ${hints.join("; ")}` }
      : UNSEEN;
  }

  private controllerFor(now: number): Controller {
    const { step, parts } = this;
    const { base, surroundings } = parts.rules;
    const { end } = this.bounds;
    if (step.kind === "jog") return { steer: () => ({ velocity: step.velocity }) };
    if (step.kind === "go_to") return this.tripTo({ ...step, yaw: step.yaw ?? end?.yaw }, now);
    // A step that a later one relies on ends where it was previewed to, so errors do not add up.
    const frame = end && surroundings.localization.isFresh(now) ? "pose" : "odometry";
    const from: Pose = end ? surroundings.poseAt(now) : surroundings.odometry.poseAt(now);
    const target = end ?? advance(from, wholeMotion(step), 1);
    if (step.kind === "drive") return drive(base, frame, target, step.speed);
    const angle = step.angle + wrapAngle(target.yaw - from.yaw - step.angle);
    return turn(base, frame, { from: from.yaw, angle }, step.speed);
  }

  private tripTo(goal: GoTo, startedAt: number): Controller {
    const { rules, paths, driver, clock, wake } = this.parts;
    const { guard, base } = rules;
    if (driver.navigator) return new DelegatedTrip(driver.navigator, goal, clock, wake);
    return new GoToController(base, goal, {
      findPath: ({ now, avoidUnseen, ...options }, answer) => {
        const request = pathRequest(rules, now, {
          goal,
          fences: this.guardInput.fences,
          avoidUnseen,
        });
        paths.find({ ...request, ...options, startedAt }, answer);
      },
      obstaclesWithin: (radius) => this.guardInput.obstaclesWithin(radius),
      isClear: (velocity, seconds) =>
        guard.isCollisionFree(velocity, seconds, ARC_SPARE, this.guardInput) &&
        guard.canSee(
          velocity,
          Math.min(seconds, ARC_SEEN / speedOf(velocity)),
          this.guardInput.isKnownFree,
        ),
    });
  }
}
