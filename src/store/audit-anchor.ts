import { type AuditHead, type AuditRow, chainHash, GENESIS } from "./audit.js";
import type { CheckpointSigner } from "./audit-checkpoint.js";
import type { Store, Transaction } from "./store.js";

/** Where retention has cut the audit chain: the last row that it passed. */
export interface Anchor extends AuditHead {
  /** The ends of the chains of the rows that it kept from before there, as `ShareChains` writes them. */
  shares: string;
}

type Signed = Anchor & { signature: string };

export const NO_ANCHOR: Anchor = { ...GENESIS, shares: "" };

export function readAnchor(store: Store): Signed | undefined {
  return store.sql<Signed>("SELECT * FROM audit_anchor").get();
}

export function writeAnchor(tx: Transaction, signer: CheckpointSigner, anchor: Anchor): void {
  const { seq, hash, shares } = anchor;
  const { signature } = signer.sign("pruned", signedPart(anchor));
  tx.sql("DELETE FROM audit_anchor").run();
  tx.sql("INSERT INTO audit_anchor VALUES (?, ?, ?, ?)").run(seq, hash, signature, shares);
}

export function isGenuine(signer: CheckpointSigner, anchor: Signed): boolean {
  return signer.signed({ kind: "pruned", ...signedPart(anchor), signature: anchor.signature });
}

/** With nothing kept it is the row's hash alone, as older databases have it. */
function signedPart({ seq, hash, shares }: Anchor): AuditHead {
  return { seq, hash: shares === "" ? hash : `${hash} ${shares}` };
}

/** One agent's part of one of the two budgets for rows from before the anchor. */
export interface Share {
  budget: "older_audit" | "spared_audit";
  account: string;
}

/** The rows of each share are chained again among themselves, so that each can be cut on its own. */
export class ShareChains {
  private readonly ends: Map<string, [from: string, to: string]>;

  constructor(text: string) {
    const [from = "", to = ""] = text.split(" ");
    // Before there were shares, the text was the two ends of the one chain of spared rows.
    this.ends = text.startsWith("[")
      ? new Map(JSON.parse(text))
      : new Map([[keyOf({ budget: "spared_audit", account: "" }), [from, to]]]);
  }

  /** Adds a row at the new end of its share's chain. */
  append(share: Share, row: AuditRow): void {
    const ends = this.endsOf(share);
    ends[1] = link(ends[1], row);
  }

  /** Takes a row off the old end. Once all the rows of a whole chain are off, its ends meet. */
  shift(share: Share, row: AuditRow): void {
    const ends = this.endsOf(share);
    ends[0] = link(ends[0], row);
  }

  /** It leaves out the chains whose ends meet, and is empty if all do. */
  toString(): string {
    const open = [...this.ends].filter(([, [from, to]]) => from !== to);
    return open.length > 0 ? JSON.stringify(open) : "";
  }

  private endsOf(share: Share): [string, string] {
    const ends = this.ends.get(keyOf(share)) ?? ["", ""];
    this.ends.set(keyOf(share), ends);
    return ends;
  }
}

const keyOf = ({ budget, account }: Share) => `${budget}/${account}`;

/** It covers the row's own hash, which checkpoints are compared with. */
const link = (previous: string, row: AuditRow) => chainHash(previous + row.hash, row);
