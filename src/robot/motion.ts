import type { Config } from "../config/schema.js";
import type { Clock } from "../protocol/clock.js";
import { STILL } from "../protocol/geometry.js";
import { type Problem, problemOf, Refusal } from "../protocol/problem.js";
import type { Driver } from "./driver.js";
import type { Call, FromMotion, ToMotion } from "./messages.js";
import { Pilot } from "./pilot.js";

const TICK_MS = 50;

interface Lease {
  id: number;
  deadline: number;
  /** Why it ended early. The hub is told once the base is at rest. */
  ended?: Problem;
}

/** Turns a step into velocities, for as long as the hub renews its lease. */
export class Motion {
  private readonly pilot: Pilot;
  private lease: Lease | undefined;
  private stopped = true;

  constructor(
    config: Config,
    private readonly driver: Driver,
    private readonly clock: Clock,
    private readonly tell: (message: FromMotion) => void,
  ) {
    this.pilot = new Pilot(config.base);
  }

  async start(): Promise<void> {
    await this.driver.start({
      scan: (scan) => {
        this.pilot.takeScan(scan);
        this.drive();
      },
      odometry: (odometry) => this.pilot.takeOdometry(odometry),
      map: (map) => this.tell({ type: "map", map }),
      localization() {},
      battery() {},
      hazard() {},
      brakeChanged() {},
      stopRequested() {},
      releaseRequested: async () => false,
    });
    setInterval(() => {
      this.drive();
      this.report();
    }, TICK_MS);
    this.report();
  }

  hear(message: ToMotion): void {
    const { lease } = this;
    if (message.type === "stopped") {
      this.stopped = message.stopped;
      this.drive();
    } else if (message.type === "renew") {
      // An expired lease never revives.
      if (lease?.id === message.id && this.clock.monotonic() < lease.deadline)
        lease.deadline = message.deadline;
    } else if (message.type === "abort") {
      if (lease?.id === message.id)
        lease.ended ??= { code: "cancelled", reason: "it was cancelled" };
      this.drive();
    } else if ("id" in message) {
      this.serve(message).catch((error) =>
        this.tell({ type: "done", id: message.id, problem: problemOf(error) }),
      );
    }
  }

  private async serve(call: Call & { id: number }): Promise<void> {
    const { id } = call;
    if (call.type === "preview") {
      this.tell({ type: "done", id, value: await this.pilot.preview(call.steps, call.bounds) });
    } else if (call.type === "dropObstacle") {
      if (!this.driver.dropObstacle) throw new Refusal("unavailable", "the robot is not simulated");
      this.driver.dropObstacle(call.centre, call.radius);
      this.tell({ type: "done", id });
    } else {
      if (this.lease) throw new Refusal("device_busy", "the base is busy");
      if (call.step.kind === "arm" || call.step.kind === "ros")
        throw new Refusal("unavailable", "the robot has no such device");
      this.lease = { id, deadline: call.deadline };
      this.pilot.begin(call.step, call.bounds, this.clock.monotonic());
    }
  }

  private drive(): void {
    const { lease, pilot } = this;
    if (!lease) return;
    const now = this.clock.monotonic();
    if (this.stopped) lease.ended ??= { code: "stopped", reason: "the robot is stopped" };
    if (now >= lease.deadline)
      lease.ended ??= { code: "interrupted", reason: "the hub fell silent" };
    if (lease.ended) pilot.abandon();
    const atRest = lease.ended && pilot.state(now).still;
    const { twist, ended } = atRest ? { twist: STILL, ended: lease.ended } : pilot.command(now);
    this.driver.publish(twist);
    if (!ended) return;
    this.lease = undefined;
    this.report();
    this.tell({ type: "done", id: lease.id, problem: ended === "succeeded" ? undefined : ended });
  }

  private report(): void {
    this.tell({
      type: "state",
      state: { ...this.pilot.state(this.clock.monotonic()), joints: null },
    });
  }
}
