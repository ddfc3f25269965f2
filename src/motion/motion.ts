import { EventEmitter, once } from "node:events";
import type { Config } from "../config/schema.js";
import type { Driver, Senses } from "../drivers/driver.js";
import type { Clock } from "../protocol/clock.js";
import { type Problem, problemOf, Refusal } from "../protocol/problem.js";
import type { Check, RobotState } from "../protocol/robot.js";
import type { GridMap } from "../protocol/sensors.js";
import { IDLE_TICK_MS, TICK_MS } from "../safety/timing.js";
import type { Brake } from "./brake-link.js";
import type { Call, FromMotion, ToMotion } from "./messages.js";
import type { Pilot } from "./pilot.js";
import { Steps } from "./steps.js";

const STOPPED: Problem = { code: "stopped", reason: "the robot is stopped" };
const HUB_ANSWER_MS = 2000;

export interface MotionOptions {
  config: Config;
  clock: Clock;
  driver: Driver;
  brake?: Brake;
  pilot: Pilot;
  /** From `base.mapFile`. */
  map?: GridMap;
  tell(message: FromMotion): void;
}

/** The motion process: it joins the hub's calls, the robot's senses and the running steps. */
export class Motion {
  private readonly steps: Steps;
  private readonly events = new EventEmitter<{ latched: []; released: []; rested: [] }>();
  private readonly hardwareStops = new Map<string, Problem>();
  private stopped = true;
  private health: Check[] = [];
  private hasZeroed = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly options: MotionOptions) {
    this.steps = new Steps({
      ...options,
      done: (id, { value, problem }) => {
        // The hub must see the pose at rest before it starts the next step.
        this.report();
        options.tell({ type: "done", id, value, problem: problem && this.explain(problem) });
        if (!this.steps.isMoving) this.events.emit("rested");
      },
    });
  }

  start(): void {
    const { map, driver } = this.options;
    const senses = this.senses();
    if (map) senses.map(map, true);
    driver.start(senses);
    this.options.brake?.start(() => this.steps.drive());
    this.tick();
  }

  /** Ends whatever moves, and resolves once it is at rest. */
  async interrupt(reason: string): Promise<void> {
    if (!this.steps.isMoving) return;
    const rested = once(this.events, "rested");
    this.steps.halt({ code: "interrupted", reason });
    await rested;
  }

  stop(): void {
    clearTimeout(this.timer);
    this.options.driver.stop();
  }

  hear(message: ToMotion): void {
    const { clock, pilot, tell } = this.options;
    if (message.type === "stopped") {
      this.setStopped(message.stopped);
      this.events.emit(message.stopped ? "latched" : "released");
    } else if (message.type === "renew") {
      this.steps.lease(message.id)?.renew(message.deadline, clock.monotonic());
    } else if (message.type === "abort") {
      this.steps.lease(message.id)?.end({ code: "cancelled", reason: "it was cancelled" });
      this.steps.drive();
    } else if (message.type === "zones") {
      pilot.setZones(message.zones);
    } else if (message.type === "health") {
      this.health = message.checks;
    } else {
      const { id } = message;
      this.serve(message).catch((error) =>
        tell({ type: "done", id, problem: this.explain(problemOf(error)) }),
      );
    }
  }

  private async serve(call: Call & { id: number }): Promise<void> {
    const { clock, driver, pilot, tell } = this.options;
    const { id } = call;
    if (call.type === "run") {
      const [hardwareStop] = this.hardwareStops.values();
      const barred = this.stopped ? STOPPED : hardwareStop;
      this.steps.start(id, call.step, call.bounds, call.deadline, barred);
      this.tick();
    } else if (call.type === "preview") {
      const value = await pilot.preview(call.steps, call.bounds, clock.monotonic());
      tell({ type: "done", id, value });
    } else {
      if (!driver.dropObstacle) throw new Refusal("unavailable", "the robot is not simulated");
      driver.dropObstacle(call.centre, call.radius);
      this.report();
      tell({ type: "done", id });
    }
  }

  private setStopped(stopped: boolean): void {
    const latches = stopped && !this.stopped;
    this.stopped = stopped;
    if (!latches) return;
    this.steps.halt(STOPPED);
    this.schedule(TICK_MS);
  }

  private senses(): Senses {
    const { pilot, tell } = this.options;
    const { steps, hardwareStops } = this;
    return {
      scan: (scan) => {
        pilot.takeScan(scan);
        steps.drive();
      },
      odometry: (odometry) => pilot.takeOdometry(odometry),
      localization: (localization) => pilot.takeLocalization(localization),
      map: (map, known) => {
        if (known) pilot.takeMap(map);
        tell({ type: "map", map });
      },
      battery: (charge) => pilot.takeBattery(charge),
      hazard: (name, kind, active) => {
        pilot.takeHazard(name, kind, active);
        if (!active) hardwareStops.delete(name);
        // The guard sees to the base, but a hardware stop is for the arm and the tools too.
        if (active && kind === "stop") {
          const problem: Problem = { code: "stopped", reason: `the hardware stop "${name}" is on` };
          hardwareStops.set(name, problem);
          if (steps.isMoving) steps.halt(problem);
        }
        steps.drive();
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

  private tick(): void {
    const { steps } = this;
    const { clock, driver } = this.options;
    // The base may still hold the last command of a gateway that lost all its processes at once.
    if (!this.hasZeroed && driver.reachesBase) {
      this.hasZeroed = true;
      steps.sendZeros();
    }
    steps.tick();
    const { still } = this.report();
    const period = steps.isIdle && still ? IDLE_TICK_MS : TICK_MS;
    this.schedule(Math.min(period, Math.ceil(steps.nextDeadline - clock.monotonic())));
  }

  private schedule(delay: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.tick(), Math.max(1, delay));
  }

  private report(): RobotState {
    const { config, clock, driver, pilot, tell } = this.options;
    const seen = pilot.state(clock.monotonic());
    const state: RobotState = {
      ...seen,
      fault: seen.fault ? this.explain(seen.fault) : (this.steps.fault ?? null),
      joints: driver.peripherals?.joints ?? null,
      ...(config.robot.watchOnly && { watchOnly: true }),
    };
    tell({ type: "state", state, armLimits: driver.peripherals?.armLimits });
    driver.diagnose?.(state, this.stopped, this.health);
    return state;
  }

  /** The guard knows only that a sensor is silent. The driver may know why. */
  private explain(problem: Problem): Problem {
    const { hints = [] } = this.options.driver;
    if (problem.code !== "sensor_fault" || hints.length === 0) return problem;
    return { ...problem, reason: `${problem.reason} (${hints.join("; ")})` };
  }
}
