import { bytesOf, MAX_ENVELOPE_BYTES } from "../../protocol/envelope.js";
import { type Problem, problemOf, Refusal } from "../../protocol/problem.js";
import { listInWords } from "../../protocol/quote.js";
import type { Message, Outgoing } from "../../router/message.js";
import { deadlineIn } from "../deadline.js";
import { excerpt } from "../text.js";
import { briefing, causeWithAuthors, requestOf, resultsFor, sourcesOf } from "./briefing.js";
import { asksGateway, type Stage, type Workflow } from "./definition.js";
import { ANY_OPERATOR } from "./load.js";
import { type Contribution, mergePool } from "./merge.js";
import { askOwner } from "./questions.js";
import { applies } from "./references.js";
import { gatheredBy, isWorthRetrying, readReply, verdictOf } from "./replies.js";
import type { Ask, Sourced, Task, Visit } from "./task.js";
import { abandon, moveTo, record, type TaskUpdate, withdraw } from "./transitions.js";

/** So that a briefing with every result still fits in an envelope. */
const MAX_STATE_BYTES = MAX_ENVELOPE_BYTES - 32 * 1024;
const MAX_QUESTIONS = 5;
/** Seconds between tries of a sign-off whose starter has no room in the inbox. */
const RETRY_SIGN_OFF = 60;

/** What one event does to one task. The caller then stores the task. */
export class StageRunner {
  private readonly task: Task;

  constructor(
    private readonly update: TaskUpdate,
    private readonly workflow: Workflow,
  ) {
    this.task = update.task;
  }

  go(to: string, why: string, problem?: Problem): void {
    if (moveTo(this.update, this.workflow, to, why, problem)) this.attempt();
  }

  /** The final of something that the stage asked. */
  hear(ask: Ask, message: Message): void {
    const { task, stage } = this;
    const { visit } = task;
    if (message.type === "human.ask") {
      this.holdForOwner(ask, message);
      return;
    }
    visit.pending.splice(visit.pending.indexOf(ask), 1);
    if (asksGateway(stage)) {
      this.hearGateway(message);
      return;
    }
    const reply = readReply(message);
    if (!task.agents.includes(ask.agent)) task.agents.push(ask.agent);
    const { chain } = message;
    if ("problem" in reply) this.lose(reply.problem);
    else if (stage.kind === "ask") this.complete({ value: reply.value, chain, by: ask.agent });
    else if (stage.kind === "review") this.review(ask, { value: reply.value, chain });
    else {
      visit.pool.push({ to: ask.to, agent: ask.agent, value: reply.value, chain });
      this.requireRoom();
      this.checkPool();
    }
  }

  /** The owner has answered, so the agent is asked anew, with the answer. */
  hearOwner(ask: Ask, question: string, answer: string): void {
    const { visit } = this.task;
    visit.pending.splice(visit.pending.indexOf(ask), 1);
    visit.answers.push({ to: ask.to, question, answer });
    this.setTimeoutAfterQuestion();
    this.askAll([ask.to]);
  }

  hearSignOff(approved: boolean, by: string, reasons: string[]): void {
    this.task.visit.signOff = undefined;
    if (approved) this.complete();
    else this.reject(by, reasons, []);
  }

  overdue(): void {
    const { task, stage } = this;
    const { visit } = task;
    const [first] = visit.pending;
    if (visit.suspended) {
      abandon(this.update, {
        code: "timeout",
        reason: "nobody resumed its suspended task in time",
      });
    } else if (visit.resting) this.attempt();
    else if (asksGateway(stage) && first) {
      // Only the gateway knows how far the steps got, so the task waits for its final.
      const { requests, records } = this.update.router;
      const why = new Refusal("timeout", `not done within ${stage.timeout} s`);
      records.store.afterCommit(() => requests.cancel(first.seq, why));
      task.deadline = undefined;
    } else if (this.isSuspended && !visit.signOff) this.waitForResume("in attempt");
    else if (stage.until === "deadline" && visit.pool.length > 0) this.completePool();
    else {
      const late = visit.pending.map(({ agent, question }) => agent + (question ? "'s owner" : ""));
      const who = late.join(", ") || stage.cast.join();
      this.fail({ code: "timeout", reason: `no answer in time from ${who}` });
    }
  }

  /** An operator has resumed the task. Agents who could not talk meanwhile get their time anew. */
  resume(): void {
    const { visit } = this.task;
    const { suspended } = visit;
    visit.suspended = undefined;
    if (suspended === "before attempt") this.attempt();
    else if (suspended) {
      this.waitFor(this.stage.timeout);
      this.setTimeoutAfterQuestion();
    }
  }

  private get isSuspended(): boolean {
    return this.update.router.loopGuard.isSuspended(this.task.origin);
  }

  private waitForResume(when: NonNullable<Visit["suspended"]>): void {
    this.task.visit.suspended = when;
    this.waitFor(this.workflow.personTimeout);
  }

  private get stage(): Stage {
    return this.workflow.stages.get(this.task.path.at(-1) as string) as Stage;
  }

  private attempt(): void {
    const { task, stage } = this;
    const { visit, origin } = task;
    const { router } = this.update;
    visit.resting = visit.since = visit.suspended = undefined;
    if (this.isSuspended) {
      this.waitForResume("before attempt");
      return;
    }
    this.waitFor(stage.kind === "signOff" ? this.workflow.personTimeout : stage.timeout);
    router.loopGuard.requireOpen(origin);
    if (stage.kind === "merge") {
      const pool = task.results[stage.merge as string];
      const value = mergePool((pool?.value ?? []) as Contribution[], stage.sameIf);
      this.complete({ value, chain: pool?.chain ?? [], by: pool?.by });
    } else if (stage.kind === "signOff") this.askForSignOff();
    else if (asksGateway(stage)) this.askGateway();
    else {
      const owed = stage.cast.filter((to) => !visit.pool.some((answer) => answer.to === to));
      this.askAll(stage.kind === "gather" ? owed : owed.slice(0, 1));
    }
  }

  private askAll(agents: string[]): void {
    const { task, stage } = this;
    const { roles } = this.update.router.records;
    let problem: Problem | undefined;
    for (const to of agents) {
      // A remote agent acts on its own rights whatever it is told, so nothing narrows them further.
      const cause = roles.get(to)?.type === "remote" ? task.origin : causeWithAuthors(stage, task);
      try {
        this.send({ to, type: "workflow.ask", body: briefing(stage, task, to), cause });
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        problem = problemOf(error);
      }
    }
    if (problem) this.lose(problem);
  }

  private askGateway(): void {
    const { task, stage } = this;
    const [body, cause] = [requestOf(stage, task), causeWithAuthors(stage, task)];
    this.send({ to: "gateway", type: "tool.request", body, cause });
  }

  private hearGateway(message: Message): void {
    const { task, stage } = this;
    const reply = readReply(message);
    // A mission can return its inputs, so its result holds the words of whoever wrote those.
    const chain = stage.kind === "mission" ? causeWithAuthors(stage, task).chain : [];
    const by = stage.kind === "mission" ? "the mission" : "gateway";
    if ("value" in reply) {
      this.complete({ value: reply.value, chain, by });
      return;
    }
    const value = gatheredBy(message);
    if (value !== undefined) {
      task.results[stage.name] = { value, chain, by, partial: true };
      // The failure is the news, so a want of room must not take its place.
      if (!this.hasRoom) delete task.results[stage.name];
    }
    this.fail(reply.problem, isWorthRetrying(message));
  }

  private send({ to, type, body, cause }: Outgoing & { cause: Message }): void {
    const { task } = this;
    const id = `${task.id}.${++task.asked}`;
    const { port, router } = this.update;
    // Without a time, no motion that follows from this message runs under a grant.
    const sentAt = task.unattended
      ? new Date(router.records.clock.wall()).toISOString()
      : undefined;
    const { seq, recipient } = port.send({ id, to, type, body, cause, sentAt });
    task.visit.pending.push({ id, seq, to, agent: recipient });
    task.visit.since ??= seq;
  }

  private askForSignOff(): void {
    const { task, stage } = this;
    if (this.update.router.inbox.whyFull(task.origin.from)) {
      // Ending the task would throw its agents' work away.
      task.visit.resting = true;
      this.waitFor(RETRY_SIGN_OFF);
      return;
    }
    const quotes = Object.entries(resultsFor(stage, task)).map(([about, value]) => ({
      by: task.results[about]?.by ?? "an earlier stage",
      about,
      text: excerpt(value, MAX_STATE_BYTES, 2),
    }));
    task.visit.signOff = this.update.router.inbox.add(this.update.tx, {
      kind: "review",
      from: task.origin.from,
      for: stage.cast.find((name) => name !== ANY_OPERATOR),
      session: task.origin.session,
      task: task.origin.task,
      title: `${task.workflow}: ${stage.instructions ?? stage.name}`,
      text: quotes.map(({ about, text }) => `${about}:\n${text}`).join("\n\n"),
      quotes,
      choices: [
        { id: "approve", label: "Approve" },
        { id: "reject", label: "Reject" },
      ],
      state: task.id,
    }).id;
  }

  private holdForOwner(ask: Ask, message: Message): void {
    const { visit, id } = this.task;
    try {
      if (visit.answers.filter(({ to }) => to === ask.to).length >= MAX_QUESTIONS) {
        throw new Refusal("needs_clarification", `still unclear after ${MAX_QUESTIONS} questions`);
      }
      ask.question = askOwner(this.update.tx, this.update.router, message, id);
      this.setTimeoutAfterQuestion();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      visit.pending.splice(visit.pending.indexOf(ask), 1);
      this.lose({ code: error.code, reason: `${ask.agent}: ${error.message}` });
    }
  }

  /** A person has longer than an agent, except where the stage ends at a deadline. */
  private setTimeoutAfterQuestion(): void {
    const { task, stage } = this;
    const blocked = task.visit.pending.some(({ question }) => question);
    if (stage.until === "deadline") return;
    this.waitFor(blocked ? this.workflow.personTimeout : stage.timeout);
  }

  private review({ to, agent }: Ask, { value, chain }: Sourced): void {
    const { task, stage } = this;
    const verdict = verdictOf(value);
    if (!verdict) {
      const reason = `${agent}: expected {"approved": true or false, "reasons": [texts]}`;
      this.lose({ code: "invalid_args", reason });
    } else if (!verdict.approved) this.reject(agent, verdict.reasons, chain);
    else if (task.visit.pool.push({ to, agent, value: true, chain }) < stage.cast.length) {
      this.attempt();
    } else this.complete();
  }

  private reject(by: string, reasons: string[], chain: string[]): void {
    const { task, stage } = this;
    task.feedback = { value: { stage: stage.name, by, reasons }, chain };
    this.requireRoom();
    const because = reasons.length > 0 ? `: ${excerpt(reasons.join("; "), 500)}` : "";
    const problem: Problem = { code: "denied", reason: `${by} rejected it${because}` };
    this.go(stage.onReject ?? "failed", "rejected", problem);
  }

  /** One agent gives no answer. A gather may do without it. */
  private lose(problem: Problem): void {
    if (this.stage.kind === "gather") this.checkPool(problem);
    else this.fail(problem);
  }

  private checkPool(problem?: Problem): void {
    const { pool, pending } = this.task.visit;
    const { until = "all", cast } = this.stage;
    const needed = until === "all" ? cast.length : until === "deadline" ? 1 : until;
    if (until === "deadline" && pending.length > 0) return;
    if (pool.length >= needed) this.completePool();
    else if (pool.length + pending.length < needed) {
      this.fail(problem ?? { code: "unavailable", reason: "too few agents answered" });
    }
  }

  /** In the order of the cast, so that the order of arrival changes nothing. */
  private completePool(): void {
    const { cast } = this.stage;
    const pool = this.task.visit.pool
      .splice(0)
      .sort((a, b) => cast.indexOf(a.to) - cast.indexOf(b.to));
    this.complete({
      value: pool.map(({ agent, value }): Contribution => ({ agent, value })),
      chain: [...new Set(pool.flatMap(({ chain }) => chain))],
      by: listInWords(pool.map(({ agent }) => agent)),
    });
  }

  private complete(result?: Sourced): void {
    const { task, stage } = this;
    if (result) {
      task.results[stage.name] = result;
      task.feedback = undefined;
      this.requireRoom();
    }
    const route = stage.routes.find((candidate) => applies(candidate, sourcesOf(task)));
    this.go(route?.to ?? stage.next, route ? `if ${route.if}` : "completed");
  }

  private fail(problem: Problem, mayRetry = !this.hasCalledTools()): void {
    const { task, stage } = this;
    // What was cut off may have had its effect, and a stop ends work: neither leads anywhere.
    if (["interrupted", "stopped"].includes(problem.code)) abandon(this.update, problem);
    else if (mayRetry && problem.code === "task_suspended" && this.isSuspended) {
      withdraw(this.update);
      this.waitForResume("before attempt");
    } else if (mayRetry && task.visit.failures++ < stage.retries) {
      withdraw(this.update);
      record(this.update, "workflow.retry", { stage: stage.name, code: problem.code });
      Object.assign(task.visit, { resting: true, suspended: undefined });
      this.waitFor(stage.retryAfter);
    } else this.go(stage.onFailure, problem.code, problem);
  }

  /** Asking again would have the agent call them again. */
  private hasCalledTools(): boolean {
    const { origin, visit } = this.task;
    const { log } = this.update.router;
    return visit.since !== undefined && log.hasReached("gateway", origin.task, visit.since);
  }

  private get hasRoom(): boolean {
    const { input, results, feedback, visit } = this.task;
    return bytesOf([input, results, feedback, visit.pool]) <= MAX_STATE_BYTES;
  }

  private requireRoom(): void {
    if (this.hasRoom) return;
    throw new Refusal("out_of_range", `the task's results exceed ${MAX_STATE_BYTES} bytes`);
  }

  private waitFor(seconds: number): void {
    this.task.deadline = deadlineIn(seconds, this.update.router.records.clock);
  }
}
