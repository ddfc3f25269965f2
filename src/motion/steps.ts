import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../config/schema.js";
import type { Driver } from "../drivers/driver.js";
import { STILL } from "../geometry/velocity.js";
import type { Clock } from "../protocol/clock.js";
import { type Problem, problemOf, Refusal } from "../protocol/problem.js";
import type { Bounds, DeviceStep, RobotStep } from "../protocol/robot.js";
import { Lease } from "../safety/lease.js";
import { BRAKE_MS } from "../safety/timing.js";
import { BaseRun } from "./base-run.js";
import type { Brake } from "./brake-link.js";
import type { Pilot } from "./pilot.js";

/** After these, it goes quiet, so that a joystick or twist_mux can have the base. */
const ZERO_BURST = 5;
/** For a device to come to rest once it is told to. */
const DEVICE_REST_MS = 6000;

export interface StepsOptions {
  config: Config;
  clock: Clock;
  driver: Driver;
  brake?: Brake;
  pilot: Pilot;
  done(id: number, outcome: { value?: unknown; problem?: Problem }): void;
}

/** The running steps, each under its lease. Every velocity leaves through here. */
export class Steps {
  private base: BaseRun | undefined;
  /** Those that can move something, and those that only read. */
  private readonly moving = new Map<number, Lease>();
  private readonly reading = new Map<number, Lease>();
  private readonly awaitingCover = new Map<Lease, DeviceStep>();
  private zerosLeft = 0;
  /** A step has ended, and odometry has not shown the base at rest since. */
  private mayBeRolling = false;

  constructor(private readonly options: StepsOptions) {}

  get isMoving(): boolean {
    return this.moving.size > 0;
  }

  get fault(): Problem | undefined {
    const { driver, brake } = this.options;
    if (driver.fault || brake?.isReady !== false) return driver.fault;
    return { code: "sensor_fault", reason: "the brake is not ready" };
  }

  get isIdle(): boolean {
    return !this.isMoving && this.reading.size === 0 && this.zerosLeft === 0;
  }

  /** The next moment at which a lease could lapse. */
  get nextDeadline(): number {
    const live = [...this.moving.values()].filter((lease) => lease.covered && !lease.problem);
    return Math.min(...live.map((lease) => Math.min(lease.deadline, this.coversUntil)));
  }

  /** `barred` is why nothing may move now, if there is such a cause. */
  start(id: number, step: RobotStep, bounds: Bounds, deadline: number, barred?: Problem): void {
    const { config, clock, driver, pilot } = this.options;
    const now = clock.monotonic();
    const lease = new Lease(id, deadline, now);
    if (step.kind === "ros" && config.tools[step.tool]?.ros?.read) {
      this.reading.set(id, lease);
      void this.runDevice(lease, step);
      return;
    }
    if (barred) throw Refusal.of(barred);
    if (config.robot.watchOnly) throw this.rehearse(step, bounds, now);
    if (this.fault) throw Refusal.of(this.fault);
    if (step.kind === "arm" || step.kind === "ros") {
      this.awaitingCover.set(lease, step);
    } else {
      if (this.base) throw new Refusal("device_busy", "the base is busy");
      const { navigator } = driver;
      const wake = () => this.drive();
      this.base = new BaseRun({
        lease,
        step,
        bounds,
        base: config.base,
        pilot,
        navigator,
        clock,
        wake,
      });
    }
    this.moving.set(id, lease);
  }

  lease(id: number): Lease | undefined {
    return this.moving.get(id) ?? this.reading.get(id);
  }

  /** Sends zero first, whoever is driving, and then ends whatever moves. */
  halt(problem: Problem): void {
    this.sendZeros();
    for (const lease of this.moving.values()) lease.end(problem);
    this.drive();
  }

  sendZeros(): void {
    if (this.options.config.robot.watchOnly) return;
    this.options.driver.publish(STILL);
    this.zerosLeft = ZERO_BURST - 1;
  }

  /** Runs on every tick. */
  tick(): void {
    const { driver, clock, pilot } = this.options;
    // If the link to the base was down, it has heard none of the zeros so far.
    this.mayBeRolling &&= !pilot.isAtRest(clock.monotonic());
    if (!this.base && (this.zerosLeft > 0 || this.mayBeRolling)) driver.publish(STILL);
    if (this.zerosLeft > 0) this.zerosLeft--;
    const { fault } = this;
    if (fault) for (const lease of this.moving.values()) lease.end(fault);
    this.drive();
    const now = clock.monotonic();
    for (const lease of this.reading.values()) lease.check(now, Number.POSITIVE_INFINITY);
    if (this.isMoving) this.options.brake?.extend(now + BRAKE_MS);
  }

  /** Checks the leases, then runs the controller and the guard, and publishes. */
  drive(): void {
    if (!this.isMoving) return;
    const { driver, clock } = this.options;
    const now = clock.monotonic();
    for (const lease of this.moving.values()) lease.check(now, this.coversUntil);
    const { base } = this;
    if (base) {
      const { twist, ended } = base.command(now);
      // The controller took time, in which this process may have been frozen.
      base.lease.check(clock.monotonic(), this.coversUntil);
      driver.publish(base.lease.problem ? STILL : twist);
      if (ended) {
        this.base = undefined;
        this.zerosLeft = ZERO_BURST - 1;
        this.mayBeRolling = true;
        this.finish(base.lease, ended === "succeeded" ? {} : { problem: ended });
      }
    }
    for (const [lease, step] of this.awaitingCover) {
      if (!lease.covered && !lease.problem) continue;
      this.awaitingCover.delete(lease);
      void this.runDevice(lease, step);
    }
  }

  private get coversUntil(): number {
    return this.options.brake?.coversUntil ?? Number.POSITIVE_INFINITY;
  }

  private async runDevice(lease: Lease, step: DeviceStep): Promise<void> {
    const { peripherals } = this.options.driver;
    const { signal } = lease;
    try {
      signal.throwIfAborted();
      if (!peripherals) throw new Refusal("unavailable", "the robot has no such device");
      if (this.movesBase(step)) signal.addEventListener("abort", () => this.sendZeros());
      const overdue = once(signal, "abort")
        .then(() => sleep(DEVICE_REST_MS, undefined, { ref: false }))
        .then(() => signal.throwIfAborted());
      this.finish(lease, { value: await Promise.race([peripherals.run(step, signal), overdue]) });
    } catch (error) {
      this.finish(lease, { problem: lease.problem ?? problemOf(error) });
    }
  }

  /** Such a tool goes round the guard, and its cancel alone may leave the base rolling. */
  private movesBase(step: DeviceStep): boolean {
    return step.kind === "ros" && this.options.config.tools[step.tool]?.device === "base";
  }

  private finish({ id }: Lease, outcome: { value?: unknown; problem?: Problem }): void {
    this.reading.delete(id);
    if (this.moving.delete(id) && !this.isMoving) this.options.brake?.standDown();
    this.options.done(id, outcome);
  }

  /** In watch-only mode, a step ends with what the guard made of it. */
  private rehearse(step: RobotStep, bounds: Bounds, now: number): Refusal {
    const { pilot } = this.options;
    const reason = "the gateway is watch-only, so nothing was sent to the robot";
    if (step.kind === "arm" || step.kind === "ros") return new Refusal("unavailable", reason);
    pilot.begin(step, bounds, now);
    const { ended } = pilot.command(now);
    const objection = typeof ended === "object" ? ended : pilot.state(now).held;
    pilot.abandon();
    const verdict = objection ? `held it: ${objection.reason}` : "let it start";
    return new Refusal("unavailable", `${reason}; the guard would have ${verdict}`);
  }
}
