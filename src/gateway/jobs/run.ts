import type { Config } from "../../config/schema.js";
import { execute } from "../../missions/execute.js";
import { failed, type Progress, type Result } from "../../protocol/plan.js";
import { causeOf, type Problem } from "../../protocol/problem.js";
import type { Robot, StepSupervisor } from "../../protocol/robot.js";
import type { Message } from "../../router/message.js";
import type { Devices } from "../devices.js";
import { callsOf, type PreviewedCall, type PreviewedPlan } from "../plan.js";
import type { Scope } from "../rights.js";
import { perform } from "../tool.js";
import type { CardParts } from "./card.js";
import type { Charging } from "./charging.js";
import type { Order } from "./order.js";
import type { CheckParts } from "./order-check.js";
import type { Authority } from "./permit.js";

export type RunParts = CheckParts &
  CardParts & {
    config: Pick<Config, "tools">;
    robot: Pick<Robot, "preview" | "run" | "hiccup">;
    devices: Devices;
    charging: Pick<Charging, "isDueBefore" | "charge">;
  };

/** A job that holds its devices and may run. */
export interface Started {
  request: Message;
  order: Order;
  plan: PreviewedPlan;
  authority: Authority;
  /** The limits from its grants, which apply on top of those of the roles. */
  scopes: Scope[];
  signal: AbortSignal;
  /** Throws a Refusal if what allowed the job no longer holds. */
  requireAllowed(): void;
  report(progress: Progress): void;
}

export interface Run {
  /** Runs the job's program. It resolves, never rejects, once the robot is at rest. */
  finish(): Promise<Result>;
  /** Throws a Refusal if the run is past a limit that it must be ended for. */
  requireWithinLimits(): void;
}

/** Called with what a call has begun to wait for, and with null when it goes on. */
export type Waiting = (problem: Problem | null) => void;

/** Makes the calls of one job on the robot. */
export class Caller {
  constructor(
    private readonly parts: RunParts,
    private readonly job: Started,
  ) {}

  requireAllowed(): void {
    this.job.signal.throwIfAborted();
    this.job.requireAllowed();
  }

  make({ action, bounds }: PreviewedCall, waiting: Waiting): Promise<unknown> {
    return perform(action, this.parts.robot, bounds, this.supervisor(waiting));
  }

  /**
   * Charges or undocks before a `go_to` if that is due. Only a `go_to` qualifies, because it can
   * start from any pose. Returns the call as previewed from the charger, or undefined if nothing
   * was due.
   */
  chargeBefore(call: PreviewedCall, waiting: Waiting): Promise<PreviewedCall> | undefined {
    const { charging, robot, devices } = this.parts;
    const { action, bounds } = call;
    const trip = action.step;
    if (trip?.kind !== "go_to" || !charging.isDueBefore(trip, bounds)) return undefined;
    const { plan, signal } = this.job;
    waiting({ code: "low_battery", reason: "the robot charges first" });
    return charging.charge(plan.bounds, this.supervisor()).then(async () => {
      this.requireAllowed();
      devices.checkHeld(plan);
      const { terms } = await robot.preview([trip], plan.bounds, signal);
      return { action, bounds: { ...bounds, longestPath: terms[0]?.longestPath } };
    });
  }

  private supervisor(waiting?: Waiting): StepSupervisor {
    const { records, devices } = this.parts;
    const checkAgain = () => {
      // A command may have revoked something while the hub was not listening.
      records.store.noticeOutsideChanges();
      this.requireAllowed();
      devices.checkHeld(this.job.plan);
    };
    return { signal: this.job.signal, checkAgain, waiting };
  }
}

/** Flat steps: a program whose every call was previewed, and is on its card. */
export class StepsRun implements Run {
  constructor(
    private readonly parts: RunParts,
    private readonly job: Started,
  ) {}

  /** Flat steps have no limit on time or distance, so there is nothing to check. */
  requireWithinLimits(): void {}

  async finish(): Promise<Result> {
    const { records, config } = this.parts;
    const { plan, order, signal } = this.job;
    const caller = new Caller(this.parts, this.job);
    const calls = callsOf(plan);
    const results: unknown[] = [];
    const report: Waiting = (waiting) => {
      const step = { step: results.length + 1, steps: calls.length };
      if (plan.risk === "none") return;
      this.job.report({ outcome: "running", ...step, ...(waiting && { waiting }) });
    };
    const call = async () => {
      const previewed = calls[results.length] as PreviewedCall;
      caller.requireAllowed();
      const charged = caller.chargeBefore(previewed, report);
      const next = charged ? await charged : previewed;
      report(null);
      results.push(await caller.make(next, report));
      return results.at(-1);
    };
    try {
      // Wait until the start is on disk. Otherwise, after a power cut, the request could run again.
      const callsOut = plan.steps.some(({ tool }) => Object.hasOwn(config.tools, tool));
      if (plan.risk !== "none" || callsOut) await records.store.committed();
      const result = await execute(order.program, {}, { call, pause: async () => {} }).result;
      return { outcome: "succeeded", result };
    } catch (error) {
      const ended = failed(causeOf(error, signal), results.length);
      return results.length > 0 ? { ...ended, results } : ended;
    }
  }
}
