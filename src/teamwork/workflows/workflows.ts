import * as z from "zod";
import type { Config } from "../../config/schema.js";
import type { Operator } from "../../identity/operators.js";
import type { InboxAnswer, InboxItem } from "../../protocol/inbox.js";
import { refused } from "../../protocol/plan.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import { ageOf } from "../../protocol/sent-at.js";
import type { TaskStatus } from "../../protocol/task.js";
import { fieldAt } from "../../protocol/template.js";
import type { Cancellation } from "../../router/cancellations.js";
import { type Message, originOf } from "../../router/message.js";
import type { Port } from "../../router/port.js";
import type { Router } from "../../router/router.js";
import type { Transaction } from "../../store/store.js";
import { hostService, operation } from "../service.js";
import { firstPage } from "../text.js";
import { WorkTable } from "../work-table.js";
import type { Workflow } from "./definition.js";
import { answerText, askOwner, type QuestionState } from "./questions.js";
import { StageRunner } from "./stage-runner.js";
import { type Decision, isBlocked, newVisit, noteDecision, statusOf, type Task } from "./task.js";
import { TaskList } from "./task-list.js";
import { abandon, type TaskUpdate } from "./transitions.js";

export const startSchema = z.strictObject({
  workflow: z.string().max(64),
  input: z.unknown().default({}),
});

const byId = z.strictObject({ id: z.int() });
export const workflowBodies = {
  "workflow.start": startSchema,
  "workflow.status": byId.partial(),
  "workflow.cancel": byId,
};

/** The `workflows` service: it keeps the tasks, and gives each event to a StageRunner. */
export class Workflows {
  readonly tasks: WorkTable<Task>;
  private readonly statuses: TaskList;
  private readonly port: Port;

  constructor(
    private readonly router: Router,
    readonly definitions: Map<string, Workflow>,
    private readonly limits: Pick<Config["limits"], "requestAge">,
    private readonly changed: () => void,
  ) {
    this.tasks = new WorkTable(router, "workflow_tasks", (task, tx) =>
      this.advance(tx, task, (runner) => runner.overdue()),
    );
    this.statuses = new TaskList(this.tasks);
    this.tasks.onCancel((tx, task, why) => this.end(tx, task, why));
    router.cancellations.listen((tx, cancellation) => this.withdrawQuestions(tx, cancellation));
    router.suspensions.on("resumed", (tx, { session, task }) => {
      for (const open of this.tasks.listOpen(task)) {
        if (open.origin.session === session) this.advance(tx, open, (runner) => runner.resume());
      }
    });
    const operations = {
      "workflow.start": operation(startSchema, (body, message, tx) =>
        this.begin(tx, body, message),
      ),
      "workflow.status": operation(workflowBodies["workflow.status"], ({ id }, { session }) =>
        id === undefined
          ? firstPage(this.list().filter((task) => task.session === session))
          : statusOf(this.require(id, session)),
      ),
      "workflow.cancel": operation(byId, ({ id }, { session, from }, tx) => {
        const { origin } = this.require(id, session);
        if (origin.from !== from) throw new Refusal("not_permitted", `${origin.from} started it`);
        return this.cancel(tx, id, from);
      }),
      "human.ask": (message: Message, tx: Transaction) => void askOwner(tx, router, message),
    };
    this.port = hostService(router, "workflows", operations, {
      final: (message, tx) => this.hear(tx, message),
      draft: (message, tx) => this.hearProgress(tx, message),
    });
    router.inbox.handle("question", (...event) => this.hearOwner(...event));
    router.inbox.handle("review", ({ state }, { choice, text }, { name }, tx) => {
      const [task, approved] = [this.require(state as number), choice === "approve"];
      noteDecision(task, {
        ...this.moment,
        by: name,
        kind: approved ? "accepted" : "rejected",
        text,
      });
      this.advance(tx, task, (runner) => runner.hearSignOff(approved, name, text ? [text] : []));
    });
  }

  start(): void {
    this.tasks.resume((task, tx) => {
      task.unattended = false;
      this.advance(tx, task, () => {});
    });
  }

  /** Those that are open, then the last that ended. */
  list(): TaskStatus[] {
    return this.statuses.all();
  }

  require(id: number, session?: string): Task {
    const task = this.tasks.get(id);
    if (task && (session === undefined || task.origin.session === session)) return task;
    throw new Refusal("not_found", `there is no task ${id}`);
  }

  cancel(tx: Transaction, id: number, by: string): TaskStatus {
    const task = this.require(id);
    if (!task.open) return statusOf(task);
    const { origin, agents, visit } = task;
    const why = new Refusal("cancelled", `${by} cancelled it`);
    const asked = [...agents, ...visit.pending.map(({ agent }) => agent)];
    this.end(tx, task, why);
    // The router's task may be older and wider than the workflow, so only what its agents began ends.
    this.router.cancellations.cancel(tx, origin, why, ({ seq, chain }) => {
      const isThroughWorkflow = seq > origin.seq && chain.includes(this.port.id);
      return isThroughWorkflow && chain.some((agent) => asked.includes(agent));
    });
    return statusOf(task);
  }

  /** Refuses a workflow that does not exist, or that names an agent outside the session. */
  requireRunnable(name: string, session: string): Workflow {
    const workflow = this.definitions.get(name);
    if (!workflow) throw new Refusal("not_found", `there is no workflow "${name}"`);
    const { sessions } = this.router.records;
    for (const { kind, cast, until = "all" } of workflow.stages.values()) {
      if (kind === "signOff" || until !== "all") continue;
      const absent = cast.find(
        (to) => !to.startsWith("capability:") && !sessions.admits(session, to),
      );
      if (absent) throw new Refusal("not_a_member", `${absent} is not in the session "${session}"`);
    }
    return workflow;
  }

  private begin(
    tx: Transaction,
    { workflow: name, input }: z.output<typeof startSchema>,
    message: Message,
  ): void {
    const { clock } = this.router.records;
    const workflow = this.requireRunnable(name, message.session);
    // A stage that started its own workflow again would be a cycle with no bound.
    if ([...this.tasks.listOpen(message.task)].some((task) => task.workflow === name)) {
      throw new Refusal("conflict", `${name} is running in this task already`);
    }
    const age = ageOf(message.sentAt, clock);
    const task: Task = {
      id: this.tasks.nextId(message),
      origin: originOf(message),
      open: true,
      workflow: name,
      startedAt: clock.wall(),
      input,
      unattended: age !== undefined && Math.abs(age) <= this.limits.requestAge * 1000,
      path: [],
      agents: [],
      results: {},
      asked: 0,
      visit: newVisit(),
    };
    const [first] = workflow.stages.keys();
    this.advance(tx, task, (runner) => runner.go(first as string, "started"));
  }

  private get moment(): Pick<Decision, "at" | "after"> {
    const { records, log } = this.router;
    return { at: records.clock.wall(), after: log.lastSeq };
  }

  private end(tx: Transaction, task: Task, why: Refusal): void {
    this.advance(tx, task, () => {
      throw why;
    });
  }

  /** A question that holds up a workflow goes with that workflow. These are the others. */
  private withdrawQuestions(tx: Transaction, { task, covers, why }: Cancellation): void {
    const { inbox } = this.router;
    for (const id of inbox.ids((item) => item.kind === "question" && item.task === task)) {
      const state = inbox.get(id)?.state as QuestionState | undefined;
      if (!state || state.task !== undefined || !covers(state.origin)) continue;
      inbox.remove(tx, id);
      this.port.reply(state.origin, { type: "error", body: refused(problemOf(why)) });
    }
  }

  /** The ask that a message answers. Its id begins with its task's. */
  private askedOf({ replyTo = "", from, session }: Message) {
    const task = /^\d+\.\d+$/.test(replyTo)
      ? this.tasks.get(Number.parseInt(replyTo, 10))
      : undefined;
    const ask = task?.visit.pending.find(({ id, agent }) => id === replyTo && agent === from);
    return task?.origin.session === session && ask && !ask.question ? { task, ask } : undefined;
  }

  private hear(tx: Transaction, message: Message): boolean {
    if (message.type.startsWith("workflow.")) return false;
    const asked = this.askedOf(message);
    if (asked) this.advance(tx, asked.task, (runner) => runner.hear(asked.ask, message));
    else if (message.type === "message" && message.replyTo !== undefined) {
      throw new Refusal("expired", `no task waits for your answer to "${message.replyTo}"`);
    }
    return asked !== undefined;
  }

  /** A draft moves no task. The gateway's only show whether its steps wait for approval. */
  private hearProgress(tx: Transaction, message: Message): void {
    const asked = message.from === "gateway" && this.askedOf(message);
    const held = fieldAt(message.body, "outcome") === "awaiting_approval";
    if (!asked || held === (asked.ask.held ?? false)) return;
    this.advance(tx, asked.task, () => {
      asked.ask.held = held;
    });
  }

  private hearOwner(
    item: InboxItem,
    reply: InboxAnswer,
    { name }: Operator,
    tx: Transaction,
  ): void {
    const { origin, task: id } = item.state as QuestionState;
    const [question, answer] = [item.text ?? "", answerText(item, reply)];
    this.router.loopGuard.noteProgress(tx, origin);
    if (id === undefined) {
      this.port.reply(origin, { type: "human.answer", body: { question, answer, by: name } });
      return;
    }
    const task = this.require(id);
    const ask = task.visit.pending.find((pending) => pending.question === item.id);
    if (!ask) return;
    noteDecision(task, { ...this.moment, by: name, kind: "answered", text: answer });
    this.advance(tx, task, (runner) => runner.hearOwner(ask, question, answer));
  }

  /** Applies an event, and stores the task. Whatever is refused on the way ends it with the cause. */
  private advance(tx: Transaction, task: Task, event: (runner: StageRunner) => void): void {
    const { router, port } = this;
    const update: TaskUpdate = { tx, router, port, task };
    const wasBlocked = isBlocked(task);
    try {
      const workflow = this.definitions.get(task.workflow);
      const stage = task.path.at(-1);
      if (!workflow || (stage && workflow.stages.get(stage)?.kind !== task.visit.kind)) {
        throw new Refusal("interrupted", "the workflow no longer has this stage");
      }
      event(new StageRunner(update, workflow));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      abandon(update, problemOf(error));
    }
    this.tasks.put(tx, task);
    this.statuses.note(tx, task);
    if (isBlocked(task) && !wasBlocked) {
      port.reply(task.origin, { type: "workflow.status", status: "draft", body: statusOf(task) });
    }
    tx.afterCommit(this.changed);
  }
}
