import { hash } from "node:crypto";
import type { Clock } from "../protocol/clock.js";
import type { Reader, Store, Transaction } from "./store.js";

export interface AuditRow {
  seq: number;
  at: number;
  kind: string;
  actor: string;
  task: string | null;
  /** JSON. It never holds a secret or a message body. */
  detail: string;
  hash: string;
}

export type AuditHead = Pick<AuditRow, "seq" | "hash">;

export const GENESIS: AuditHead = { seq: 0, hash: "" };

export function chainHash(previous: string, row: Omit<AuditRow, "hash">): string {
  const fields = JSON.stringify([row.seq, row.at, row.kind, row.actor, row.task]);
  return hash("sha256", previous + fields + row.detail, "base64url");
}

/** The append-only record. Each row's hash covers the row before it. */
export class Audit {
  private last: AuditHead | undefined;

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
  ) {
    store.onStale(() => {
      this.last = undefined;
    });
  }

  get head(): AuditHead {
    this.last ??=
      this.store.sql<AuditHead>("SELECT seq, hash FROM audit ORDER BY seq DESC LIMIT 1").get() ??
      GENESIS;
    return this.last;
  }

  /** The wall time of the newest row. */
  get lastTime(): number | undefined {
    return this.store.sql<number>("SELECT at FROM audit ORDER BY seq DESC LIMIT 1").pluck().get();
  }

  hashAt(seq: number): string | undefined {
    return auditHashAt(this.store, seq);
  }

  /**
   * Inside a change, the row is stored or undone together with it. Anywhere else it records what has
   * already happened, and waits for the disk if it must.
   */
  record(kind: string, actor: string, detail: object = {}, task: string | null = null): void {
    const append = (tx: Transaction) => this.append(tx, kind, actor, detail, task);
    if (this.store.isWriting) this.store.writeAfterChecks(append);
    else this.store.writeEventually(append);
  }

  private append(
    tx: Transaction,
    kind: string,
    actor: string,
    detail: object,
    task: string | null,
  ): void {
    const previous = this.head;
    const row = {
      seq: previous.seq + 1,
      at: this.clock.wall(),
      kind,
      actor: actor.toWellFormed(),
      task: task?.toWellFormed() ?? null,
      detail: JSON.stringify(detail),
    };
    const rowHash = chainHash(previous.hash, row);
    tx.defer(
      "audit",
      "INSERT OR FAIL INTO audit VALUES (?, ?, ?, ?, ?, ?, ?)",
      row.seq,
      row.at,
      kind,
      row.actor,
      row.task,
      row.detail,
      rowHash,
    );
    this.last = { seq: row.seq, hash: rowHash };
  }
}

export function auditHashAt(reader: Reader, seq: number): string | undefined {
  return reader.sql<string>("SELECT hash FROM audit WHERE seq = ?").pluck().get(seq);
}
