import { type AuditRow, chainHash, GENESIS } from "./audit.js";
import type { Store } from "./store.js";

export type Verdict = { ok: true; rows: number } | { ok: false; seq: number; reason: string };

export function verifyAudit(store: Store): Verdict {
  let previous = GENESIS;
  for (const row of store.sql<AuditRow>("SELECT * FROM audit ORDER BY seq").iterate()) {
    const seq = previous.seq + 1;
    if (row.seq !== seq) return { ok: false, seq, reason: `row ${seq} is missing` };
    if (row.hash !== chainHash(previous.hash, row)) {
      return { ok: false, seq, reason: `row ${seq} was edited or moved` };
    }
    previous = row;
  }
  return { ok: true, rows: previous.seq };
}
