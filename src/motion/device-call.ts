import { CancelIgnored, type Peripherals } from "../drivers/driver.js";
import { type Problem, problemOf } from "../protocol/problem.js";
import type { DeviceStep } from "../protocol/robot.js";
import { CANCEL_EVERY_MS, CANCEL_WATCH_MS } from "../safety/timing.js";
import type { Activity, Outcome, Progress } from "./activity.js";

const NO_DEVICE: Problem = { code: "unavailable", reason: "the robot has no such device" };
const NO_JOINTS: Problem = { code: "sensor_fault", reason: "the arm has no fresh joint states" };
const ROLLING =
  "the tool was cancelled, but odometry does not show the base at rest: stop it by hand";

export interface DeviceCallOptions {
  step: DeviceStep;
  peripherals: Peripherals | undefined;
  onlyReads: boolean;
  /** Set for a tool that drives the base itself. Its cancel alone may leave the base rolling. */
  base?: { stop(): void; isAtRest(now: number): boolean };
  /** Its goal passes a relay, which may answer a cancel and still deliver the goal. */
  isRelayed: boolean;
  /** Asks for the step to be updated now. */
  wake(): void;
}

/** A move of the arm, or a call of an integrator's ROS tool. */
export class DeviceCall implements Activity {
  readonly uses: Activity["uses"];
  /** An arm's move names where it ends. Any other tool's call might take effect twice. */
  readonly canResume: boolean;
  readonly stoppingMs = 6000;
  private isBusy = false;
  private result: Outcome | undefined;
  /** It was given up, so what it has set going must stop. */
  private isAbandoned = false;
  private ignoredCancel: string | undefined;
  private cancelledAt = -Infinity;
  /** Since when nothing has shown that the abandoned goal goes on. */
  private quietSince: number | undefined;
  /** The base has moved since the cancel, and has not stayed at rest for the whole watch. */
  private mayRollOn = false;

  constructor(private readonly options: DeviceCallOptions) {
    this.uses = options.onlyReads ? "nothing" : "device";
    this.canResume = options.onlyReads || options.step.kind === "arm";
  }

  get unstopped(): string | undefined {
    return this.mayRollOn ? ROLLING : this.ignoredCancel;
  }

  problem(): Problem | undefined {
    const { peripherals, base } = this.options;
    if (!peripherals) return NO_DEVICE;
    // A device that has ignored one cancel may ignore the next, so a pause must not resume it.
    if (this.ignoredCancel) return { code: "interrupted", reason: this.ignoredCancel };
    return base && peripherals.overhang?.();
  }

  outage(now: number): { problem: Problem; since: number } | undefined {
    const { step, peripherals } = this.options;
    const isUnsensed = step.kind === "arm" && peripherals?.joints === null;
    return isUnsensed ? { problem: NO_JOINTS, since: now } : undefined;
  }

  start(_now: number, signal: AbortSignal): void {
    const { step, peripherals, wake } = this.options;
    signal.addEventListener("abort", () => this.abandon());
    this.isAbandoned = false;
    this.isBusy = true;
    this.result = undefined;
    void peripherals
      ?.run(step, signal)
      .then(
        (value) => ({ value }),
        (error) => {
          const problem = problemOf(error);
          if (error instanceof CancelIgnored) this.ignoredCancel = problem.reason;
          if (this.ignoredCancel || problem.code === "timeout") this.abandon();
          return { problem };
        },
      )
      .then((result) => {
        this.result = result;
        this.isBusy = false;
        wake();
      });
  }

  advance(): Progress {
    return this.result ? "arrived" : {};
  }

  hold(now: number): void {
    if (!this.needsWatching) return;
    const { step, peripherals, base } = this.options;
    const isRolling = base?.isAtRest(now) === false;
    this.quietSince = isRolling || this.isBusy ? undefined : (this.quietSince ?? now);
    this.mayRollOn = isRolling || (this.mayRollOn && !this.isAtRest(now));
    if (now < this.cancelledAt + CANCEL_EVERY_MS) return;
    this.cancelledAt = now;
    peripherals?.cancel?.(step);
    if (isRolling) base?.stop();
  }

  isAtRest(now: number): boolean {
    if (this.isBusy) return false;
    return !this.needsWatching || now - (this.quietSince ?? now) >= CANCEL_WATCH_MS;
  }

  outcome(): Outcome | undefined {
    return this.result;
  }

  /** A goal's status is not proof enough where the base moves, or where a relay gives the status. */
  private get needsWatching(): boolean {
    const { base, isRelayed } = this.options;
    return this.isAbandoned && (base !== undefined || isRelayed);
  }

  private abandon(): void {
    this.isAbandoned = true;
    this.options.base?.stop();
  }
}
