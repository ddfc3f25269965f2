import { type AuditHead, type AuditRow, chainHash } from "./audit.js";
import { isGenuine, NO_ANCHOR, readAnchor, type Share, ShareChains } from "./audit-anchor.js";
import type { Checkpoint, CheckpointSigner } from "./audit-checkpoint.js";
import type { Store } from "./store.js";

export type ChainCheck = { ok: true; rows: number } | { ok: false; seq: number; reason: string };

const broken = (seq: number, reason: string): ChainCheck => ({ ok: false, seq, reason });

/** Walks the chain from where retention left it, and past every one of the `checkpoints`. */
export function verifyAudit(
  { store, signer }: { store: Store; signer: CheckpointSigner },
  checkpoints: Checkpoint[] = [],
): ChainCheck {
  // One snapshot, so that a gateway which prunes meanwhile does not look like tampering.
  return store.db.transaction((): ChainCheck => {
    const anchor = readAnchor(store);
    const forged =
      checkpoints.find((point) => !signer.signed(point)) ??
      (anchor && !isGenuine(signer, anchor) ? anchor : undefined);
    if (forged)
      return broken(forged.seq, `the checkpoint at row ${forged.seq} is not this gateway's`);
    const start = anchor ?? NO_ANCHOR;
    const kept = store.sql<AuditRow & Share>(
      "SELECT * FROM audit LEFT JOIN audit_kept USING (seq) WHERE seq <= ? ORDER BY seq",
    );
    const chains = new ShareChains(start.shares);
    let keptRows = 0;
    for (const row of kept.iterate(start.seq)) {
      chains.shift(row, row);
      keptRows++;
    }
    if (chains.toString() !== "")
      return broken(start.seq, `a row up to row ${start.seq} was edited, added or removed`);
    const rows = store.sql<AuditRow>("SELECT * FROM audit WHERE seq > ? ORDER BY seq");
    let previous: AuditHead = start;
    for (const row of rows.iterate(start.seq)) {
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
    return { ok: true, rows: keptRows + previous.seq - start.seq };
  })();
}
