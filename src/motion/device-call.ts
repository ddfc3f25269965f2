import type { Peripherals } from "../drivers/driver.js";
import { type Problem, problemOf } from "../protocol/problem.js";
import type { DeviceStep } from "../protocol/robot.js";
import type { Activity, Outcome, Progress } from "./activity.js";

const NO_DEVICE: Problem = { code: "unavailable", reason: "the robot has no such device" };
const NO_JOINTS: Problem = { code: "sensor_fault", reason: "the arm has no fresh joint states" };

export interface DeviceCallOptions {
  step: DeviceStep;
  peripherals: Peripherals | undefined;
  onlyReads: boolean;
  /** Set for a tool that drives the base itself. Its cancel alone may leave the base rolling. */
  stopBase?(): void;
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

  constructor(private readonly options: DeviceCallOptions) {
    this.uses = options.onlyReads ? "nothing" : "device";
    this.canResume = options.onlyReads || options.step.kind === "arm";
  }

  problem(): Problem | undefined {
    const { peripherals, stopBase } = this.options;
    if (!peripherals) return NO_DEVICE;
    return stopBase && peripherals.overhang?.();
  }

  outage(now: number): { problem: Problem; since: number } | undefined {
    const { step, peripherals } = this.options;
    const isUnsensed = step.kind === "arm" && peripherals?.joints === null;
    return isUnsensed ? { problem: NO_JOINTS, since: now } : undefined;
  }

  start(_now: number, signal: AbortSignal): void {
    const { step, peripherals, stopBase, wake } = this.options;
    if (stopBase) signal.addEventListener("abort", stopBase);
    this.isBusy = true;
    this.result = undefined;
    void peripherals
      ?.run(step, signal)
      .then(
        (value) => ({ value }),
        (error) => ({ problem: problemOf(error) }),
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

  hold(): void {}

  isAtRest(): boolean {
    return !this.isBusy;
  }

  outcome(): Outcome | undefined {
    return this.result;
  }
}
