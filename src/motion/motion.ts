import { EventEmitter, once } from "node:events";
import type { Config } from "../config/schema.js";
import type { Driver, Senses } from "../drivers/driver.js";
import { MotorModel } from "../navigation/motor-model.js";
import type { PathFinder } from "../navigation/path-finder.js";
import type { Clock } from "../protocol/clock.js";
import { type Problem, problemOf, Refusal } from "../protocol/problem.js";
import type { Bounds, Check, RobotState, RobotStep, StepTerms } from "../protocol/robot.js";
import type { GridMap } from "../protocol/sensors.js";
import { StepRules } from "../safety/step-rules.js";
import { Surroundings } from "../safety/surroundings.js";
import { IDLE_TICK_MS, TICK_MS } from "../safety/timing.js";
import type { Activity } from "./activity.js";
import { BaseMotion } from "./base-motion.js";
import type { BaseParts } from "./base-parts.js";
import type { Brake } from "./brake-link.js";
import { DeviceCall } from "./device-call.js";
import type { Call, FromMotion, ToMotion } from "./messages.js";
import { previewSteps } from "./preview.js";
import { sensedState } from "./report.js";
import { RunningSteps } from "./running-steps.js";
import { Tracer } from "./tracer.js";

const STOPPED: Problem = { code: "stopped", reason: "the robot is stopped" };
const CANCELLED: Problem = { code: "cancelled", reason: "it was cancelled" };
/** A step that ended with one of these was not held back. */
const BY_REQUEST = [STOPPED.code, CANCELLED.code];
const HUB_ANSWER_MS = 2000;

export interface MotionOptions {
  config: Config;
  clock: Clock;
  driver: Driver;
  brake?: Brake;
  /** Why a depth sensor may seem silent. */
  depth?: { hints: string[] };
  paths: PathFinder;
  tell(message: FromMotion): void;
  /** Asks for `tick` to be called sooner than it last said. */
  tickSoon?(): void;
}

/**
 * The motion process: it joins the hub's calls, the robot's senses and the running steps. It sets no
 * timer for them, so the same code runs on a virtual clock.
 */
export class Motion {
  readonly surroundings: Surroundings;
  readonly senses: Senses;
  private readonly parts: BaseParts;
  private readonly steps: RunningSteps;
  private readonly tracer: Tracer;
  private readonly previews = new Map<number, AbortController>();
  private readonly events = new EventEmitter<{ latched: []; released: []; rested: [] }>();
  private map: GridMap | undefined;
  private stopped = true;
  private health: Check[] = [];
  /** Why the last step of the base failed. */
  private lastProblem: Problem | null = null;

  constructor(private readonly options: MotionOptions) {
    const { config, clock, driver, paths, tell } = options;
    this.surroundings = new Surroundings(config.base);
    const rules = new StepRules(config.base, this.surroundings, config.places);
    const motors = new MotorModel(config.base);
    this.parts = { rules, motors, paths, driver, clock, wake: () => this.steps.update() };
    this.tracer = new Tracer(rules);
    this.steps = new RunningSteps({
      ...options,
      tracer: this.tracer,
      isBaseAtRest: (now) => this.surroundings.odometry.isAtRest(now),
      ended: (id, { uses }, outcome) => {
        const problem = outcome.problem && this.explain(outcome.problem);
        if (uses === "base") {
          this.lastProblem = problem && !BY_REQUEST.includes(problem.code) ? problem : null;
          motors.stepEnded(!problem);
        }
        // The hub must see the pose at rest before it starts the next step.
        this.report();
        tell({ type: "done", id, ...outcome, problem });
        if (!this.steps.isMoving) this.events.emit("rested");
      },
    });
    this.senses = this.sensesFor();
  }

  start(): void {
    const { driver, brake, tell } = this.options;
    driver.start(this.senses);
    brake?.start({
      changed: () => this.steps.update(),
      lost: (reason) => {
        void this.interrupt(reason);
        tell({ type: "brakeLost" });
      },
    });
  }

  /** Does what is due. Returns the milliseconds after which it must be called again. */
  tick(): number {
    const { steps } = this;
    const now = this.options.clock.monotonic();
    steps.tick();
    const isIdle = steps.isIdle && this.surroundings.odometry.isAtRest(now);
    return Math.min(isIdle ? IDLE_TICK_MS : TICK_MS, Math.ceil(steps.nextDeadline - now));
  }

  /** Ends whatever moves, and resolves once it is at rest. */
  async interrupt(reason: string): Promise<void> {
    if (!this.steps.isMoving) return;
    const rested = once(this.events, "rested");
    this.steps.halt({ code: "interrupted", reason });
    await rested;
  }

  hear(message: ToMotion): void {
    if (message.type === "stopped") {
      this.setStopped(message.stopped);
      this.events.emit(message.stopped ? "latched" : "released");
    } else if (message.type === "renew") {
      this.steps.renew(message.id, message.lease, message.deadline);
    } else if (message.type === "abort") {
      this.previews.get(message.id)?.abort(Refusal.of(CANCELLED));
      this.steps.stop(message.id, CANCELLED);
    } else if (message.type === "zones") {
      this.surroundings.zones = message.zones;
    } else if (message.type === "health") {
      this.health = message.checks;
    } else {
      try {
        this.serve(message);
      } catch (error) {
        this.refuse(message.id, error);
      }
    }
  }

  /** Tells the hub and the driver's diagnostics the robot's state. */
  report(): RobotState {
    const { config, clock, driver, tell } = this.options;
    const { base, fault } = this.steps;
    const path = base?.activity instanceof BaseMotion ? base.activity.path : [];
    const sensed = sensedState(this.parts.rules, path, clock.monotonic());
    const state: RobotState = {
      ...sensed,
      fault: sensed.fault ? this.explain(sensed.fault) : (fault ?? null),
      held: base ? base.waitingFor : this.lastProblem,
      joints: driver.peripherals?.joints ?? null,
      people: driver.people,
      ...(config.robot.watchOnly && { watchOnly: true }),
    };
    const trace = this.tracer.take(clock.monotonic(), !!base);
    tell({ type: "state", state, trace, armLimits: driver.peripherals?.armLimits });
    driver.diagnose?.(state, this.stopped, this.health);
    return state;
  }

  private refuse(id: number, error: unknown): void {
    const problem = this.explain(problemOf(error));
    // The hub must know of the fault first, to tell whether it is only a hiccup.
    if (problem.code === "sensor_fault") this.report();
    this.options.tell({ type: "done", id, problem, refused: true });
  }

  private serve(call: Call & { id: number }): void {
    const { driver, tell } = this.options;
    const { id } = call;
    if (call.type === "run") {
      const activity = this.activityFor(call.step, call.bounds);
      if (activity.uses !== "nothing") this.requireMayMove(activity);
      this.steps.start(id, activity, call.deadline);
    } else if (call.type === "preview") {
      const controller = new AbortController();
      this.previews.set(id, controller);
      const context = { ...this.parts, map: this.map, signal: controller.signal };
      previewSteps(context, call.steps, call.bounds)
        .then((value) => tell({ type: "done", id, value }))
        .catch((error) => this.refuse(id, error))
        .finally(() => this.previews.delete(id));
    } else if (call.type === "scene") {
      tell({ type: "done", id, value: driver.scene?.() });
    } else {
      if (!driver.dropObstacle) throw new Refusal("unavailable", "the robot is not simulated");
      driver.dropObstacle(call.centre, call.radius);
      this.report();
      tell({ type: "done", id });
    }
  }

  private activityFor(step: RobotStep, bounds: Bounds & StepTerms): Activity {
    const { config, clock, driver } = this.options;
    if (step.kind !== "arm" && step.kind !== "ros") {
      return new BaseMotion(this.parts, step, bounds, clock.monotonic());
    }
    const tool = step.kind === "ros" ? config.tools[step.tool] : undefined;
    const base = {
      stop: () => this.steps.sendZeros(),
      isAtRest: (now: number) => this.surroundings.odometry.isAtRest(now),
    };
    return new DeviceCall({
      step,
      peripherals: driver.peripherals,
      onlyReads: tool?.ros?.read !== undefined,
      base: tool?.device === "base" ? base : undefined,
      isRelayed: tool?.ros?.relayedTo !== undefined,
      wake: this.parts.wake,
    });
  }

  private requireMayMove(activity: Activity): void {
    const { steps } = this;
    const barred = this.stopped ? STOPPED : this.surroundings.hardwareStop;
    if (barred) throw Refusal.of(barred);
    if (this.options.config.robot.watchOnly) throw this.rehearse(activity);
    if (steps.fault) throw Refusal.of(steps.fault);
    if (activity.uses === "base" && steps.base)
      throw new Refusal("device_busy", "the base is busy");
  }

  /** In watch-only mode, a step ends with what the guard made of it. */
  private rehearse(activity: Activity): Refusal {
    const reason = "the gateway is watch-only, so nothing was sent to the robot";
    if (!(activity instanceof BaseMotion)) return new Refusal("unavailable", reason);
    const problem = activity.rehearse(this.options.clock.monotonic());
    const verdict = problem ? `held it: ${problem.reason}` : "let it start";
    return new Refusal("unavailable", `${reason}; the guard would have ${verdict}`);
  }

  private setStopped(stopped: boolean): void {
    const latches = stopped && !this.stopped;
    this.stopped = stopped;
    if (latches) this.steps.halt(STOPPED);
  }

  private sensesFor(): Senses {
    const { paths, tell } = this.options;
    const { steps, surroundings } = this;
    return {
      scan: (reading) => {
        surroundings.takeScan(reading);
        steps.update();
      },
      depth: (reading) => {
        surroundings.takeDepth(reading);
        steps.update();
      },
      // A ring of sonars sends hundreds a second, so they wait for the guard's next turn.
      range: (reading) => surroundings.takeRange(reading),
      odometry: (reading) => surroundings.takeOdometry(reading),
      localization: (reading) => surroundings.takeLocalization(reading),
      map: (map) => {
        this.map = map;
        paths.setMap(map);
        tell({ type: "map", map });
      },
      battery: (charge) => surroundings.takeBattery(charge),
      hazard: (input, isActive) => {
        const isNew = isActive && !surroundings.hazards.has(input.name);
        surroundings.takeHazard(input, isActive);
        // The guard sees to the base, but a hardware stop is for the arm and the tools too.
        const { hardwareStop } = surroundings;
        if (hardwareStop && steps.isMoving) steps.halt(hardwareStop);
        else steps.update();
        if (isNew) this.tracer.noteHazard(input, this.options.clock.monotonic());
      },
      stopRequested: () => {
        this.setStopped(true);
        return this.askHub("stop", "latched");
      },
      releaseRequested: async () => !this.stopped || this.askHub("release", "released"),
    };
  }

  private askHub(type: "stop" | "release", answer: "latched" | "released"): Promise<boolean> {
    this.options.tell({ type });
    return once(this.events, answer, { signal: AbortSignal.timeout(HUB_ANSWER_MS) }).then(
      () => true,
      () => false,
    );
  }

  /** The guard knows only that a sensor is silent. The driver may know why. */
  private explain(problem: Problem): Problem {
    const { driver, depth } = this.options;
    const hints = [...(driver.hints ?? []), ...(depth?.hints ?? [])];
    if (problem.code !== "sensor_fault" || hints.length === 0) return problem;
    return { ...problem, reason: `${problem.reason} (${hints.join("; ")})` };
  }
}
