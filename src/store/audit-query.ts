import type { AuditRow } from "./audit.js";
import type { Store } from "./store.js";

export interface AuditFilter {
  task?: string;
  /** Rows by this agent or operator, and messages to it. */
  agent?: string;
  /** Wall time in milliseconds. */
  since?: number;
  until?: number;
}

export interface AuditEntry extends Omit<AuditRow, "at" | "detail"> {
  at: string;
  detail: unknown;
}

/** Bounds the time that one page takes, so that a filter cannot hold up the hub. */
const ROWS_SCANNED_PER_PAGE = 10_000;

const MATCHES = `(@task IS NULL OR task = @task)
  AND (@agent IS NULL OR actor = @agent OR detail ->> 'to' = @agent)
  AND (@since IS NULL OR at >= @since) AND (@until IS NULL OR at <= @until)`;

const NO_FILTER = { task: null, agent: null, since: null, until: null };

function toEntry(row: AuditRow): AuditEntry {
  return { ...row, at: new Date(row.at).toISOString(), detail: JSON.parse(row.detail) };
}

/** Every matching row, oldest first. For commands: it may read the whole log. */
export function* auditEntries(store: Store, filter: AuditFilter): Generator<AuditEntry> {
  const rows = store.sql<AuditRow>(`SELECT * FROM audit WHERE ${MATCHES} ORDER BY seq`);
  for (const row of rows.iterate({ ...NO_FILTER, ...filter })) yield toEntry(row);
}

/** One page, newest first. It can be short or empty while `next`, the following `before`, is set. */
export function auditPage(
  store: Store,
  filter: AuditFilter,
  { before, limit }: { before?: number; limit: number },
): { entries: AuditEntry[]; next: number | null } {
  const edge = (which: string) =>
    store.sql<number | null>(`SELECT ${which}(seq) FROM audit`).pluck().get() ?? 0;
  const top = before ?? edge("max") + 1;
  const floor = top - ROWS_SCANNED_PER_PAGE;
  const rows = store
    .sql<AuditRow>(
      `SELECT * FROM audit WHERE seq < @top AND seq >= @floor AND ${MATCHES}
       ORDER BY seq DESC LIMIT @limit`,
    )
    .all({ ...NO_FILTER, ...filter, top, floor, limit });
  const reached = rows[limit - 1]?.seq ?? floor;
  return { entries: rows.map(toEntry), next: reached > edge("min") ? reached : null };
}
