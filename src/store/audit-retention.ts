import { type AuditRow, chainHash } from "./audit.js";
import {
  type Anchor,
  isGenuine,
  NO_ANCHOR,
  readAnchor,
  sparedHash,
  writeAnchor,
} from "./audit-anchor.js";
import type { CheckpointSigner } from "./audit-checkpoint.js";
import { BATCH_ROWS, type Budgets } from "./budgets.js";
import { olderThan } from "./retention-horizon.js";
import type { Store, Transaction } from "./store.js";

/** What people did, and what changed who may do what. No agent can make these at will. */
const LASTING =
  /^(stop|release|started|restored|row\.damaged|approval\.(signed|denied))$|^(jog|grant|mission|queue|charging|site|agent|operator|session)\./;
const ENDS = /^tool\.(succeeded|failed|cancelled)$/;
/** A motion's end is looked for this many spared rows after its start. */
const STARTS_BACK = 200;
/** Rows are sized by the average of this many. */
const SAMPLE = 200;

interface Parts {
  store: Store;
  signer: CheckpointSigner;
  budgets: Pick<Budgets, "of">;
}

/**
 * Keeps the audit log bounded, oldest rows first. When rows must go before their time, those about
 * motions and people are spared, within a budget of their own. So traffic cannot push them out.
 */
export class AuditRetention {
  constructor(private readonly parts: Parts) {}

  /** Resolves with the number of rows that went. */
  async prune(cutoff: number): Promise<number> {
    const { store, signer } = this.parts;
    let removed = 0;
    const inBatches = (
      step: (anchor: Anchor) => { anchor: Anchor; going: AuditRow[] } | undefined,
    ) =>
      store.inBatches((tx) => {
        const stored = readAnchor(store);
        // Signing on from a forged anchor would hide it.
        if (stored && !isGenuine(signer, stored)) {
          throw new Error(
            "the audit log's anchor is not this gateway's: run \"interlock audit verify\"",
          );
        }
        const next = step(stored ?? NO_ANCHOR);
        if (next) removed += this.apply(tx, next.anchor, next.going);
        return next !== undefined;
      });
    await inBatches((anchor) => this.cutChain(anchor, cutoff));
    await inBatches((anchor) => this.cutSpared(anchor, cutoff));
    return removed;
  }

  private apply(tx: Transaction, anchor: Anchor, going: AuditRow[]): number {
    for (const { seq } of going) tx.sql("DELETE FROM audit WHERE seq = ?").run(seq);
    writeAnchor(tx, this.parts.signer, anchor);
    return going.length;
  }

  /** The newest row always stays, so that numbers are never used again. */
  private cutChain(anchor: Anchor, cutoff: number) {
    const { store } = this.parts;
    const newest = store.sql<number>("SELECT max(seq) FROM audit").pluck().get() ?? 0;
    const rows = this.oldest(anchor.seq, newest - 1);
    const old = olderThan(cutoff, rows).length;
    const passed = rows.slice(
      0,
      Math.max(old, newest - anchor.seq - this.rowsThatFit("audit", newest)),
    );
    if (passed.length === 0) return undefined;
    const isSpared = this.sparing(anchor);
    const next = { ...anchor };
    const going = passed.filter((row, i) => {
      const isWhole = row.hash === chainHash(next.hash, row);
      Object.assign(next, { seq: row.seq, hash: row.hash });
      if (i < old || !isSpared(row)) return true;
      // A row that was edited must fail verification after it is spared, as it did before.
      next.sparedTo = sparedHash(next.sparedTo, isWhole ? row : { ...row, detail: "edited" });
      next.sparedRows++;
      return false;
    });
    return { anchor: next, going };
  }

  private cutSpared(anchor: Anchor, cutoff: number) {
    const rows = this.oldest(0, anchor.seq);
    const tooMany = anchor.sparedRows - this.rowsThatFit("spared_audit", anchor.seq);
    const going = rows.slice(0, Math.max(olderThan(cutoff, rows).length, tooMany));
    if (going.length === 0) return undefined;
    const sparedFrom = going.reduce(sparedHash, anchor.sparedFrom);
    return {
      anchor: { ...anchor, sparedFrom, sparedRows: anchor.sparedRows - going.length },
      going,
    };
  }

  /** The test must be given the rows in order, because a request's end is spared if its start was. */
  private sparing(anchor: Anchor): (row: AuditRow) => boolean {
    const keyOf = ({ actor, detail }: AuditRow) => `${actor}/${detailOf(detail).request}`;
    const recent = this.parts.store
      .sql<AuditRow>(`SELECT * FROM audit WHERE seq <= ? ORDER BY seq DESC LIMIT ${STARTS_BACK}`)
      .all(anchor.seq);
    const started = new Set(recent.filter(({ kind }) => kind === "tool.started").map(keyOf));
    return (row) => {
      if (ENDS.test(row.kind)) return started.has(keyOf(row));
      if (row.kind !== "tool.started") return LASTING.test(row.kind);
      const { signers = [], grants = [], motions = [] } = detailOf(row.detail);
      const hadEffect = signers.length + grants.length + motions.length > 0;
      if (hadEffect) started.add(keyOf(row));
      return hadEffect;
    };
  }

  private oldest(after: number, through: number): AuditRow[] {
    return this.parts.store
      .sql<AuditRow>(
        `SELECT * FROM audit WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ${BATCH_ROWS}`,
      )
      .all(after, through);
  }

  private rowsThatFit(kind: "audit" | "spared_audit", through: number): number {
    const { store, budgets } = this.parts;
    const bytes = store.sql<number | null>(
      `SELECT avg(80 + length(kind) + length(actor) + length(coalesce(task, '')) + length(detail))
       FROM (SELECT * FROM audit WHERE seq <= ? ORDER BY seq DESC LIMIT ${SAMPLE})`,
    );
    return Math.floor(budgets.of(kind) / (bytes.pluck().get(through) ?? 1));
  }
}

type Detail = { request?: string } & Partial<Record<"signers" | "grants" | "motions", unknown[]>>;

/** A damaged row must not stop retention. Verification is what reports it. */
function detailOf(json: string): Detail {
  try {
    return JSON.parse(json) ?? {};
  } catch {
    return {};
  }
}
