// Fails if a file runs SQL on a table that it does not own, or a table has no owner.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Each owner is a file, or the files under src/ whose paths begin so. */
const OWNERS = {
  "identity/roles.ts": ["roles", "routes"],
  "identity/sessions.ts": ["sessions"],
  "identity/operators.ts": ["operators"],
  "identity/logins.ts": ["logins"],
  "identity/upstream-keys.ts": ["upstream_keys"],
  "store/vault.ts": ["session_keys"],
  "store/audit": ["audit", "audit_anchor", "audit_kept"],
  "store/attachments.ts": ["attachments"],
  "store/budgets.ts": ["usage"],
  "store/deliveries.ts": ["deliveries"],
  "store/recent-deliveries.ts": ["recent_deliveries"],
  "store/quarantine.ts": ["damaged_rows"],
  "router/message-": ["messages", "message_tally"],
  "router/askers.ts": ["askers", "askers_backlog"],
  "router/spent-ids.ts": ["spent_ids"],
  "router/open-requests.ts": ["open_requests"],
  "router/loop-guard.ts": ["conversations"],
  "router/inbox.ts": ["inbox"],
  "history/history-table.ts": ["history", "history_backlog"],
  "history/replay-table.ts": ["replays", "replay_lines"],
  "gateway/grants.ts": ["grants"],
  "gateway/jobs/queue.ts": ["queue"],
  "gateway/jobs/charging-rule.ts": ["charging_rule"],
  "gateway/missions/mission-log.ts": ["missions", "mission_calls"],
  "gateway/site.ts": ["site"],
  "inference/usage.ts": ["model_usage"],
  "teamwork/work-table.ts": ["workflow_tasks", "negotiations", "turns"],
  "teamwork/context/notes.ts": ["notes"],
  "teamwork/documents/documents.ts": ["documents", "document_writes"],
  "teamwork/bookings/calendar.ts": ["bookings"],
};

const MIGRATIONS = "src/store/migrations";
const read = (folder, file) => readFileSync(join(folder, file), "utf8");
const ownerOf = new Map(
  Object.entries(OWNERS).flatMap(([owner, tables]) => tables.map((table) => [table, owner])),
);

const faults = [];
for (const file of readdirSync(MIGRATIONS)) {
  for (const [, table] of read(MIGRATIONS, file).matchAll(/CREATE TABLE (\w+)/g)) {
    if (!ownerOf.has(table))
      faults.push(`the table ${table} has no owner in scripts/check-tables.mjs`);
  }
}
for (const file of readdirSync("src", { recursive: true })) {
  if (!file.endsWith(".ts") || file.endsWith(".test.ts")) continue;
  for (const [, table] of read("src", file).matchAll(/\b(?:FROM|JOIN|INTO|UPDATE|IN)\s+(\w+)/g)) {
    const owner = ownerOf.get(table);
    if (owner && !file.startsWith(owner))
      faults.push(`src/${file} may not use the table ${table}: ask src/${owner}`);
  }
}
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
