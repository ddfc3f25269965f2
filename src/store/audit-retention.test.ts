import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { recordsOn } from "../identity/records.js";
import { auditEntries, auditPage } from "./audit-query.js";
import { AuditRetention } from "./audit-retention.js";
import { verifyAudit } from "./audit-verify.js";
import { Store } from "./store.js";

const NOW = Date.UTC(2027, 0, 1);
const KEPT = ["approval.signed", "tool.started", "tool.succeeded", "stop"];

/** A motion and a look, each followed by more traffic than the budget holds. */
function setUp() {
  const records = recordsOn(
    new Store(":memory:"),
    randomBytes(32),
    { wall: () => NOW, monotonic: () => 0 },
    0.2,
  );
  const { store, audit } = records;
  const repeat = (count, kind, actor = "ada") =>
    store.write(() => {
      for (let i = 0; i < count; i++) audit.record(kind, actor);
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

test("Promise 10: an agent's traffic does not push out the record of its motion", async () => {
  const { records, repeat, prune, kinds } = setUp();
  repeat(12_000, "message");
  expect(await prune()).toBeGreaterThan(13_000);
  expect(kinds()).toEqual(KEPT);
  expect(verifyAudit(records).ok).toBe(true);
  const { entries } = auditPage(records.store, { agent: "olga" }, { limit: 10 });
  expect(entries).toMatchObject([{ kind: "approval.signed" }]);
});

test.for([
  "UPDATE audit SET actor = 'eve' WHERE seq = 1",
  "DELETE FROM audit WHERE seq = 1",
  "DELETE FROM audit WHERE kind = 'stop'",
  "INSERT INTO audit SELECT 3, at, kind, actor, task, detail, hash FROM audit WHERE seq = 1",
  "UPDATE audit_anchor SET shares = ''",
  "UPDATE audit SET at = 0 WHERE seq = (SELECT max(seq) FROM audit_kept)",
  "DELETE FROM audit WHERE seq = (SELECT min(seq) FROM audit_kept WHERE budget = 'older_audit')",
  "DELETE FROM audit WHERE seq IN (SELECT seq FROM audit_kept WHERE account = 'bob')",
  "UPDATE audit_kept SET account = 'ada' WHERE account = 'bob'",
  "DELETE FROM audit_kept WHERE seq = 1",
])("Promise 10: rows from before the anchor are still verified: %s", async (sql) => {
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

test("spared rows go in the end, by their agent's share and by age", async () => {
  const { records, repeat, prune, kinds } = setUp();
  repeat(1000, "site.changed");
  repeat(1000, "message");
  await prune();
  expect(new Set(kinds())).toEqual(new Set(["approval.signed", "stop", "site.changed"]));
  expect(kinds().length).toBeLessThan(200);
  expect(verifyAudit(records).ok).toBe(true);
  await prune(NOW + 1);
  expect([kinds(), verifyAudit(records)]).toEqual([[], { ok: true, rows: 1 }]);
});

test("Promise 10: a flood, and the hub's answers to it, push out nobody else's rows", async () => {
  const { records, prune } = setUp();
  const { store, audit } = records;
  const ask = (agent, task) => {
    audit.record("message", agent, { to: "gateway" }, task);
    audit.record("message", "gateway", { to: agent }, task);
  };
  audit.record("login", "cyd");
  ask("cyd", "cyd/1");
  for (let round = 0; round < 3; round++) {
    // The flooder chooses its tasks' names, so they must not decide whose share it fills.
    store.write(() => {
      for (let i = 0; i < 500; i++) ask("ada", `cyd/${round}-${i}`);
    });
    expect(await prune()).toBeGreaterThan(900);
  }
  expect([...auditEntries(store, { agent: "cyd" })]).toHaveLength(3);
  expect(verifyAudit(records)).toEqual({ ok: true, rows: expect.toSatisfy((rows) => rows < 250) });
});
