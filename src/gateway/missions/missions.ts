import { type Operator, requireRole } from "../../identity/operators.js";
import type { Records } from "../../identity/records.js";
import { execute } from "../../missions/execute.js";
import type { MissionListing, MissionReport, UnknownCallDecision } from "../../protocol/mission.js";
import { failed, type Result } from "../../protocol/plan.js";
import { type Problem, Refusal } from "../../protocol/problem.js";
import type { Job } from "../jobs/job.js";
import type { JobSpec } from "../jobs/job-spec.js";
import { missionOrder } from "../jobs/order.js";
import type { Toolbox } from "../toolbox.js";
import { agreedTo } from "./continuations.js";
import { Journal, recordOf } from "./journal.js";
import type { MissionLog, StoredCall, StoredMission } from "./mission-log.js";
import { outcomeOf, Replay } from "./replay.js";
import type { Slices } from "./slices.js";
import type { Resumed } from "./tracked-mission.js";

const RESTARTED: Problem = { code: "interrupted", reason: "the gateway restarted before it ended" };

interface Parts {
  records: Pick<Records, "store" | "audit" | "clock">;
  missionLog: MissionLog;
  toolbox: Pick<Toolbox, "get" | "names">;
  slices: Slices;
  job(id: string): Job | undefined;
  jobs(): Job[];
  submitResumed(spec: JobSpec, stored: StoredMission, resumed: Resumed): void;
}

/** What people can do with missions: read their reports, and pause, resume or cancel them. */
export class Missions {
  constructor(private readonly parts: Parts) {}

  /** Lists missions, newest first. With an `agent`, only those that it asked for. */
  list(limit: number, agent?: string): MissionListing[] {
    return this.parts.missionLog.list(limit, agent);
  }

  /** Whether a run of the named mission that this agent sent still waits or runs. */
  isOpen(name: string, agent: string): boolean {
    return this.parts
      .jobs()
      .some(({ spec }) => spec.order.mission?.name === name && spec.request.from === agent);
  }

  async report(id: string): Promise<MissionReport> {
    this.require(id);
    const calls = (await this.parts.missionLog.calls(id)).flatMap((call) => call ?? []);
    const { listing, mission, result, gathered, resumable } = this.require(id);
    const unknownCall = this.unknownCallOf(calls);
    const canResume = resumable && !this.parts.job(id);
    return {
      ...{ ...listing, ...mission, id, result, gathered, calls: calls.map(recordOf) },
      resumable: canResume ? { unknownCall: unknownCall && recordOf(unknownCall) } : undefined,
    };
  }

  /**
   * Ends the running mission as `interrupted`, and holds the queue until it is resumed or
   * cancelled.
   */
  async pause(id: string, operator: Operator): Promise<void> {
    const { store, audit } = this.parts.records;
    requireRole(operator, "operator", "pausing a mission");
    const job = this.parts.job(id);
    if (!job?.isRunning || !job.plan.mission) {
      throw new Refusal("not_found", `the mission "${id}" is not running`);
    }
    job.abort(new Refusal("interrupted", `${operator.name} paused it`, [operator.name]));
    store.write((tx) => {
      if (job.plan.devices.length > 0) this.parts.missionLog.notePaused(tx, id);
      audit.record("mission.paused", operator.name, { mission: id }, job.spec.request.task);
    });
    await store.committed();
  }

  /**
   * Ends a mission for good. It cannot be resumed afterwards, even if it had already been cut off.
   */
  async cancel(id: string, operator: Operator): Promise<void> {
    const { records, missionLog } = this.parts;
    requireRole(operator, "operator", "cancelling a mission");
    const [stored, job] = [this.require(id), this.parts.job(id)];
    if (!job && !stored.resumable) throw new Refusal("conflict", `the mission "${id}" has ended`);
    job?.abort(new Refusal("cancelled", `${operator.name} cancelled it`, [operator.name]));
    records.store.write((tx) => {
      missionLog.forbidResuming(tx, id);
      records.audit.record(
        "mission.cancelled",
        operator.name,
        { mission: id },
        stored.request.task,
      );
    });
    await records.store.committed();
  }

  /**
   * Resumes a mission. The operator thereby approves the rest of it, within its original limits.
   */
  async resume(id: string, operator: Operator, decision?: UnknownCallDecision): Promise<void> {
    const { records, toolbox, missionLog } = this.parts;
    requireRole(operator, "operator", "resuming a mission");
    const { endedAt } = this.require(id).listing;
    const read = await missionLog.calls(id);
    const stored = this.require(id);
    // The calls just read are complete only if the mission had ended before, and has not run since.
    const isUnderWay = !!this.parts.job(id) || !endedAt || endedAt !== stored.listing.endedAt;
    if (isUnderWay || !stored.resumable || !stored.allowed) {
      const cause = isUnderWay ? "is under way" : "has ended for good";
      throw new Refusal("conflict", `the mission "${id}" ${cause}`);
    }
    if (read.includes(undefined)) throw new Refusal("unavailable", "its record is damaged");
    const calls = read as StoredCall[];
    const decided = this.decide(this.unknownCallOf(calls), decision, operator);
    const spec = {
      id,
      request: { ...stored.request, signal: new AbortController().signal },
      order: { ...missionOrder(stored.mission, toolbox.names()), words: stored.words, queue: true },
      age: undefined,
      agreed: agreedTo([operator.name], stored.allowed),
    };
    records.store.write(() => {
      const detail = { mission: id, decision };
      records.audit.record("mission.resumed", operator.name, detail, stored.request.task);
      this.parts.submitResumed(spec, stored, { calls, decided });
    });
    await records.store.committed();
  }

  /** The final of a mission that a restart cut off, with all that it had gathered. */
  async cutOff(stored: StoredMission): Promise<Result> {
    const { records, missionLog: log } = this.parts;
    const calls = (await log.calls(stored.id)).flatMap((call) => call ?? []);
    const last = calls.at(-1);
    const journal = new Journal({ store: records.store, log }, stored, calls.slice(0, -1));
    if (last) journal.add(last.cut && !last.error ? { ...last, error: RESTARTED } : last);
    const gathered = stored.allowed && (await this.variablesAfter(stored, calls));
    const result = { ...failed(RESTARTED), gathered };
    return { ...result, ...journal.record(result) };
  }

  private async variablesAfter({ mission }: StoredMission, calls: StoredCall[]) {
    const { toolbox, slices } = this.parts;
    const replay = new Replay(calls);
    try {
      const { program } = missionOrder(mission, toolbox.names());
      const execution = execute(program, mission.inputs, {
        pause: () => slices.next(),
        async call(call) {
          const recorded = replay.recordOf(call);
          if (!recorded) throw Refusal.of(RESTARTED);
          return outcomeOf(recorded);
        },
      });
      await execution.result.catch(() => {});
      return execution.variables();
    } catch {
      // A tool that it names has left the config. Its calls are on the record all the same.
      return undefined;
    }
  }

  private unknownCallOf(calls: StoredCall[]): StoredCall | undefined {
    const last = calls.at(-1);
    return last?.cut === "during" && !this.parts.toolbox.get(last.tool)?.repeatable
      ? last
      : undefined;
  }

  /**
   * Applies the operator's decision about a call whose effect is unknown. Returns the record to
   * replay in its place, or undefined if the call is to be made again.
   */
  private decide(
    unknown: StoredCall | undefined,
    decision: UnknownCallDecision | undefined,
    { name }: Operator,
  ): StoredCall | undefined {
    if (!unknown || decision === "repeat") return undefined;
    const { tool, args, line } = unknown;
    if (!decision) {
      const call = `${tool}(${JSON.stringify(args).slice(0, 500)}) on line ${line}`;
      const choices = "repeat it, or go on as if it were done or had failed";
      throw new Refusal(
        "needs_clarification",
        `${call} may or may not have taken effect: ${choices}`,
      );
    }
    const at = new Date(this.parts.records.clock.wall()).toISOString();
    const error: Problem = { code: "tool_failed", reason: `${name} says that it failed` };
    return { tool, args, line, at, seconds: 0, ...(decision === "failed" && { error }) };
  }

  private require(id: string): StoredMission {
    const stored = this.parts.missionLog.get(id);
    if (!stored) throw new Refusal("not_found", `there is no mission "${id}"`);
    return stored;
  }
}
