import type { Clock } from "../protocol/clock.js";
import { type AuditHead, type AuditRow, chainHash } from "./audit.js";
import {
  isGenuine,
  NO_ANCHOR,
  readAnchor,
  type Share,
  ShareChains,
  writeAnchor,
} from "./audit-anchor.js";
import type { CheckpointSigner } from "./audit-checkpoint.js";
import { AuditShares, type ShareParts } from "./audit-shares.js";
import { type Budgets, batchOf } from "./budgets.js";
import { olderThan } from "./retention-horizon.js";
import type { Store, Transaction } from "./store.js";

/** With an allowance for the row's other columns, and for its entry in `audit_kept`. */
const BYTES = "130 + length(kind) + length(actor) + length(coalesce(task, '')) + length(detail)";
/** The rows of one batch, each of which is hashed. The newest rows are sized by as many. */
const ROWS = 250;

type Sized = AuditRow & { bytes: number };

interface Parts extends ShareParts {
  store: Store;
  clock: Clock;
  signer: CheckpointSigner;
  budgets: Pick<Budgets, "of" | "charge" | "shorten">;
}

/** The anchor while a batch moves it. */
interface Cut {
  head: AuditHead;
  chains: ShareChains;
}

/**
 * Keeps the audit log bounded. The newest rows form one chain. When that outgrows its budget, its
 * oldest rows pass to the share of the agent that caused them, and each share is cut on its own. So
 * one agent's traffic pushes out neither another's rows nor the record of its own motions.
 */
export class AuditRetention {
  private readonly shares: AuditShares;
  private removed = 0;

  constructor(private readonly parts: Parts) {
    this.shares = new AuditShares(parts);
  }

  /** Resolves with the number of rows that went. */
  async prune(cutoff: number): Promise<number> {
    const { store, budgets } = this.parts;
    this.removed = 0;
    // Read once, so that the round ends however fast new rows come.
    const newest = store.sql<number>("SELECT max(seq) FROM audit").pluck().get() ?? 0;
    await store.inBatches((tx) => this.move(tx, (cut) => this.pass(tx, cut, cutoff, newest)));
    await store.inBatches((tx) => this.drop(tx, this.olderThan(cutoff, this.oldestKept("true"))));
    for (const budget of ["older_audit", "spared_audit"] as const) {
      await budgets.shorten(budget, (tx, account, bytes) => {
        const oldest = this.oldestKept("budget = ? AND account = ?", budget, account);
        return this.drop(tx, batchOf(oldest, bytes));
      });
    }
    return this.removed;
  }

  /** Signs the anchor anew, if `step` says that it has changed it. */
  private move(tx: Transaction, step: (cut: Cut) => boolean): boolean {
    const { store, signer } = this.parts;
    const stored = readAnchor(store);
    // Signing on from a forged anchor would hide it.
    if (stored && !isGenuine(signer, stored)) {
      throw new Error(
        "the audit log's anchor is not this gateway's: run \"interlock audit verify\"",
      );
    }
    const { seq, hash, shares } = stored ?? NO_ANCHOR;
    const cut = { head: { seq, hash }, chains: new ShareChains(shares) };
    if (!step(cut)) return false;
    writeAnchor(tx, signer, { ...cut.head, shares: cut.chains.toString() });
    return true;
  }

  /** Takes a batch off the one chain. The newest row always stays, so that numbers are never used again. */
  private pass(tx: Transaction, cut: Cut, cutoff: number, newest: number): boolean {
    const { store, budgets } = this.parts;
    const rows = store
      .sql<Sized>(
        `SELECT *, ${BYTES} AS bytes FROM audit WHERE seq > ? AND seq < ? ORDER BY seq LIMIT ${ROWS}`,
      )
      .all(cut.head.seq, newest);
    const old = this.olderThan(cutoff, rows).length;
    const passed = rows.slice(0, Math.max(old, newest - cut.head.seq - this.rowsThatFit(newest)));
    if (passed.length === 0) return false;
    const shareOf = this.shares.sorter();
    for (const [i, row] of passed.entries()) {
      const isWhole = row.hash === chainHash(cut.head.hash, row);
      cut.head = { seq: row.seq, hash: row.hash };
      if (i < old) {
        this.remove(tx, row);
        continue;
      }
      const share = shareOf(row);
      // A row that was edited must fail verification after it has passed, as it did before.
      cut.chains.append(share, isWhole ? row : { ...row, detail: "edited" });
      tx.sql("INSERT OR REPLACE INTO audit_kept VALUES (?, ?, ?)").run(
        row.seq,
        share.budget,
        share.account,
      );
      budgets.charge(tx, share.budget, share.account, row.bytes);
    }
    return true;
  }

  /** The rows must be the oldest of their shares, in order. False if there are none. */
  private drop(tx: Transaction, rows: (Sized & Share)[]): boolean {
    if (rows.length === 0) return false;
    return this.move(tx, ({ chains }) => {
      for (const row of rows) {
        chains.shift(row, row);
        this.remove(tx, row);
        tx.sql("DELETE FROM audit_kept WHERE seq = ?").run(row.seq);
        this.parts.budgets.charge(tx, row.budget, row.account, -row.bytes);
      }
      return true;
    });
  }

  private olderThan<Row extends Sized>(cutoff: number, rows: Row[]): Row[] {
    const timesFrom = "SELECT at FROM audit WHERE seq >= ? ORDER BY seq";
    return olderThan(cutoff, rows, { records: this.parts, timesFrom });
  }

  private remove(tx: Transaction, { seq }: AuditRow): void {
    tx.sql("DELETE FROM audit WHERE seq = ?").run(seq);
    this.removed++;
  }

  private oldestKept(where: string, ...values: unknown[]): (Sized & Share)[] {
    return this.parts.store
      .sql<Sized & Share>(
        `SELECT *, ${BYTES} AS bytes FROM audit_kept CROSS JOIN audit USING (seq)
         WHERE ${where} ORDER BY audit_kept.seq LIMIT ${ROWS}`,
      )
      .all(...values);
  }

  private rowsThatFit(newest: number): number {
    const { store, budgets } = this.parts;
    const bytes = store.sql<number | null>(
      `SELECT avg(${BYTES}) FROM audit WHERE seq <= ? AND seq > ?`,
    );
    return Math.floor(budgets.of("audit") / (bytes.pluck().get(newest, newest - ROWS) ?? 1));
  }
}
