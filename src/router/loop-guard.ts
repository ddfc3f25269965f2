import type { Records } from "../identity/records.js";
import { Refusal } from "../protocol/problem.js";
import type { Transaction } from "../store/store.js";
import type { Message } from "./message.js";

type Task = Pick<Message, "session" | "task">;

interface Conversation {
  state: "open" | "suspended" | "cancelled";
  exchanges: number;
  agents: string[];
}

/** Counts the messages between agents in each task since its last outside input. */
export class LoopGuard {
  constructor(
    private readonly records: Pick<Records, "store" | "clock">,
    private readonly limit: number,
  ) {}

  isSuspended(task: Task): boolean {
    return this.get(task)?.state === "suspended";
  }

  requireOpen(task: Task): void {
    const state = this.get(task)?.state ?? "open";
    if (state !== "open")
      throw new Refusal("task_suspended", `the task "${task.task}" is ${state}`);
  }

  /**
   * Returns the task's agents if this message is one too many, which suspends the task. `opened`
   * says that the task began with a message between agents, which has no row of its own.
   */
  count(
    tx: Transaction,
    task: Task,
    between: string[],
    opened: () => boolean,
  ): string[] | undefined {
    const before = this.get(task) ?? { exchanges: opened() ? 1 : 0, agents: [] };
    const agents = [...new Set([...before.agents, ...between])];
    const exchanges = before.exchanges + 1;
    // Asking each of many agents once and hearing back is a gather, not a loop.
    const tripped = exchanges > Math.max(this.limit, 2 * (agents.length - 1));
    this.put(tx, task, { state: tripped ? "suspended" : "open", exchanges, agents });
    return tripped ? agents : undefined;
  }

  /** A person spoke, a tool had its effect, or a workflow moved on. */
  noteProgress(tx: Transaction, task: Task): void {
    const conversation = this.get(task);
    if (conversation?.state === "open")
      this.put(tx, task, { state: "open", exchanges: 0, agents: [] });
  }

  /** Returns the task's agents. */
  settle(tx: Transaction, task: Task, state: "open" | "cancelled"): string[] {
    const agents = this.get(task)?.agents ?? [];
    this.put(tx, task, { state, exchanges: 0, agents });
    return agents;
  }

  private get({ session, task }: Task): Conversation | undefined {
    const row = this.records.store
      .sql<Omit<Conversation, "agents"> & { agents: string }>(
        "SELECT state, exchanges, agents FROM conversations WHERE session = ? AND task = ?",
      )
      .get(session, task);
    return row && { ...row, agents: JSON.parse(row.agents) };
  }

  private put(
    tx: Transaction,
    { session, task }: Task,
    { state, exchanges, agents }: Conversation,
  ): void {
    tx.sql("INSERT OR REPLACE INTO conversations VALUES (?, ?, ?, ?, ?, ?)").run(
      session,
      task,
      state,
      exchanges,
      JSON.stringify(agents),
      this.records.clock.wall(),
    );
  }
}
