import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { REMEMBERED_MS } from "../../agents/history.js";
import { cardKeyOf } from "../../gateway/approvals.js";
import type { Operator } from "../../identity/operators.js";
import type { Progress, Result } from "../../protocol/plan.js";
import { Refusal } from "../../protocol/problem.js";
import { isProgress } from "../../protocol/progress-words.js";
import { asksForStop } from "../../protocol/stop.js";
import { fieldAt } from "../../protocol/template.js";
import type { Message } from "../../router/message.js";
import { OPERATORS_SESSION } from "../../router/operator-ports.js";
import { auditPage } from "../../store/audit-query.js";
import { type GoalBody, goalFrom } from "../goal.js";
import type { Services } from "../services.js";

const ENDED_KEPT = 50;
const TOLD_KEPT = 5;

/** A request to the gateway that needed an approval or a grant. */
export interface TrackedRequest {
  /** The key of its cards. */
  key: string;
  who: string;
  /** Who sent it to the gateway, and so holds its devices. */
  from: string;
  /** The id of its mission, once that has started. */
  mission?: string;
  /** Its latest card, and who signed that. */
  approval?: string;
  signers?: string[];
  status: Progress | Result;
}

/** A goal that an operator sent from the page. */
export interface SentGoal {
  id: string;
  by: string;
  goal: GoalBody;
  sentAt: number;
  status?: Progress | Result;
  /** The last things that its mission had to `tell`, and the id of the mission's report. */
  told: string[];
  mission?: string;
  /** The wall time until which the planner takes a new goal as an answer to this one's question. */
  replyBy: number;
}

const hasEnded = ({ status }: { status?: Progress | Result }) => !!status && !isProgress(status);

/** Without results and a mission's calls, which are large and would be sent with every change. */
function briefly(status: Progress | Result): Progress | Result {
  if (isProgress(status)) return status;
  if (status.outcome !== "succeeded") {
    return { outcome: status.outcome, code: status.code, reason: status.reason };
  }
  const answer = fieldAt(status.result, "answer");
  // The planner answers a question in words. A mission's value is not the gateway's word.
  const isAnswer = typeof answer === "string" && status.mission === undefined;
  return { outcome: "succeeded", result: isAnswer ? { answer } : undefined };
}

/** Puts the entry last, and forgets the entries that ended longest ago. */
function keep<Entry extends TrackedRequest | SentGoal>(
  all: Map<string, Entry>,
  key: string,
  entry: Entry,
) {
  all.delete(key);
  all.set(key, entry);
  if (!hasEnded(entry)) return;
  const ended = [...all].filter(([, other]) => hasEnded(other));
  for (const [old] of ended.slice(0, -ENDED_KEPT)) all.delete(old);
}

/** What the robot is doing and has lately done, so that a card can say what became of it. */
export class Activity extends EventEmitter<{ changed: [] }> {
  readonly runs = new Map<string, TrackedRequest>();
  readonly goals = new Map<string, SentGoal>();

  constructor(private readonly services: Services) {
    super();
    services.gateway.on("status", (request, status) => this.hear(request, status));
  }

  /**
   * Sends a goal without waiting for its answer. A browser opens only a few connections to a host,
   * and one must stay free for the stop button.
   */
  send(operator: Operator, body: unknown): string {
    const { operatorPorts, records, gateway } = this.services;
    const isStop = asksForStop(body);
    if (isStop) gateway.stopSwitch.latch(operator.name);
    const goal = isStop ? undefined : goalFrom(operator, body, records.clock);
    const id = goal?.id ?? randomUUID();
    const sent: SentGoal = {
      id,
      by: operator.name,
      goal: goal?.body ?? { text: "stop" },
      told: [],
      sentAt: records.clock.wall(),
      replyBy: records.clock.wall() + REMEMBERED_MS,
    };
    const note = (body?: unknown) => {
      const status = body as Progress | Result | undefined;
      const told = status?.outcome === "running" && status.told;
      if (told) sent.told = [...sent.told, told].slice(-TOLD_KEPT);
      if (status && "mission" in status) sent.mission = status.mission;
      sent.status = status && briefly(status);
      keep(this.goals, id, sent);
      this.emit("changed");
    };
    if (goal) {
      const port = operatorPorts.of(operator);
      note();
      void port.request(goal, note).then(note);
    } else note({ outcome: "succeeded" });
    return id;
  }

  async cancel(operator: Operator, request: string): Promise<void> {
    const result = await this.services.operatorPorts.of(operator).request({
      to: "gateway",
      type: "tool.request",
      session: OPERATORS_SESSION,
      body: { tool: "cancel", args: { request } },
    });
    if (result.outcome !== "succeeded") throw Refusal.of(result);
  }

  /** How the request of a card has ended, if it has. Unlike `runs`, this outlasts a restart. */
  finalOf(key: string): Progress | Result | undefined {
    const { log } = this.services.router;
    const request = log.get(Number(/^r(\d{1,15})$/.exec(key)?.[1] ?? 0));
    const final = request?.recipient === "gateway" && log.finalAnswerTo(request);
    return final ? briefly(final.body as Result) : undefined;
  }

  private hear(request: Message, status: Progress | Result): void {
    const { from, chain, task } = request;
    const key = cardKeyOf(request);
    const before = this.runs.get(key);
    // Harmless requests get no drafts.
    if (hasEnded({ status }) && !before) return;
    const run: TrackedRequest = {
      key,
      who: chain[0] ?? from,
      from,
      ...before,
      status: briefly(status),
    };
    if (run.status.outcome === "awaiting_approval") {
      [run.approval, run.signers] = [run.status.approval, undefined];
    } else if (run.status.outcome === "running") {
      run.signers ??= this.signersOf(task);
      run.mission = run.status.mission;
    }
    keep(this.runs, key, run);
    this.emit("changed");
  }

  /** For a run that has just started, whose row is therefore among the last few. */
  private signersOf(task: string): string[] {
    const { entries } = auditPage(this.services.records.store, {}, { limit: 20 });
    const started = entries.find((row) => row.kind === "tool.started" && row.task === task);
    return (started?.detail as { signers?: string[] } | undefined)?.signers ?? [];
  }
}
