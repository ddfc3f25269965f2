import type { Records } from "../identity/records.js";
import type { Envelope } from "../protocol/envelope.js";
import { BATCH_ROWS, batchOf } from "../store/budgets.js";
import { olderThan } from "../store/retention-horizon.js";
import type { Transaction } from "../store/store.js";
import { openerOf } from "./message.js";

/** However full its budget is, an id is remembered this long. */
const LEAST_KEPT_MS = 3_600_000;
/** A row with its indexes, which hold the id and the task a second time. */
const BYTES = "100 + 2 * (length(id) + length(coalesce(task, '')))";

export interface SpentId {
  seq: number;
  id: string;
  sender: string;
  recipient: string;
  version: number;
  final: number;
  task: string | null;
  account: string;
  at: number;
}

type Sized = Pick<SpentId, "seq" | "account" | "at"> & { bytes: number };

/** The ids of messages that went early to make room. They stay until the message would have gone. */
export class SpentIds {
  /** False spares each message a query, as long as no budget has been full. */
  private mayHaveAny: boolean;

  constructor(private readonly records: Pick<Records, "store" | "budgets" | "clock">) {
    this.mayHaveAny = records.store.sql("SELECT 1 FROM spent_ids LIMIT 1").get() !== undefined;
    records.budgets.onExcess("spent_ids", (tx, agent, bytes) => {
      const before = records.clock.wall() - LEAST_KEPT_MS;
      const oldest = batchOf(this.oldest("WHERE account = ?", agent), bytes);
      return this.remove(
        tx,
        oldest.filter(({ at }) => at < before),
      );
    });
  }

  /** Whether this version of the id, or its final, has been accepted before. */
  has({ id, from, version = 1 }: Envelope): boolean {
    const newest = "seq = (SELECT max(seq) FROM spent_ids WHERE id = ? AND sender = ?)";
    return this.finds(`${newest} AND (final OR version >= ?)`, id, from, version);
  }

  /** The other agents that sent a message with this id which `agent` may have got. */
  sendersTo(agent: string, id: string): string[] {
    if (!this.mayHaveAny) return [];
    const senders = this.records.store.sql<string>(
      `SELECT DISTINCT sender FROM spent_ids
       WHERE id = ? AND sender != ? AND coalesce(recipient, '*') IN (?, '*')`,
    );
    return senders.pluck().all(id, agent, agent);
  }

  /** Whether another agent than `agent` has spoken in this task. */
  hasInTask(task: string, agent: string): boolean {
    if (openerOf(task)?.from !== agent && this.hasRootOf(task)) return true;
    // Two ranges of the index, because "!=" would read every one of the agent's own.
    return ["<", ">"].some((side) => this.finds(`task = ? AND sender ${side} ?`, task, agent));
  }

  /** Whether the message that opened this task, as its own, has gone. */
  hasRootOf(task: string): boolean {
    const opener = openerOf(task);
    return !!opener && this.finds("id = ? AND sender = ?", opener.id, opener.from);
  }

  add(tx: Transaction, spent: SpentId): void {
    const { seq, id, sender, version, final, task, account, at, recipient } = spent;
    this.mayHaveAny = true;
    const bytes = tx
      .sql<number>(`INSERT INTO spent_ids VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING ${BYTES}`)
      .pluck()
      .get(seq, id, sender, version, final, task, account, at, recipient);
    this.records.budgets.charge(tx, "spent_ids", account, bytes ?? 0);
  }

  /** Removes a batch of those that are old. False if there was none. */
  prune(tx: Transaction, cutoff: number): boolean {
    const table = {
      records: this.records,
      timesFrom: "SELECT at FROM spent_ids WHERE seq >= ? ORDER BY seq",
    };
    return this.remove(tx, olderThan(cutoff, this.oldest(""), table));
  }

  private finds(where: string, ...values: unknown[]): boolean {
    if (!this.mayHaveAny) return false;
    return (
      this.records.store.sql(`SELECT 1 FROM spent_ids WHERE ${where}`).get(...values) !== undefined
    );
  }

  private oldest(where: string, ...values: unknown[]): Sized[] {
    return this.records.store
      .sql<Sized>(
        `SELECT seq, account, at, ${BYTES} AS bytes FROM spent_ids ${where} ORDER BY seq LIMIT ${BATCH_ROWS}`,
      )
      .all(...values);
  }

  private remove(tx: Transaction, rows: Sized[]): boolean {
    for (const { seq, account, bytes } of rows) {
      tx.sql("DELETE FROM spent_ids WHERE seq = ?").run(seq);
      this.records.budgets.charge(tx, "spent_ids", account, -bytes);
    }
    return rows.length > 0;
  }
}
