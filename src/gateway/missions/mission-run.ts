import { type Call, execute } from "../../missions/execute.js";
import { failed, type Result } from "../../protocol/plan.js";
import {
  type Code,
  causeOf,
  needsPersonToGoOn,
  type Problem,
  Refusal,
} from "../../protocol/problem.js";
import type { Odometer } from "../jobs/odometer.js";
import type { MissionOrder } from "../jobs/order.js";
import { Caller, type Run, type RunParts, type Started, type Waiting } from "../jobs/run.js";
import type { PreviewedCall } from "../plan.js";
import { motionsOf, type Tool } from "../tool.js";
import { CallCheck } from "./call-check.js";
import type { Journal } from "./journal.js";
import type { Allowed, StoredCall } from "./mission-log.js";
import { outcomeOf, Replay } from "./replay.js";
import type { Slices } from "./slices.js";

/**
 * The failures that always end a mission, even inside a `try`. They mean a stop, a lost right, a
 * spent limit, or a call whose effect is unknown.
 */
const ENDING: Code[] = [
  "stopped",
  "cancelled",
  "interrupted",
  "not_permitted",
  "not_a_member",
  "limit_reached",
  "device_busy",
  "unhealthy",
  "low_battery",
  "internal_error",
];

/** Temporary conditions after which a mission can be resumed, as it can after a stop or a fault. */
const PASSING: Code[] = ["low_battery", "unhealthy", "device_busy", "expired"];

export const mayResumeAfter = (code: Code) => needsPersonToGoOn(code) || PASSING.includes(code);

const DRAFT_EVERY_MS = 500;

export type MissionParts = RunParts & { odometer: Pick<Odometer, "metres">; slices: Slices };

export interface MissionStart {
  id: string;
  allowed: Allowed;
  journal: Journal;
  /** The calls of earlier runs, if it is resumed. */
  earlier: StoredCall[];
  /** Whether people saw a preview from the pose at which it now starts. */
  isPreviewed: boolean;
}

/** Runs a mission, keeps the record of its calls, and keeps its time. */
export class MissionRun implements Run {
  private readonly caller: Caller;
  private readonly check: CallCheck;
  private readonly replay: Replay;
  /** When its time limit is reached, on the monotonic clock. Time spent charging does not count. */
  private deadline: number;
  private lastDraft: { tool: string; at: number } | undefined;
  /**
   * Set if the last call failed. It is that call's record, marked so that a resume would repeat it.
   */
  private lastFailure: StoredCall | undefined;

  constructor(
    private readonly parts: MissionParts,
    private readonly job: Started,
    private readonly start: MissionStart,
  ) {
    this.caller = new Caller(parts, job);
    this.check = new CallCheck(parts, job, start.allowed);
    this.replay = new Replay(start.earlier);
    if (start.isPreviewed) this.check.restPose = parts.robot.state?.pose;
    this.deadline = parts.records.clock.monotonic() + start.allowed.limits.seconds * 1000;
  }

  requireWithinLimits(): void {
    if (this.parts.records.clock.monotonic() < this.deadline) return;
    const { seconds } = this.start.allowed.limits;
    throw new Refusal("limit_reached", `it has run for the ${seconds} s that it was allowed`);
  }

  async finish(): Promise<Result> {
    const { order, signal } = this.job;
    const { journal } = this.start;
    const pause = async () => {
      await this.parts.slices.next();
      signal.throwIfAborted();
    };
    try {
      // Wait until the start is on disk. Until then a restart would find it queued, and run it
      // again.
      await this.parts.records.store.committed();
    } catch (error) {
      return failed(causeOf(error, signal));
    }
    await this.parts.slices.next();
    const host = { call: (call: Call) => this.call(call), pause };
    const execution = execute(order.program, (order as MissionOrder).mission.inputs, host);
    const ended: Result = await execution.result.then(
      (result) => ({ outcome: "succeeded", result }),
      (error) => ({ ...failed(causeOf(error, signal)), gathered: execution.variables() }),
    );
    const { lastFailure } = this;
    const code = lastFailure?.error?.code;
    // A resume must make that call again. A replay of its failure would only end the mission again.
    if (code && ended.outcome !== "succeeded" && ended.code === code && mayResumeAfter(code)) {
      journal.replaceLast(lastFailure);
    }
    return { ...ended, ...journal.record(ended) };
  }

  private async call(call: Call): Promise<unknown> {
    if (!this.parts.slices.hasTime) await this.parts.slices.next();
    this.caller.requireAllowed();
    const recorded = this.replay.recordOf(call);
    if (recorded) this.recall(recorded);
    return outcomeOf(recorded ?? (await this.make(call)));
  }

  /** Counts a replayed call against the limits, as it was counted in the earlier run. */
  private recall(call: StoredCall): void {
    if (!call.uncounted) this.check.allowance.admit(call);
    this.check.allowance.travelled(call.metres ?? 0);
    this.deadline -= (call.seconds ?? 0) * 1000;
    if (this.parts.toolbox.get(call.tool)?.device === "base") this.check.restPose = call.pose;
  }

  /** Resolves with the call's record, unless what happened ends the mission. */
  private async make({ tool: name, args, line }: Call): Promise<StoredCall> {
    const { records, robot, toolbox, odometer } = this.parts;
    const { journal } = this.start;
    const tool = toolbox.get(name) as Tool;
    const now = () => new Date(records.clock.wall()).toISOString();
    const record: StoredCall = { tool: name, args, line, at: now(), uncounted: true };
    let began: { at: number; metres: number } | undefined;
    journal.requireRoom();
    this.lastFailure = undefined;
    try {
      const call = await this.prepare(record, tool);
      began = { at: records.clock.monotonic(), metres: odometer.metres };
      record.at = now();
      record.result = await this.perform(record, tool, call);
    } catch (error) {
      record.error = causeOf(error, this.job.signal);
    }
    const cut = began ? "during" : "before";
    if (record.error && this.endsMission(record.error, tool)) record.cut = cut;
    record.seconds = began ? Math.round(records.clock.monotonic() - began.at) / 1000 : 0;
    record.pose = robot.state?.pose;
    if (began && tool.device === "base") this.check.restPose = record.pose;
    if (began && name === "go_to") record.metres = odometer.metres - began.metres;
    this.check.allowance.travelled(record.metres ?? 0);
    journal.add(record);
    if (record.cut) throw Refusal.of(record.error as Problem);
    this.lastFailure = record.error && { ...record, cut };
    return record;
  }

  private endsMission({ code }: Problem, { device }: Tool): boolean {
    const moves = device === "base" || device === "arm";
    return this.job.signal.aborted || ENDING.includes(code) || (moves && needsPersonToGoOn(code));
  }

  private async prepare(record: StoredCall, tool: Tool): Promise<PreviewedCall> {
    const { devices, records, robot } = this.parts;
    // Some calls are worked out from the robot's pose.
    if (!robot.state) await robot.hiccup?.passed(this.job.signal);
    let call = this.check.admit({ tool: record.tool, args: record.args });
    record.uncounted = undefined;
    if (tool.device) devices.checkHeld(this.job.plan);
    const charging = this.caller.chargeBefore(call, this.waitingOf(record));
    if (charging) {
      const left = this.deadline - records.clock.monotonic();
      this.deadline = Number.POSITIVE_INFINITY;
      const charged = await charging.finally(() => {
        this.deadline = records.clock.monotonic() + left;
      });
      call = { ...call, ...charged };
    }
    const where = `Line ${record.line} of the running mission ${this.start.id}`;
    const authorised = await this.check.authorise(call, where);
    // A booking may have begun while it waited for a person.
    if (tool.device) devices.checkHeld(this.job.plan);
    return authorised;
  }

  private async perform(record: StoredCall, tool: Tool, call: PreviewedCall): Promise<unknown> {
    const { store, audit } = this.parts.records;
    const { request, authority } = this.job;
    const { action } = call;
    const waiting = this.waitingOf(record, { doing: action.summary });
    const acts = tool.risk !== "none" || !tool.repeatable;
    if (acts || tool.waits) this.start.journal.begin({ ...record, cut: "during" });
    if (action.told !== undefined) this.waitingOf(record, { told: action.told })(null);
    else if (tool.device || tool.waits || (acts && this.isDraftDue(tool))) waiting(null);
    if (acts) {
      const detail = {
        ...{ request: request.id, mission: this.start.id, tool: tool.name },
        ...{ signers: authority.signers, grants: authority.grants.map(({ id }) => id) },
        motions: motionsOf([action]),
      };
      store.write(() => audit.record("tool.started", request.from, detail, request.task));
      // Wait until the call is on disk. Otherwise, after a power cut, a resume could repeat it.
      await store.committed();
      this.caller.requireAllowed();
    }
    return this.caller.make(call, waiting);
  }

  /**
   * Limits the rate of drafts for repeated calls of one tool, since a draft costs more than a call.
   */
  private isDraftDue({ name }: Tool): boolean {
    const now = this.parts.records.clock.monotonic();
    return this.lastDraft?.tool !== name || now - this.lastDraft.at >= DRAFT_EVERY_MS;
  }

  private waitingOf(
    { tool, line }: StoredCall,
    extra: { doing?: string; told?: string } = {},
  ): Waiting {
    const { id: mission, journal } = this.start;
    const draft = {
      ...extra,
      outcome: "running",
      step: journal.length + 1,
      mission,
      line,
    } as const;
    return (waiting) => {
      this.lastDraft = { tool, at: this.parts.records.clock.monotonic() };
      this.job.report({ ...draft, ...(waiting && { waiting }) });
    };
  }
}
