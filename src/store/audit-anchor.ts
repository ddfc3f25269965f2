import { type AuditHead, type AuditRow, chainHash, GENESIS } from "./audit.js";
import type { CheckpointSigner } from "./audit-checkpoint.js";
import type { Store, Transaction } from "./store.js";

/**
 * Where retention has cut the audit chain: the last row that it passed. The rows before that which
 * it spared are chained again among themselves, from `sparedFrom` to `sparedTo`.
 */
export interface Anchor extends AuditHead {
  sparedFrom: string;
  sparedTo: string;
  sparedRows: number;
}

type Signed = Anchor & { signature: string };

export const NO_ANCHOR: Anchor = { ...GENESIS, sparedFrom: "", sparedTo: "", sparedRows: 0 };

/** The spared chain's next hash. It covers the row's own, which checkpoints are compared with. */
export const sparedHash = (previous: string, row: AuditRow): string =>
  chainHash(previous + row.hash, row);

export function readAnchor(store: Store): Signed | undefined {
  return store
    .sql<Signed>(
      `SELECT seq, hash, signature, spared_from AS sparedFrom, spared_to AS sparedTo,
         spared_rows AS sparedRows FROM audit_anchor`,
    )
    .get();
}

export function writeAnchor(tx: Transaction, signer: CheckpointSigner, anchor: Anchor): void {
  const { seq, hash, sparedFrom, sparedTo, sparedRows } = anchor;
  const { signature } = signer.sign("pruned", signedPart(anchor));
  tx.sql("DELETE FROM audit_anchor").run();
  tx.sql("INSERT INTO audit_anchor VALUES (?, ?, ?, ?, ?, ?)").run(
    seq,
    hash,
    signature,
    sparedFrom,
    sparedTo,
    sparedRows,
  );
}

export function isGenuine(signer: CheckpointSigner, anchor: Signed): boolean {
  return signer.signed({ kind: "pruned", ...signedPart(anchor), signature: anchor.signature });
}

/** With nothing spared it is the row's hash alone, as older databases have it. */
function signedPart({ seq, hash, sparedFrom, sparedTo }: Anchor): AuditHead {
  return { seq, hash: sparedFrom + sparedTo === "" ? hash : `${hash} ${sparedFrom} ${sparedTo}` };
}
