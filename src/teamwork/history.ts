import type { Records } from "../identity/records.js";
import { BATCH_ROWS, batchOf, type Kind } from "../store/budgets.js";
import type { Transaction } from "../store/store.js";

/**
 * Shortens a table of what has ended, by age and by each agent's share. The table is named as its
 * budget is, and has the columns `agent`, `at` and `sealed`, with an index on each of the first two.
 */
export class History {
  /** `mayGo` is the SQL condition that a row meets once it is history. */
  constructor(
    private readonly records: Pick<Records, "store" | "budgets">,
    private readonly table: Kind,
    private readonly mayGo = "true",
  ) {
    records.budgets.onExcess(table, (tx, agent, bytes) =>
      this.forget(tx, "agent = ? ORDER BY rowid", agent, bytes),
    );
  }

  /** Removes a batch of the rows from before a time. False if there was none. */
  prune(tx: Transaction, before: number): boolean {
    return this.forget(tx, "at < ? ORDER BY at", before);
  }

  private forget(tx: Transaction, which: string, value: unknown, bytes?: number): boolean {
    const { store, budgets } = this.records;
    const oldest = store.sql<{ row: number; agent: string; bytes: number }>(
      `SELECT rowid AS row, agent, length(sealed) AS bytes FROM ${this.table}
       WHERE ${this.mayGo} AND ${which} LIMIT ${BATCH_ROWS}`,
    );
    const going = batchOf(oldest.all(value), bytes);
    for (const { row, agent, bytes } of going) {
      tx.sql(`DELETE FROM ${this.table} WHERE rowid = ?`).run(row);
      budgets.charge(tx, this.table, agent, -bytes);
    }
    return going.length > 0;
  }
}
