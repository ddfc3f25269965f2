import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { recordsOn } from "../identity/records.js";
import { auditEntries, auditPage } from "./audit-query.js";
import { AuditRetention } from "./audit-retention.js";
import { verifyAudit } from "./audit-verify.js";
import { Store } from "./store.js";

const NOW = Date.UTC(2027, 0, 1);
const MOTION = ["approval.signed", "tool.started", "tool.succeeded", "stop"];

/** A motion and a look, each followed by more traffic than the budget holds. */
function setUp() {
  const records = recordsOn(
    new Store(":memory:"),
    randomBytes(32),
    { wall: () => NOW, monotonic: () => 0 },
    0.2,
  );
  const { store, audit } = records;
  const repeat = (count, kind) =>
    store.write(() => {
      for (let i = 0; i < count; i++) audit.record(kind, "flooder");
    });
  audit.record("approval.signed", "olga");
  audit.record("tool.started", "ada", { request: "go", signers: ["olga"], motions: [{}] });
  audit.record("tool.started", "ada", { request: "look", signers: [], grants: [], motions: [] });
  audit.record("tool.succeeded", "ada", { request: "look" });
  repeat(600, "message");
  audit.record("tool.succeeded", "ada", { request: "go" });
  audit.record("stop", "bob");
  repeat(1000, "message");
  return {
    records,
    repeat,
    prune: (cutoff = 0) => new AuditRetention(records).prune(cutoff),
    tamper: (sql) => store.write((tx) => tx.sql(sql).run()),
    kinds: () =>
      [...auditEntries(store, {})].map(({ kind }) => kind).filter((kind) => kind !== "message"),
  };
}

test("Promise 10: traffic does not push out the record of a motion", async () => {
  const { records, repeat, prune, kinds } = setUp();
  repeat(12_000, "message");
  expect(await prune()).toBeGreaterThan(13_000);
  expect(kinds()).toEqual(MOTION);
  expect(verifyAudit(records).ok).toBe(true);
  const { entries } = auditPage(records.store, { agent: "olga" }, { limit: 10 });
  expect(entries).toMatchObject([{ kind: "approval.signed" }]);
});

test.for([
  "UPDATE audit SET actor = 'eve' WHERE seq = 1",
  "DELETE FROM audit WHERE seq = 1",
  "DELETE FROM audit WHERE kind = 'stop'",
  "INSERT INTO audit SELECT 3, at, kind, actor, task, detail, hash FROM audit WHERE seq = 1",
  "UPDATE audit_anchor SET spared_from = spared_to",
])("Promise 10: spared rows are still verified: %s", async (sql) => {
  const { records, prune, tamper } = setUp();
  await prune();
  tamper(sql);
  expect(verifyAudit(records).ok).toBe(false);
});

test("Promise 10: sparing a row does not hide that it was edited before", async () => {
  const { records, prune, tamper } = setUp();
  tamper("UPDATE audit SET actor = 'eve' WHERE seq = 1");
  await prune();
  expect(verifyAudit(records).ok).toBe(false);
});

test("spared rows go in the end, by their own budget and by age", async () => {
  const { records, repeat, prune, kinds } = setUp();
  repeat(1000, "site.changed");
  repeat(1000, "message");
  await prune();
  expect(new Set(kinds())).toEqual(new Set(["site.changed"]));
  expect(kinds().length).toBeLessThan(200);
  expect(verifyAudit(records).ok).toBe(true);
  await prune(NOW + 1);
  expect([kinds(), verifyAudit(records)]).toEqual([[], { ok: true, rows: 1 }]);
});
