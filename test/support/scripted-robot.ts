import { EventEmitter } from "node:events";
import { HiccupWatch } from "../../src/motion/hiccup-watch.js";
import type {
  Bounds,
  Preview,
  Robot,
  RobotEvents,
  RobotState,
  RobotStep,
  StepSupervisor,
  StepTerms,
} from "../../src/protocol/robot.js";

export interface ScriptedStep {
  step: RobotStep;
  bounds: Bounds & StepTerms;
  supervisor: StepSupervisor;
  ended: boolean;
  /** Without a cause, it has succeeded. */
  end(why?: unknown, result?: unknown): void;
}

/** The motion side as a test plays it: a step runs until the test ends it, or the hub aborts it. */
export class ScriptedRobot extends EventEmitter<RobotEvents> implements Robot {
  state = { pose: { x: 0, y: 0, yaw: 0 }, localized: true, still: true, fault: null } as RobotState;
  readonly hiccup = new HiccupWatch();
  map = undefined;
  armLimits = undefined;
  readonly steps: ScriptedStep[] = [];
  /** Gives what a preview finds, or throws its refusal. */
  onPreview: (
    bounds: Bounds,
    signal: AbortSignal,
    steps: RobotStep[],
  ) => Partial<Preview> | Promise<Partial<Preview>> = () => ({});

  async preview(steps: RobotStep[], bounds: Bounds, signal: AbortSignal): Promise<Preview> {
    const clear = { from: this.state.pose, path: [], terms: steps.map(() => ({})), warnings: [] };
    return { ...clear, ...(await this.onPreview(bounds, signal, steps)) };
  }

  run(step: RobotStep, bounds: Bounds & StepTerms, supervisor: StepSupervisor): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const end = (why?: unknown, result?: unknown) => {
        running.ended = true;
        if (why) reject(why);
        else resolve(result);
      };
      const running = { step, bounds, supervisor, ended: false, end };
      supervisor.signal.addEventListener("abort", () => end(supervisor.signal.reason));
      this.steps.push(running);
    });
  }

  moveTo(pose: RobotState["pose"]): void {
    this.state = { ...this.state, pose };
    this.emit("state");
  }

  get running(): ScriptedStep | undefined {
    return this.steps.find(({ ended }) => !ended);
  }

  setStopped(): void {}
  setZones(): void {}
  reportHealth(): void {}
  async dropObstacle(): Promise<void> {}
}
