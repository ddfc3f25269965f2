import { hash } from "node:crypto";
import type { Clock } from "../protocol/clock.js";
import type { HealthCheck } from "../protocol/status.js";
import type { Audit } from "./audit.js";
import type { Store } from "./store.js";

/** Keeps a copy of each sealed value that does not open, and says so once. Its readers go on without it. */
export class Quarantine {
  /** What this run has come across, by the digest of its bytes. */
  private readonly found = new Set<string>();

  constructor(
    private readonly store: Store,
    private readonly audit: Audit,
    private readonly clock: Clock,
  ) {}

  /** It gives only a count, because every agent reads it. */
  get health(): HealthCheck | undefined {
    const { size } = this.found;
    const detail = `${size} damaged and set aside; the audit log's row.damaged says which`;
    return size > 0 ? { name: "records", ok: false, detail } : undefined;
  }

  /** `what` names the row for a person, such as "message 12". */
  add(what: string, sealed: Buffer): void {
    const digest = hash("sha256", Buffer.concat([Buffer.from(what), sealed]), "base64url");
    if (this.found.has(digest)) return;
    this.found.add(digest);
    // Later, because the reader may be in the middle of a query, or of a change that is then undone.
    queueMicrotask(() =>
      this.store.writeEventually((tx) => {
        const { changes } = tx
          .sql("INSERT OR IGNORE INTO damaged_rows VALUES (?, ?, ?, ?)")
          .run(digest, what, this.clock.wall(), sealed);
        if (changes > 0) this.audit.record("row.damaged", "gateway", { what });
      }),
    );
  }
}
