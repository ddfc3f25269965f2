import type { AuditRow } from "./audit.js";
import { readAnchor } from "./audit-anchor.js";
import type { Reader, Store } from "./store.js";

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

/** The next rows after `after`, up to `through`. */
export function auditRowsBetween(store: Reader, after: number, through: number, limit: number) {
  const select = "SELECT * FROM audit WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ?";
  return store.sql<AuditRow>(select).all(after, through, limit);
}

/** The last rows, oldest first, with nothing that names anyone. */
export function recentKinds(store: Reader, limit: number): unknown[] {
  return store
    .sql("SELECT seq, at, kind, detail ->> 'code' AS code FROM audit ORDER BY seq DESC LIMIT ?")
    .all(limit)
    .reverse();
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
  let floor = top - ROWS_SCANNED_PER_PAGE;
  // The rows that retention kept are far apart, so there they are counted off.
  if (floor <= (readAnchor(store)?.seq ?? 0)) {
    const below = store.sql<number>(
      "SELECT seq FROM audit WHERE seq < ? ORDER BY seq DESC LIMIT 1 OFFSET ?",
    );
    floor = (floor > 0 && below.pluck().get(top, ROWS_SCANNED_PER_PAGE)) || 0;
  }
  const rows = store
    .sql<AuditRow>(
      `SELECT * FROM audit WHERE seq < @top AND seq >= @floor AND ${MATCHES}
       ORDER BY seq DESC LIMIT @limit`,
    )
    .all({ ...NO_FILTER, ...filter, top, floor, limit });
  const reached = rows[limit - 1]?.seq ?? floor;
  return { entries: rows.map(toEntry), next: reached > edge("min") ? reached : null };
}
