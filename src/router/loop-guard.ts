import type { Records } from "../identity/records.js";
import { Refusal } from "../protocol/problem.js";
import { BATCH_ROWS } from "../store/budgets.js";
import type { Transaction } from "../store/store.js";
import type { Message } from "./message.js";

/** A task's row, roughly. */
const ROW_BYTES = 150;
/** When there are too many rows, a task that has been quiet this long loses its count. */
const QUIET_MS = 3_600_000;
const PRUNE_EVERY_MS = 600_000;

type Task = Pick<Message, "session" | "task">;

interface Conversation {
  state: "open" | "suspended" | "cancelled";
  exchanges: number;
  agents: string[];
}

/** Counts the messages between agents in each task since its last outside input. */
export class LoopGuard {
  private prunedAt = Number.NEGATIVE_INFINITY;
  /** One message or stage asks about its task several times. */
  private lastRead: (Task & { conversation: Conversation | undefined }) | undefined;

  constructor(
    private readonly records: Pick<Records, "store" | "clock" | "budgets">,
    private readonly limit: number,
  ) {
    records.store.onStale(() => {
      this.lastRead = undefined;
    });
  }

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

  /** Forgets old tasks, unless they are suspended. It reads every row, so it does that only now and then. */
  async prune(cutoff: number): Promise<void> {
    const { store, clock, budgets } = this.records;
    if (clock.monotonic() - this.prunedAt < PRUNE_EVERY_MS) return;
    this.prunedAt = clock.monotonic();
    let [after, kept] = [["", ""], 0];
    await store.inBatches((tx) => {
      const rows = store
        .sql<Task & { state: string; at: number }>(
          `SELECT session, task, state, at FROM conversations WHERE (session, task) > (?, ?)
           ORDER BY session, task LIMIT ${BATCH_ROWS}`,
        )
        .all(after);
      for (const { session, task, state, at } of rows) {
        const isFull = kept * ROW_BYTES > budgets.of("conversations");
        after = [session, task];
        const keptFrom = isFull && state === "open" ? clock.wall() - QUIET_MS : cutoff;
        if (state === "suspended" || at >= keptFrom) kept++;
        else tx.sql("DELETE FROM conversations WHERE session = ? AND task = ?").run(after);
      }
      this.lastRead = undefined;
      return rows.length > 0;
    });
  }

  private get({ session, task }: Task): Conversation | undefined {
    const { lastRead } = this;
    if (lastRead?.task === task && lastRead.session === session) return lastRead.conversation;
    const row = this.records.store
      .sql<Omit<Conversation, "agents"> & { agents: string }>(
        "SELECT state, exchanges, agents FROM conversations WHERE session = ? AND task = ?",
      )
      .get(session, task);
    const conversation = row && { ...row, agents: JSON.parse(row.agents) };
    this.lastRead = { session, task, conversation };
    return conversation;
  }

  private put(
    tx: Transaction,
    { session, task }: Task,
    { state, exchanges, agents }: Conversation,
  ): void {
    this.lastRead = undefined;
    tx.defer(
      "conversations",
      "INSERT OR REPLACE INTO conversations VALUES (?, ?, ?, ?, ?, ?)",
      session,
      task,
      state,
      exchanges,
      JSON.stringify(agents),
      this.records.clock.wall(),
    );
  }
}
