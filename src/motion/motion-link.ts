import { EventEmitter } from "node:events";
import type { Logger } from "pino";
import type { Config } from "../config/schema.js";
import type { Point, Pose } from "../geometry/pose.js";
import type { SimScene } from "../protocol/camera.js";
import type { Clock } from "../protocol/clock.js";
import { type Problem, problemOf, Refusal } from "../protocol/problem.js";
import type {
  Bounds,
  Check,
  Preview,
  Robot,
  RobotEvents,
  RobotState,
  RobotStep,
  StepSupervisor,
  StepTerms,
} from "../protocol/robot.js";
import type { GridMap } from "../protocol/sensors.js";
import type { Zone } from "../protocol/site.js";
import { LEASE_MS, RENEW_MS } from "../safety/timing.js";
import { Child } from "./child.js";
import { HiccupWatch } from "./hiccup-watch.js";
import type { Call, Configure, FromMotion, ToMotion } from "./messages.js";

const PREVIEW_MS = 30_000;
/** A cold process's first readings are stale by the time it reports them. */
const WARM_UP_MS = 500;
const NOT_RUNNING: Problem = { code: "sensor_fault", reason: "the motion process is not running" };
/** For a call that nobody can cancel. */
const NEVER = new AbortController().signal;

export interface MotionLinkOptions {
  config: Config;
  clock: Clock;
  log: Logger;
  /** From `--ros-args` on, as a launch file appends them. */
  rosArguments: string[];
}

type StepNews = FromMotion & { type: "waiting" | "leaseWanted" };

interface Waiting {
  resolve(value?: unknown): void;
  reject(why: unknown): void;
  heard?(message: StepNews): void;
}

/** The hub's handle on the motion process. It starts it again if it dies or hangs. */
export class MotionLink extends EventEmitter<RobotEvents> implements Robot {
  state: RobotState | undefined;
  trace: Robot["trace"];
  map: GridMap | undefined;
  armLimits: Robot["armLimits"];
  readonly hiccup = new HiccupWatch();
  private readonly child: Child<FromMotion, ToMotion | Configure>;
  private stage: "new" | "preloading" | "started" = "new";
  private readonly calls = new Map<number, Waiting>();
  private starting: Waiting | undefined;
  private lastCall = 0;
  private lastPose: Pose | undefined;
  private stopped = true;
  private zones: Record<string, Zone> = {};
  private health: Check[] = [];

  constructor(private readonly options: MotionLinkOptions) {
    super();
    this.child = new Child({
      script: "dist/motion/motion-main.js",
      args: [options.config.robot.driver],
      started: () => this.configure(),
      heard: (message) => this.hear(message),
      silent: () => this.lose(),
      exited: (cause) => this.exited(cause),
    });
  }

  /** Lets the process load its code while the hub loads its own. It touches no robot until `start`. */
  preload(): void {
    if (this.stage !== "new") return;
    this.stage = "preloading";
    this.child.start();
  }

  /** Resolves once the motion process reports no fault, or has reported one for a moment. */
  async start(): Promise<void> {
    await new Promise((resolve, reject) => {
      this.starting = { resolve, reject };
      this.preload();
      this.stage = "started";
      this.configure();
    }).finally(() => {
      this.starting = undefined;
    });
  }

  stop(): Promise<void> {
    return this.child.stop();
  }

  preview(steps: RobotStep[], bounds: Bounds, signal: AbortSignal): Promise<Preview> {
    return this.hiccup.outlast(() => this.previewOnce(steps, bounds, signal), signal);
  }

  run(step: RobotStep, bounds: Bounds & StepTerms, supervisor: StepSupervisor): Promise<unknown> {
    return this.hiccup.outlast((isRepeat) => {
      if (isRepeat) supervisor.checkAgain();
      return this.runOnce(step, bounds, supervisor);
    }, supervisor.signal);
  }

  private async previewOnce(
    steps: RobotStep[],
    bounds: Bounds,
    signal: AbortSignal,
  ): Promise<Preview> {
    signal.throwIfAborted();
    const id = ++this.lastCall;
    const giveUp = (why: unknown) => {
      this.child.send({ type: "abort", id });
      this.settle(id)?.reject(why);
    };
    const abort = () => giveUp(signal.reason);
    const overdue = setTimeout(
      giveUp,
      PREVIEW_MS,
      new Refusal("timeout", "the preview took too long"),
    );
    signal.addEventListener("abort", abort);
    try {
      return (await this.call(id, { type: "preview", steps, bounds })) as Preview;
    } finally {
      clearTimeout(overdue);
      signal.removeEventListener("abort", abort);
    }
  }

  private async runOnce(
    step: RobotStep,
    bounds: Bounds & StepTerms,
    supervisor: StepSupervisor,
  ): Promise<unknown> {
    const { signal } = supervisor;
    signal.throwIfAborted();
    const id = ++this.lastCall;
    let lease = 0;
    let refusal: unknown;
    const deadline = () => this.options.clock.monotonic() + LEASE_MS;
    const renew = () => this.child.send({ type: "renew", id, lease, deadline: deadline() });
    const renewal = setInterval(renew, RENEW_MS);
    const abort = () => {
      clearInterval(renewal);
      this.child.send({ type: "abort", id });
    };
    const heard = (message: StepNews) => {
      if (message.type === "waiting") return supervisor.waiting?.(message.problem);
      try {
        signal.throwIfAborted();
        supervisor.checkAgain();
        lease = message.lease;
        renew();
      } catch (error) {
        refusal = error;
        abort();
      }
    };
    signal.addEventListener("abort", abort);
    try {
      return await this.call(id, { type: "run", step, bounds, deadline: deadline() }, heard);
    } catch (error) {
      // `interrupted` may say that the robot has not stopped, which no refusal must hide.
      throw problemOf(error).code === "interrupted" ? error : (refusal ?? error);
    } finally {
      clearInterval(renewal);
      signal.removeEventListener("abort", abort);
    }
  }

  setStopped(stopped: boolean): void {
    this.stopped = stopped;
    this.child.send({ type: "stopped", stopped });
  }

  setZones(zones: Record<string, Zone>): void {
    this.zones = zones;
    this.child.send({ type: "zones", zones });
  }

  reportHealth(checks: Check[]): void {
    this.health = checks;
    this.child.send({ type: "health", checks });
  }

  async dropObstacle(centre: Point, radius: number): Promise<void> {
    await this.simulate({ type: "dropObstacle", centre, radius });
  }

  /** Only a simulated robot has one. */
  scene(): Promise<SimScene> {
    return this.simulate({ type: "scene" }) as Promise<SimScene>;
  }

  private simulate(call: Call): Promise<unknown> {
    return this.hiccup.outlast(() => this.call(++this.lastCall, call), NEVER);
  }

  private configure(): void {
    if (this.stage !== "started") return;
    const { config, rosArguments } = this.options;
    // A simulated robot stays where it was when its process is replaced.
    const sim = { ...config.sim, start: this.lastPose ?? config.sim.start };
    this.child.send({ config: { ...config, sim }, rosArguments });
    this.setZones(this.zones);
    this.setStopped(this.stopped);
    this.reportHealth(this.health);
  }

  private hear(message: FromMotion): void {
    if (message.type === "state") {
      this.state = message.state;
      this.trace = message.trace;
      this.lastPose = message.state.pose;
      this.armLimits = message.armLimits;
      this.hiccup.note(message.state);
      const { starting } = this;
      if (starting) setTimeout(starting.resolve, message.state.fault ? WARM_UP_MS : 0);
      this.emit("state");
    } else if (message.type === "done") {
      const call = this.settle(message.id);
      const { problem, refused, value } = message;
      if (problem) call?.reject(refused ? this.hiccup.refusal(problem) : Refusal.of(problem));
      else call?.resolve(value);
    } else if (message.type === "waiting" || message.type === "leaseWanted") {
      this.calls.get(message.id)?.heard?.(message);
    } else if (message.type === "map") {
      this.map = message.map;
    } else if (message.type === "failed") {
      if (this.starting) this.starting.reject(Refusal.of(message.problem));
      else this.options.log.error(message.problem, "the motion process could not start");
    } else {
      if (message.type === "brakeLost") this.hiccup.giveUp();
      this.emit(message.type);
      // The service waits for this, and a latch that was set already would not repeat itself.
      if (message.type === "stop") this.setStopped(this.stopped);
    }
  }

  private lose(): void {
    if (!this.state) return;
    this.state = undefined;
    this.hiccup.note(undefined);
    this.emit("state");
  }

  private exited(cause: string): void {
    const why = new Refusal("interrupted", `the motion process ended (${cause})`);
    if (cause !== "exit code 0") this.options.log.warn({ cause }, "the motion process ended");
    this.lose();
    this.hiccup.giveUp();
    this.starting?.reject(why);
    for (const id of this.calls.keys()) this.settle(id)?.reject(why);
    this.emit("exited");
  }

  private call(id: number, call: Call, heard?: Waiting["heard"]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (!this.state) throw this.hiccup.refusal(NOT_RUNNING);
      this.calls.set(id, { resolve, reject, heard });
      this.child.send({ ...call, id });
    });
  }

  private settle(id: number): Waiting | undefined {
    const call = this.calls.get(id);
    this.calls.delete(id);
    return call;
  }
}
