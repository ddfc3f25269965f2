import type { Records } from "../identity/records.js";
import { BATCH_ROWS, batchOf } from "../store/budgets.js";
import { olderThan } from "../store/retention-horizon.js";
import type { Transaction } from "../store/store.js";
import type { Inbox } from "./inbox.js";
import type { MessageLog } from "./message-log.js";
import type { OpenRequests } from "./open-requests.js";
import type { SpentId, SpentIds } from "./spent-ids.js";

/** Large messages have a budget of their own, so that a few of them do not push out many small ones. */
const KIND = "iif(length(sealed) > 4096, 'large_messages', 'messages')";
const KINDS = ["messages", "large_messages"] as const;
const ACCOUNT = "coalesce(account, sender)";
/** With an allowance for the row's other columns and its indexes. */
const BYTES = "length(sealed) + 160";
/** What one batch may look through. Bytes count, because SQLite reads past `sealed` to `account`. */
const SCANNED_ROWS = 2000;
const SCANNED_BYTES = 4 * 1024 * 1024;

interface Row extends SpentId {
  kind: (typeof KINDS)[number];
  bytes: number;
}

interface Parts {
  records: Pick<Records, "store" | "budgets" | "deliveries" | "clock">;
  log: Pick<MessageLog, "forget">;
  requests: Pick<OpenRequests, "isOpen">;
  inbox: Pick<Inbox, "heldMessages">;
  spentIds: Pick<SpentIds, "add" | "prune">;
}

/**
 * Keeps the message log bounded, by age and by each agent's share. Undelivered mail, open requests
 * and what a suspended task holds stay. It counts new messages after the fact, so that storing one
 * costs nothing more.
 */
export class MessageRetention {
  /** For each kind and agent, how far the search for its oldest messages has come. */
  private readonly cursors = new Map<string, number>();
  private removed = 0;

  constructor(private readonly parts: Parts) {
    for (const kind of KINDS) {
      parts.records.budgets.onExcess(kind, (tx, agent, bytes) => this.trim(tx, kind, agent, bytes));
    }
  }

  /** How many messages have gone since this was last asked. */
  takeRemoved(): number {
    const { removed } = this;
    this.removed = 0;
    return removed;
  }

  /** Counts the new messages against their agents, and removes those from before `cutoff`. */
  async prune(cutoff: number): Promise<void> {
    const { records, spentIds } = this.parts;
    await records.store.inBatches((tx) => this.tally(tx));
    const table = { records, timesFrom: "SELECT at FROM messages WHERE seq >= ? ORDER BY seq" };
    let after = 0;
    await records.store.inBatches((tx) => {
      const next = this.select("seq > ? AND seq <= ?", after, this.endOfBatch(after));
      const old = batchOf(olderThan(cutoff, next, table));
      after = old.at(-1)?.seq ?? after;
      this.remove(tx, this.finished(old));
      return old.length > 0;
    });
    await records.store.inBatches((tx) => spentIds.prune(tx, cutoff));
  }

  /** The newest message is not counted, and so never goes: its number would be used again. */
  private tally(tx: Transaction): boolean {
    const { store, budgets } = this.parts.records;
    const after = this.counted();
    const newest = store.sql<number>("SELECT max(seq) FROM messages").pluck().get() ?? 0;
    const through = Math.min(newest - 1, this.endOfBatch(after));
    if (through <= after) return false;
    const sums = store.sql<Pick<Row, "kind" | "account" | "bytes">>(
      `SELECT ${KIND} AS kind, ${ACCOUNT} AS account, sum(${BYTES}) AS bytes FROM messages
       WHERE seq > ? AND seq <= ? GROUP BY 1, 2`,
    );
    for (const { kind, account, bytes } of sums.all(after, through))
      budgets.charge(tx, kind, account, bytes);
    tx.sql("UPDATE message_tally SET through = ?").run(through);
    // A full batch may have more behind it. Anything less would only chase new traffic.
    return through < newest - 1;
  }

  private trim(tx: Transaction, kind: Row["kind"], agent: string, bytes: number): boolean {
    const { records, spentIds } = this.parts;
    // Undelivered mail has its own budget.
    const excess = bytes - records.deliveries.bytesOn(agent);
    if (excess <= 0) return false;
    const key = `${kind}/${agent}`;
    const first = this.firstAfter(this.cursors.get(key) ?? 0);
    if (first > this.counted()) {
      // The next search starts over, and finds what was still undelivered this time.
      this.cursors.delete(key);
      return false;
    }
    const where = `seq BETWEEN ? AND ? AND ${ACCOUNT} = ? AND ${KIND} = ?`;
    const last = this.endOfBatch(first - 1);
    const oldest = batchOf(this.select(where, first, last, agent, kind), excess);
    this.cursors.set(key, oldest.at(-1)?.seq ?? Math.min(last, this.counted()));
    const going = this.finished(oldest);
    // The gateway never sends an id twice, and gives no work that another could carry on.
    for (const row of going) if (row.sender !== "gateway") spentIds.add(tx, row);
    this.remove(tx, going);
    return true;
  }

  private finished(rows: Row[]): Row[] {
    const { records, requests, inbox } = this.parts;
    const [first, last] = [rows[0], rows.at(-1)];
    if (!first || !last) return [];
    const undelivered = records.deliveries.messagesBetween(first.seq, last.seq);
    const held = inbox.heldMessages();
    return rows.filter(
      ({ seq }) => !undelivered.has(seq) && !held.has(seq) && !requests.isOpen(seq),
    );
  }

  private remove(tx: Transaction, rows: Row[]): void {
    for (const { seq, kind, account, bytes } of rows) {
      tx.sql("DELETE FROM messages WHERE seq = ?").run(seq);
      this.parts.records.budgets.charge(tx, kind, account, -bytes);
    }
    if (rows.length > 0) this.parts.log.forget();
    this.removed += rows.length;
  }

  /** Oldest first, and only those that have been counted. */
  private select(where: string, ...values: unknown[]): Row[] {
    return this.parts.records.store
      .sql<Row>(
        `SELECT seq, id, sender, recipient, version, final, task, at, ${ACCOUNT} AS account,
           ${KIND} AS kind, ${BYTES} AS bytes
         FROM messages WHERE ${where} AND +seq <= ? ORDER BY seq LIMIT ${BATCH_ROWS}`,
      )
      .all(...values, this.counted());
  }

  private counted(): number {
    return (
      this.parts.records.store.sql<number>("SELECT through FROM message_tally").pluck().get() ?? 0
    );
  }

  /** The last message that a batch which begins after `seq` may look at. */
  private endOfBatch(seq: number): number {
    const { store } = this.parts.records;
    const next = `SELECT seq, length(sealed) AS bytes FROM messages WHERE seq > ? ORDER BY seq LIMIT ${SCANNED_ROWS}`;
    // Going through the rows here takes far longer, and only large messages call for it.
    const whole = store.sql<number>(
      `SELECT max(seq) FROM (${next}) HAVING sum(bytes) < ${SCANNED_BYTES}`,
    );
    const end = whole.pluck().get(seq);
    if (end !== undefined) return end;
    const sizes = store.sql<{ seq: number; bytes: number }>(next);
    let [last, bytes] = [seq, 0];
    for (const row of sizes.iterate(seq)) {
      [last, bytes] = [row.seq, bytes + row.bytes];
      if (bytes >= SCANNED_BYTES) break;
    }
    return last;
  }

  private firstAfter(seq: number): number {
    const first = this.parts.records.store.sql<number>(
      "SELECT min(seq) FROM messages WHERE seq > ?",
    );
    return first.pluck().get(seq) ?? Number.MAX_SAFE_INTEGER;
  }
}
