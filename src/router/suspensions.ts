import { EventEmitter } from "node:events";
import type { Records } from "../identity/records.js";
import type { Role } from "../identity/roles.js";
import type { DeliveredEnvelope } from "../protocol/envelope.js";
import { Refusal } from "../protocol/problem.js";
import type { Transaction } from "../store/store.js";
import type { Cancellations } from "./cancellations.js";
import type { Inbox } from "./inbox.js";
import type { LoopGuard } from "./loop-guard.js";
import type { Message } from "./message.js";
import type { MessageLog } from "./message-log.js";

type Task = Pick<Message, "session" | "task">;

/** What suspensions need of the router. */
interface Parts {
  inbox: Pick<Inbox, "add" | "handle" | "whyFull">;
  cancellations: Pick<Cancellations, "cancel">;
  log: Pick<MessageLog, "get" | "headersOfTask">;
  deliver(tx: Transaction, message: Message): void;
  sendError(tx: Transaction, to: string, why: Refusal, about: Task): void;
}

/** Applies the loop guard to messages, and hands a task that trips it to an operator. */
export class Suspensions extends EventEmitter<{ resumed: [Transaction, Task] }> {
  constructor(
    private readonly router: Parts,
    private readonly records: Pick<Records, "roles" | "audit">,
    private readonly guard: LoopGuard,
  ) {
    super();
    router.inbox.handle("suspended", (item, { choice }, { name }, tx) => {
      if (choice === "resume") this.resume(tx, item, item.state as number, name);
      else this.cancel(tx, item, name, `${name} cancelled the task`);
    });
  }

  /** In a suspended task an agent can still cancel, stop or answer a service, but start nothing. */
  requireOpen(sender: Role, envelope: DeliveredEnvelope, recipient: string): void {
    const speaks = this.isBetweenAgents({ from: sender.id, recipient });
    if (speaks || (isAgent(sender) && startsWork(envelope))) this.guard.requireOpen(envelope);
  }

  /** Counts a stored message, and says whether it is held back for an operator. */
  holds(tx: Transaction, sender: Role, message: Message, cause: Message | undefined): boolean {
    if (sender.type === "operator") this.guard.noteProgress(tx, message);
    if (!this.isBetweenAgents(message)) return false;
    const { from, recipient, session, task } = message;
    // Progress reports are not turns in a conversation, unless they answer each other.
    if (message.status === "draft" && cause?.status !== "draft") return false;
    const between = recipient === "*" ? [from] : [from, recipient];
    const agents = this.guard.count(tx, message, between, () => {
      const first = this.router.log.headersOfTask(task, 3).at(-1);
      if (!first || first.seq === message.seq) return false;
      return this.isBetweenAgents({ from: first.sender, recipient: first.recipient });
    });
    if (!agents) return false;
    const full = this.router.inbox.whyFull(from);
    if (full) {
      this.cancel(tx, message, "gateway", `the task went in circles, and ${full.message}`);
      return true;
    }
    this.records.audit.record("task.suspended", "gateway", { agents }, task);
    this.router.inbox.add(tx, {
      kind: "suspended",
      from: "gateway",
      causedBy: from,
      session,
      task,
      title: `${agents.join(" and ")} may be going in circles`,
      text: "They kept exchanging messages with no new outside input, so the task is suspended.",
      choices: [
        { id: "resume", label: "Resume" },
        { id: "cancel", label: "Cancel the task" },
      ],
      state: message.seq,
    });
    const reason = "too many messages without outside input; an operator will resume or cancel it";
    this.tell(tx, agents, message, new Refusal("task_suspended", reason));
    return true;
  }

  private resume(tx: Transaction, task: Task, held: number, operator: string): void {
    this.guard.settle(tx, task, "open");
    this.records.audit.record("task.resumed", operator, {}, task.task);
    const message = this.router.log.get(held);
    if (message) this.router.deliver(tx, message);
    this.emit("resumed", tx, task);
  }

  private cancel(tx: Transaction, task: Task, by: string, reason: string): void {
    const agents = this.guard.settle(tx, task, "cancelled");
    const why = new Refusal("cancelled", reason);
    this.records.audit.record("task.cancelled", by, {}, task.task);
    this.router.cancellations.cancel(tx, task, why);
    this.tell(tx, agents, task, why);
  }

  private tell(tx: Transaction, agents: string[], { session, task }: Task, why: Refusal): void {
    for (const agent of agents) this.router.sendError(tx, agent, why, { session, task });
  }

  private isBetweenAgents({ from, recipient }: Pick<Message, "from" | "recipient">): boolean {
    const { roles } = this.records;
    return isAgent(roles.get(from)) && (recipient === "*" || isAgent(roles.get(recipient)));
  }
}

function isAgent(role: Role | undefined): boolean {
  return role?.type === "remote" || role?.type === "hosted";
}

function startsWork({ type, body }: DeliveredEnvelope): boolean {
  const tool = (body as { tool?: unknown } | null)?.tool;
  return type === "goal" || (type === "tool.request" && tool !== "cancel" && tool !== "stop");
}
