import { type AuditRow, chainHash, GENESIS } from "./audit.js";
import type { Checkpoint, CheckpointSigner } from "./audit-checkpoint.js";
import type { Store } from "./store.js";

export type Verdict = { ok: true; rows: number } | { ok: false; seq: number; reason: string };

const broken = (seq: number, reason: string): Verdict => ({ ok: false, seq, reason });

/** Walks the chain from where retention left it, and past every one of the `checkpoints`. */
export function verifyAudit(
  { store, signer }: { store: Store; signer: CheckpointSigner },
  checkpoints: Checkpoint[] = [],
): Verdict {
  // One snapshot, so that a gateway which prunes meanwhile does not look like tampering.
  return store.db.transaction((): Verdict => {
    const anchor = store.sql<Checkpoint>("SELECT 'pruned' AS kind, * FROM audit_anchor").get();
    const forged = [...checkpoints, ...(anchor ? [anchor] : [])].find(
      (point) => !signer.signed(point),
    );
    if (forged)
      return broken(forged.seq, `the checkpoint at row ${forged.seq} is not this gateway's`);
    const start = anchor ?? GENESIS;
    let previous = start;
    for (const row of store.sql<AuditRow>("SELECT * FROM audit ORDER BY seq").iterate()) {
      const seq = previous.seq + 1;
      if (row.seq !== seq) return broken(seq, `row ${seq} is missing`);
      if (row.hash !== chainHash(previous.hash, row))
        return broken(seq, `row ${seq} was edited or moved`);
      if (checkpoints.some((point) => point.seq === seq && point.hash !== row.hash)) {
        return broken(seq, `the chain up to row ${seq} was rewritten after its checkpoint`);
      }
      previous = row;
    }
    const beyond = checkpoints.find((point) => point.seq > previous.seq);
    if (beyond)
      return broken(previous.seq + 1, `rows ${previous.seq + 1} to ${beyond.seq} were cut off`);
    return { ok: true, rows: previous.seq - start.seq };
  })();
}
