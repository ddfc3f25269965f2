import type { Problem } from "../../protocol/problem.js";
import type { TaskStatus } from "../../protocol/task.js";
import type { Work } from "../work-table.js";

/** A value, and the agents whose words it may hold. Whatever acts on it gets their rights at most. */
export interface Sourced {
  value: unknown;
  chain: string[];
  /** Who gave it, as a card names them. */
  by?: string;
  /** It is what a stage had gathered when it failed. */
  partial?: boolean;
}

/** A message that the stage has sent, and whose final it waits for. */
export interface Ask {
  id: string;
  seq: number;
  /** As the workflow names it, which may be a capability. */
  to: string;
  agent: string;
  /** The inbox item of its question, while a person has yet to answer. */
  question?: string;
  /** For a tool request: it waits for approval. */
  held?: boolean;
}

/** The state of the current stage. Each visit begins afresh. */
export interface Visit {
  /** The stage's kind, to notice a workflow file that was changed under the task. */
  kind?: string;
  failures: number;
  pending: Ask[];
  /** The pending pool of a gather, or the approvals of a review so far. */
  pool: (Sourced & { to: string; agent: string })[];
  answers: { to: string; question: string; answer: string }[];
  /** The inbox item of a sign-off. */
  signOff?: string;
  /** Between a failure and its retry. */
  resting?: boolean;
  /** While the loop guard holds the task: whether its attempt begins, or goes on, afterwards. */
  suspended?: "before attempt" | "in attempt";
  /** The number of the attempt's first message. */
  since?: number;
}

/** What an operator said to a sign-off or a question. No message holds that. */
export interface Decision {
  at: number;
  /** The number of the last message before it. */
  after: number;
  by: string;
  kind: "accepted" | "rejected" | "answered";
  text?: string;
}

export interface Task extends Work {
  workflow: string;
  startedAt: number;
  input: unknown;
  /** Its motions may run under a standing grant: the start was fresh, with no restart since. */
  unattended: boolean;
  path: string[];
  agents: string[];
  results: Record<string, Sourced>;
  /** The last rejection, until the stage that it went back to has answered. */
  feedback?: Sourced;
  /** The last ones, oldest first. */
  decisions?: Decision[];
  asked: number;
  visit: Visit;
  ending?:
    | { outcome: "succeeded"; result: unknown }
    | ({ outcome: "failed" | "cancelled"; gathered?: Record<string, unknown> } & Problem);
}

export const newVisit = (kind?: string): Visit => ({
  kind,
  failures: 0,
  pending: [],
  pool: [],
  answers: [],
});

const MOST_DECISIONS = 20;

export function noteDecision(task: Task, decision: Decision): void {
  task.decisions = [...(task.decisions ?? []), decision].slice(-MOST_DECISIONS);
}

export function isBlocked({ visit }: Task): boolean {
  const { signOff, suspended, pending } = visit;
  return !!signOff || !!suspended || pending.some(({ question, held }) => question || held);
}

export function statusOf(task: Task): TaskStatus {
  const { id, workflow, origin, path, agents, visit, ending } = task;
  const problem = ending && ending.outcome !== "succeeded" ? ending : undefined;
  return {
    id,
    workflow,
    session: origin.session,
    task: origin.task,
    startedBy: origin.from,
    startedAt: new Date(task.startedAt).toISOString(),
    state: ending?.outcome ?? "running",
    stage: path.at(-1) ?? "",
    path: [...path],
    agents: [...agents],
    waitingFor: visit.pending.map(({ agent }) => agent),
    blocked: isBlocked(task),
    code: problem?.code,
    reason: problem?.reason,
  };
}
