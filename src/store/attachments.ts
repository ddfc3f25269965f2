import { randomBytes } from "node:crypto";
import type { Attachment } from "../protocol/attachment.js";
import type { Clock } from "../protocol/clock.js";
import { Refusal } from "../protocol/problem.js";
import { BATCH_ROWS, type Budgets, batchOf } from "./budgets.js";
import { olderThan } from "./retention-horizon.js";
import type { Store, Transaction } from "./store.js";
import type { Vault } from "./vault.js";

export interface AttachedFile {
  session: string;
  type: string;
  data: Buffer;
}

interface Row {
  seq: number;
  agent: string;
  at: number;
  bytes: number;
}

/** Files that are too large for an envelope. Each belongs to one session, and is sealed with its key. */
export class Attachments {
  constructor(
    private readonly records: { store: Store; vault: Vault; budgets: Budgets; clock: Clock },
  ) {
    records.budgets.onExcess("attachments", (tx, agent, bytes) =>
      this.remove(tx, batchOf(this.oldest("WHERE agent = ?", agent), bytes)),
    );
  }

  /** It counts against the share of `agent`. */
  add(tx: Transaction, agent: string, { session, type, data }: AttachedFile): Attachment {
    const { vault, budgets, clock } = this.records;
    const id = `att_${randomBytes(16).toString("hex")}`;
    const sealed = vault.seal(session, data);
    const values = [id, session, agent, type, clock.wall(), sealed.length, sealed];
    tx.sql("INSERT INTO attachments VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)").run(...values);
    budgets.charge(tx, "attachments", agent, sealed.length);
    return { attachment: id, type, bytes: data.length };
  }

  /** Undefined if it is gone or damaged. With a `session`, also if it is another's. */
  find(id: string, session?: string): AttachedFile | undefined {
    const { store, vault } = this.records;
    const row = store
      .sql<{ session: string; type: string; sealed: Buffer }>(
        "SELECT session, type, sealed FROM attachments WHERE id = ? AND session = coalesce(?, session)",
      )
      .get(id, session ?? null);
    const data = row && vault.tryOpen(row.sealed, `the attachment ${id}`);
    return data && { session: row.session, type: row.type, data };
  }

  /** As `find`. The refusal does not tell whether another session has it. */
  require(id: string, session?: string): AttachedFile {
    const file = this.find(id, session);
    if (file) return file;
    const where = session === undefined ? "" : ` in the session "${session}"`;
    throw new Refusal("not_found", `there is no attachment "${id}"${where}, or no longer`);
  }

  prune(cutoff: number): Promise<void> {
    const table = {
      records: this.records,
      timesFrom: "SELECT at FROM attachments WHERE seq >= ? ORDER BY seq",
    };
    return this.records.store.inBatches((tx) =>
      this.remove(tx, batchOf(olderThan(cutoff, this.oldest(""), table))),
    );
  }

  private oldest(where: string, ...values: unknown[]): Row[] {
    const select = `SELECT seq, agent, at, bytes FROM attachments ${where} ORDER BY seq LIMIT ${BATCH_ROWS}`;
    return this.records.store.sql<Row>(select).all(...values);
  }

  /** False if there was nothing to remove. */
  private remove(tx: Transaction, rows: Row[]): boolean {
    for (const { seq, agent, bytes } of rows) {
      tx.sql("DELETE FROM attachments WHERE seq = ?").run(seq);
      this.records.budgets.charge(tx, "attachments", agent, -bytes);
    }
    return rows.length > 0;
  }
}
