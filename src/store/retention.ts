import { setImmediate as nextTurn } from "node:timers/promises";
import { type Clock, isPlausibleTime } from "../protocol/clock.js";
import type { Audit, AuditHead } from "./audit.js";
import type { CheckpointSigner } from "./audit-checkpoint.js";
import { RetentionHorizon } from "./retention-horizon.js";
import type { Store, Transaction } from "./store.js";

/** Rows removed in one turn of the event loop, so that pruning never holds up a lease. */
const BATCH = 500;

interface Parts {
  store: Store;
  audit: Audit;
  signer: CheckpointSigner;
  clock: Clock;
}

/** Keeps the database bounded, by age and by size. Mail that is still undelivered is never removed. */
export class Retention {
  private readonly horizon: RetentionHorizon;

  constructor(
    private readonly parts: Parts,
    private readonly limits: { days: number; megabytes: number },
  ) {
    this.horizon = new RetentionHorizon(parts, limits.days);
  }

  get isOverSize(): boolean {
    const used = this.parts.store.sql<number>(
      `SELECT (page_count - freelist_count) * page_size
       FROM pragma_page_count, pragma_freelist_count, pragma_page_size`,
    );
    return (used.pluck().get() ?? 0) > this.limits.megabytes * 1024 * 1024;
  }

  async prune(): Promise<void> {
    const { store } = this.parts;
    const cutoff = this.horizon.cutoff();
    const removed = { messages: 0, auditRows: 0 };
    let cursor = 0;
    while (store.db.open) {
      const overSize = this.isOverSize;
      const lastMessage = this.lastToGo("messages", cursor, cutoff, overSize);
      // The record is not given up for room that undelivered mail takes.
      const auditTooLarge = overSize && (lastMessage !== undefined || this.auditOutweighsMail());
      const lastRow = this.lastToGo("audit", 0, cutoff, auditTooLarge);
      if (lastMessage === undefined && lastRow === undefined) break;
      store.write((tx) => {
        const messages =
          lastMessage === undefined ? 0 : this.removeMessages(tx, cursor, lastMessage);
        removed.messages += messages;
        const allKept = overSize && lastMessage !== undefined && messages === 0;
        if (lastRow !== undefined && !allKept) removed.auditRows += this.removeAudit(tx, lastRow);
      });
      cursor = lastMessage ?? cursor;
      await store.committed();
      await nextTurn();
    }
    if (!store.db.open || removed.messages + removed.auditRows === 0) return;
    store.write((tx) => {
      tx.sql("DELETE FROM conversations WHERE state = 'open' AND at < ?").run(cutoff);
      this.parts.audit.record("pruned", "gateway", removed);
    });
  }

  /** Rows go oldest first, and the newest always stays, so that numbers are never used again. */
  private lastToGo(
    table: "messages" | "audit",
    after: number,
    cutoff: number,
    regardless: boolean,
  ) {
    const rows = this.parts.store.sql<{ seq: number; at: number }>(
      `SELECT seq, at FROM ${table} WHERE seq > ? AND seq < (SELECT max(seq) FROM ${table})
       ORDER BY seq LIMIT ${BATCH}`,
    );
    let last: number | undefined;
    for (const { seq, at } of rows.all(after)) {
      // A row from an unset clock has no age. It goes with the next one that has.
      if (!regardless && !isPlausibleTime(at)) continue;
      if (!regardless && at >= cutoff) break;
      last = seq;
    }
    return last;
  }

  private auditOutweighsMail(): boolean {
    const { store } = this.parts;
    const ROW_BYTES = 256;
    const rows = store.sql<number>(
      "SELECT (SELECT max(seq) FROM audit) - (SELECT min(seq) FROM audit)",
    );
    return (rows.pluck().get() ?? 0) * ROW_BYTES > (this.limits.megabytes * 1024 * 1024) / 2;
  }

  private removeMessages(tx: Transaction, after: number, through: number): number {
    const remove = tx.sql(
      `DELETE FROM messages WHERE seq > @after AND seq <= @through
       AND seq NOT IN (SELECT message FROM deliveries WHERE message > @after AND message <= @through)
       AND seq NOT IN open_requests`,
    );
    return remove.run({ after, through }).changes;
  }

  /** Leaves a signed anchor, from which the rest of the chain still verifies. */
  private removeAudit(tx: Transaction, through: number): number {
    const { store, signer } = this.parts;
    const last = store.sql<AuditHead>("SELECT seq, hash FROM audit WHERE seq = ?").get(through);
    const { seq, hash, signature } = signer.sign("pruned", last as AuditHead);
    tx.sql("DELETE FROM audit_anchor").run();
    tx.sql("INSERT INTO audit_anchor VALUES (?, ?, ?)").run(seq, hash, signature);
    return tx.sql("DELETE FROM audit WHERE seq <= ?").run(through).changes;
  }
}
