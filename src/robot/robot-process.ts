import { type ChildProcess, fork } from "node:child_process";
import { EventEmitter, once } from "node:events";
import type { Logger } from "pino";
import { packagePath } from "../config/paths.js";
import type { Config } from "../config/schema.js";
import type { Clock } from "../protocol/clock.js";
import type { Point } from "../protocol/geometry.js";
import { Refusal } from "../protocol/problem.js";
import type {
  Bounds,
  Preview,
  Robot,
  RobotEvents,
  RobotState,
  RobotStep,
} from "../protocol/robot.js";
import type { GridMap } from "../protocol/sensors.js";
import type { Zone } from "../protocol/site.js";
import type { Call, FromMotion, ToMotion } from "./messages.js";

const RENEW_MS = 50;
const LEASE_MS = 200;
const RESTART_MS = 1000;

export interface RobotProcessOptions {
  config: Config;
  clock: Clock;
  log: Logger;
  /** From `--ros-args` on, as a launch file appends them. */
  rosArguments: string[];
}

/** The hub's handle on the motion process. It starts it again if it dies. */
export class RobotProcess extends EventEmitter<RobotEvents & { error: [Error] }> implements Robot {
  state: RobotState | undefined;
  map: GridMap | undefined;
  readonly armLimits = undefined;
  private child: ChildProcess | undefined;
  private readonly calls = new Map<
    number,
    { resolve(value: unknown): void; reject(why: Refusal): void }
  >();
  private lastCall = 0;
  private stopped = true;
  private zones: Record<string, Zone> = {};
  private closing = false;

  constructor(private readonly options: RobotProcessOptions) {
    super();
  }

  /** Resolves once the motion process has reported. */
  async start(): Promise<void> {
    this.spawn();
    await once(this, "state");
  }

  async stop(): Promise<void> {
    this.closing = true;
    if (!this.child?.connected) return;
    const exited = once(this.child, "exit");
    this.child.disconnect();
    await exited;
  }

  preview(steps: RobotStep[], bounds: Bounds): Promise<Preview> {
    return this.call({ type: "preview", steps, bounds }) as Promise<Preview>;
  }

  async run(step: RobotStep, bounds: Bounds, signal: AbortSignal): Promise<unknown> {
    signal.throwIfAborted();
    const deadline = () => this.options.clock.monotonic() + LEASE_MS;
    const done = this.call({ type: "run", step, bounds, deadline: deadline() });
    const id = this.lastCall;
    const renewal = setInterval(
      () => signal.aborted || this.send({ type: "renew", id, deadline: deadline() }),
      RENEW_MS,
    );
    const abort = () => this.send({ type: "abort", id });
    signal.addEventListener("abort", abort);
    try {
      return await done;
    } finally {
      clearInterval(renewal);
      signal.removeEventListener("abort", abort);
    }
  }

  setStopped(stopped: boolean): void {
    this.stopped = stopped;
    this.send({ type: "stopped", stopped });
  }

  setZones(zones: Record<string, Zone>): void {
    this.zones = zones;
    this.send({ type: "zones", zones });
  }

  reportHealth(): void {}

  async dropObstacle(centre: Point, radius: number): Promise<void> {
    await this.call({ type: "dropObstacle", centre, radius });
  }

  private spawn(): void {
    if (this.closing) return;
    const { config, log } = this.options;
    // Its stdout goes to stderr, because ours is for the ready line alone.
    this.child = fork(packagePath("dist/robot/motion-main.js"), {
      serialization: "advanced",
      stdio: ["ignore", 2, 2, "ipc"],
    });
    this.child.on("message", (message: FromMotion) => this.hear(message));
    this.child.on("error", (error) => log.warn({ error: error.message }, "motion process"));
    this.child.on("exit", () => {
      this.state = undefined;
      for (const { reject } of this.calls.values())
        reject(new Refusal("interrupted", "the motion process ended"));
      this.calls.clear();
      setTimeout(() => this.spawn(), RESTART_MS).unref();
    });
    this.send({ type: "configure", config });
    this.setZones(this.zones);
    this.setStopped(this.stopped);
  }

  private hear(message: FromMotion): void {
    if (message.type === "map") this.map = message.map;
    else if (message.type === "failed") this.emit("error", Refusal.of(message.problem));
    else if (message.type === "state") {
      this.state = message.state;
      this.emit("state");
    } else {
      const call = this.calls.get(message.id);
      this.calls.delete(message.id);
      if (message.problem) call?.reject(Refusal.of(message.problem));
      else call?.resolve(message.value);
    }
  }

  private call(call: Call): Promise<unknown> {
    const id = ++this.lastCall;
    return new Promise((resolve, reject) => {
      if (!this.state) throw new Refusal("sensor_fault", "the motion process is not running");
      this.calls.set(id, { resolve, reject });
      this.send({ ...call, id });
    });
  }

  private send(message: ToMotion): void {
    if (this.child?.connected) this.child.send(message);
  }
}
