import { failed } from "../../protocol/plan.js";
import { type Problem, Refusal } from "../../protocol/problem.js";
import type { Port } from "../../router/port.js";
import type { Router } from "../../router/router.js";
import type { Transaction } from "../../store/store.js";
import { notify } from "../service.js";
import { sourcesOf } from "./briefing.js";
import type { Stage, Workflow } from "./definition.js";
import { fill } from "./references.js";
import { newVisit, type Task } from "./task.js";

/** One task while an event changes it, with what the change is stored and sent through. */
export interface TaskUpdate {
  tx: Transaction;
  router: Router;
  port: Port;
  task: Task;
}

/** Takes back whatever the stage still waits for. */
export function withdraw({ tx, router, port, task }: TaskUpdate): void {
  const { visit, origin } = task;
  if (visit.signOff) router.inbox.remove(tx, visit.signOff);
  visit.signOff = undefined;
  for (const { id, seq, agent, question } of visit.pending.splice(0)) {
    if (question) router.inbox.remove(tx, question);
    else if (agent !== "gateway") {
      notify(router, port, {
        to: agent,
        type: "workflow.withdraw",
        body: { ask: id },
        cause: origin,
      });
    } else {
      const why = new Refusal("cancelled", "its workflow no longer waits for it");
      tx.afterCommit(() => router.requests.cancel(seq, why));
    }
  }
}

export function record({ router, task }: TaskUpdate, kind: string, detail: object): void {
  const { id, workflow, origin } = task;
  router.records.audit.record(kind, "workflows", { id, workflow, ...detail }, origin.task);
}

/** Closes the task, and gives whoever started it their one final. */
export function end(update: TaskUpdate, ending: NonNullable<Task["ending"]>): void {
  const { router, port, task } = update;
  withdraw(update);
  // What led to the result is in the messages.
  Object.assign(task, { open: false, ending, input: null, results: {}, visit: newVisit() });
  task.feedback = undefined;
  const code = ending.outcome === "succeeded" ? undefined : ending.code;
  record(update, `workflow.${ending.outcome}`, { stage: task.path.at(-1), code });
  const { id, origin } = task;
  notify(router, port, {
    // Beside its asks in the index of ids. A random one would cost the commit a page of its own.
    id: `${id}.end`,
    to: origin.from,
    type: "workflow.result",
    replyTo: origin.id,
    body: { id, ...ending },
    cause: origin,
  });
}

export function abandon(update: TaskUpdate, { code, reason }: Problem): void {
  const outcome = failed({ code, reason }).outcome === "cancelled" ? "cancelled" : "failed";
  const { path, results } = update.task;
  const kept = Object.entries(results).flatMap(([stage, { value, partial }]) =>
    partial ? [[stage, value]] : [],
  );
  const gathered = kept.length > 0 ? Object.fromEntries(kept) : undefined;
  end(update, {
    outcome,
    code,
    reason: `${path.at(-1)}: ${reason}`,
    ...(gathered && { gathered }),
  });
}

/**
 * The one place where a task changes stage. Returns the stage to begin, unless the task has ended.
 * `problem` is what to report if `to` is "failed".
 */
export function moveTo(
  update: TaskUpdate,
  workflow: Workflow,
  to: string,
  why: string,
  problem?: Problem,
): Stage | undefined {
  const { tx, task, router } = update;
  const stage = workflow.stages.get(to);
  if (to === "done") end(update, { outcome: "succeeded", result: resultOf(workflow, task) });
  else if (!stage)
    abandon(update, problem ?? { code: "denied", reason: "its route ends in failed" });
  else if (stage.maxVisits && task.path.filter((name) => name === to).length >= stage.maxVisits) {
    const last = problem ? `; ${problem.reason}` : "";
    const reason = `${to} has had its ${stage.maxVisits} visits${last}`;
    abandon(update, { code: problem?.code ?? "stalled", reason });
  } else {
    withdraw(update);
    record(update, "workflow.transition", { from: task.path.at(-1), to, why });
    router.loopGuard.noteProgress(tx, task.origin);
    task.path.push(to);
    task.visit = newVisit(stage.kind);
    return stage;
  }
  return undefined;
}

/** By default, the result of the last stage that has one. Verdicts and failures are not results. */
function resultOf(workflow: Workflow, task: Task): unknown {
  if (workflow.result !== undefined) return fill(workflow.result, sourcesOf(task));
  const results = task.path.map((name) => task.results[name]);
  return results.findLast((result) => result && !result.partial)?.value ?? null;
}
