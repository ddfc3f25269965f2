import { Refusal } from "../protocol/problem.js";
import type { Message } from "../router/message.js";
import type { Router } from "../router/router.js";
import type { Transaction } from "../store/store.js";
import { type Deadline, timeLeft } from "./deadline.js";
import { History } from "./history.js";

const MAX_OPEN_PER_AGENT = 1000;
/** A larger row is unsealed each time, so that what agents store does not fill the hub's memory. */
const MAX_CACHED_BYTES = 8 * 1024;

/** Something that a message began, and that goes on across restarts until it is closed. */
export interface Work {
  id: number;
  origin: Message;
  open: boolean;
  deadline?: Deadline;
}

/** Put together once, because a new text must be hashed to find its prepared statement. */
function statementsFor(table: string) {
  const openIds = `SELECT id FROM ${table} INDEXED BY ${table}_open WHERE open`;
  return {
    update: `UPDATE ${table} SET at = ?, sealed = ? WHERE id = ?`,
    upsert: `INSERT INTO ${table} VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
      SET open = excluded.open, at = excluded.at, sealed = excluded.sealed`,
    lastId: `SELECT max(id) FROM ${table}`,
    countOpen: `SELECT count(*) FROM ${table} WHERE open AND agent = ?`,
    openIds,
    openIdsOfTask: `${openIds} AND task = ?`,
  };
}

/** Stored work with its timeouts. */
export class WorkTable<Row extends Work> {
  /** Open rows, so that a step need not unseal what the last one sealed. */
  private readonly cache = new Map<number, Row>();
  private readonly timers = new Map<number, NodeJS.Timeout>();
  private readonly history: History;
  private readonly statements: ReturnType<typeof statementsFor>;
  private stopped = false;

  constructor(
    private readonly router: Router,
    private readonly table: "workflow_tasks" | "negotiations" | "turns",
    private readonly onOverdue: (row: Row, tx: Transaction) => void = () => {},
  ) {
    router.records.store.onStale(() => this.cache.clear());
    this.statements = statementsFor(table);
    // The newest row stays, so that no id is used twice.
    const mayGo = `NOT open AND +id < (SELECT max(id) FROM ${table})`;
    this.history = new History(router.records, table, mayGo);
  }

  /** The id for the next row that is `put`. It refuses an agent that has too much open. */
  nextId({ from }: Message): number {
    if (this.countOpen(from) >= MAX_OPEN_PER_AGENT) {
      throw new Refusal("rate_limited", `${from} has ${MAX_OPEN_PER_AGENT} of these open already`);
    }
    return this.lastId() + 1;
  }

  lastId(): number {
    return this.sql(this.statements.lastId).get() ?? 0;
  }

  countOpen(agent: string): number {
    return this.sql(this.statements.countOpen).get(agent) ?? 0;
  }

  get(id: number): Row | undefined {
    const cached = this.cache.get(id);
    if (cached) return cached;
    const sealed = this.sql<Buffer>(`SELECT sealed FROM ${this.table} WHERE id = ?`).get(id);
    const row =
      sealed && this.router.records.vault.tryOpenJson<Row>(sealed, `row ${id} of ${this.table}`);
    if (sealed && row?.open && sealed.length <= MAX_CACHED_BYTES) this.cache.set(id, row);
    return row;
  }

  has(id: number): boolean {
    return this.sql(`SELECT 1 FROM ${this.table} WHERE id = ?`).get(id) !== undefined;
  }

  put(tx: Transaction, row: Row): void {
    const { vault, clock } = this.router.records;
    const { id, origin, open } = row;
    const sealed = vault.sealJson(origin.session, row);
    if (!open) this.chargeClosed(tx, id, origin.from, sealed.length);
    const { table } = this;
    const { update, upsert } = this.statements;
    // A row that stays open leaves the indexes as they are.
    if (open && this.cache.has(id)) tx.defer(table, update, clock.wall(), sealed, id);
    else tx.defer(table, upsert, id, origin.from, origin.task, +open, clock.wall(), sealed);
    if (open && sealed.length <= MAX_CACHED_BYTES) this.cache.set(id, row);
    else this.cache.delete(id);
    const deadline = open ? row.deadline : undefined;
    tx.afterCommit(() => this.arm(id, deadline));
  }

  /** The open rows of a router task, oldest first. Each is read when it is reached. */
  *listOpen(task: string): Generator<Row> {
    for (const id of this.sortedIds(this.statements.openIdsOfTask, task)) {
      const row = this.get(id);
      if (row?.open) yield row;
    }
  }

  /** Calls `end` for each open row that a cancellation covers. */
  onCancel(end: (tx: Transaction, row: Row, why: Refusal) => void): void {
    this.router.cancellations.listen((tx, { task, covers, why }) => {
      for (const row of this.listOpen(task)) if (covers(row.origin)) end(tx, row, why);
    });
  }

  /** Newest first. */
  listClosed(limit: number): Row[] {
    return this.sql(`SELECT id FROM ${this.table} WHERE NOT open ORDER BY id DESC LIMIT ?`)
      .all(limit)
      .flatMap((id) => this.get(id) ?? []);
  }

  /** The newest row of a router task that matches, open or closed. */
  findLast(task: string, matches: (row: Row) => boolean): Row | undefined {
    const ids = this.sql(`SELECT id FROM ${this.table} WHERE task = ? ORDER BY id DESC`);
    for (const id of ids.iterate(task)) {
      const row = this.get(id);
      if (row && matches(row)) return row;
    }
    return undefined;
  }

  /** Starts the timeouts of what the last run left open, with the time that they have left. */
  resume(change?: (row: Row, tx: Transaction) => void): void {
    const { clock } = this.router.records;
    for (const id of this.sortedIds(this.statements.openIds)) {
      if (!this.get(id)) this.closeDamaged(id);
      this.change(id, (row, tx) => {
        row.deadline &&= {
          length: timeLeft(row.deadline, clock),
          wall: clock.wall(),
          monotonic: clock.monotonic(),
        };
        change?.(row, tx);
        this.put(tx, row);
      });
    }
  }

  /** For a change that no message caused. It waits for the disk, and skips a row that has closed. */
  change(id: number, change: (row: Row, tx: Transaction) => void): void {
    if (this.stopped) return;
    try {
      this.router.records.store.writeEventually(() =>
        this.router.write((tx) => {
          const row = this.get(id);
          if (row?.open) change(row, tx);
        }),
      );
    } catch (error) {
      this.router.emit("fault", this.table, error);
    }
  }

  /** Removes a batch of the rows that closed before a time. False if there was none. */
  prune(tx: Transaction, before: number): boolean {
    return this.history.prune(tx, before);
  }

  stop(): void {
    this.stopped = true;
    for (const timer of this.timers.values()) clearTimeout(timer);
  }

  /** Only what has ended counts against an agent's share, because only that can go. */
  private chargeClosed(tx: Transaction, id: number, agent: string, bytes: number): void {
    // A cached row is stored as open, so none of it has been counted.
    const counted = this.cache.has(id)
      ? 0
      : this.sql(`SELECT length(sealed) FROM ${this.table} WHERE id = ? AND NOT open`).get(id);
    this.router.records.budgets.charge(tx, this.table, agent, bytes - (counted ?? 0));
  }

  /** Left open, it would count against its agent for ever. The quarantine has its copy. */
  private closeDamaged(id: number): void {
    this.router.records.store.writeEventually((tx) => {
      const closed = tx.sql<{ agent: string; bytes: number }>(
        `UPDATE ${this.table} SET open = 0 WHERE id = ? AND open RETURNING agent, length(sealed) AS bytes`,
      );
      for (const { agent, bytes } of closed.all(id))
        this.router.records.budgets.charge(tx, this.table, agent, bytes);
    });
  }

  private arm(id: number, deadline: Deadline | undefined): void {
    clearTimeout(this.timers.get(id));
    this.timers.delete(id);
    if (!deadline || this.stopped) return;
    const { length, monotonic } = deadline;
    const fire = () =>
      this.change(id, (row, tx) => {
        // The row may have moved on in a batch that is not committed yet.
        const same = row.deadline?.monotonic === monotonic && row.deadline.length === length;
        if (same) this.onOverdue(row, tx);
      });
    const left = monotonic + length - this.router.records.clock.monotonic();
    this.timers.set(id, setTimeout(() => this.router.pacer.run(fire), Math.max(0, left)).unref());
  }

  private sortedIds(query: string, ...values: unknown[]): number[] {
    return this.sql(query)
      .all(...values)
      .sort((a, b) => a - b);
  }

  private sql<Value = number>(text: string) {
    return this.router.records.store.sql<Value>(text).pluck();
  }
}
