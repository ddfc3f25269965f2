import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { recordsOn } from "../identity/records.js";
import { verifyAudit } from "./audit-verify.js";
import { Retention } from "./retention.js";
import { Store } from "./store.js";

const DAY = 86_400_000;

function setUp(limits = { days: 30, megabytes: 100 }) {
  const time = { wall: Date.UTC(2027, 0, 1), monotonic: 0 };
  const clock = { wall: () => time.wall, monotonic: () => time.monotonic };
  const records = recordsOn(new Store(":memory:"), randomBytes(32), clock);
  const { store, audit } = records;
  let id = 0;
  function add(count, { bytes = 10, delivered = true } = {}) {
    store.write((tx) => {
      for (let i = 0; i < count; i++) {
        const insert = tx.sql(
          "INSERT INTO messages VALUES (?, ?, 'a', 1, 'b', 's', NULL, NULL, 1, ?, zeroblob(?))",
        );
        insert.run(++id, `m${id}`, time.wall, bytes);
        if (!delivered) tx.sql("INSERT INTO deliveries VALUES ('b', 1, ?, ?)").run(id, id);
        audit.record("message", "a");
      }
    });
    store.flush();
  }
  function pass(days) {
    time.wall += days * DAY;
    time.monotonic += days * DAY;
  }
  add(1);
  const messages = () => store.sql("SELECT count(*) FROM messages").pluck().get();
  return { records, time, add, pass, messages, retention: new Retention(records, limits) };
}

test("old rows go, undelivered mail stays, and the chain still verifies", async () => {
  const { records, add, pass, messages, retention } = setUp();
  add(3, { delivered: false });
  add(1200);
  pass(31);
  add(5);
  const checkpoint = records.signer.sign("head", records.audit.head);
  await retention.prune();
  expect(messages()).toBe(8);
  expect(verifyAudit(records, [checkpoint])).toEqual({ ok: true, rows: 6 });
});

test("a clock that jumps to 1970, back, or far ahead prunes nothing", async () => {
  const { time, add, messages, retention } = setUp();
  const real = time.wall;
  for (const wall of [13_000, real, real + 999 * DAY, real]) {
    time.wall = wall;
    add(10);
    await retention.prune();
  }
  expect(messages()).toBe(41);
});

test("over its size, the oldest go whatever their age", async () => {
  const { records, add, messages, retention } = setUp({ days: 30, megabytes: 2 });
  add(5000, { bytes: 1000 });
  await retention.prune();
  expect(retention.isOverSize).toBe(false);
  expect(messages()).toBeGreaterThan(500);
  expect(verifyAudit(records).ok).toBe(true);
});

test("undelivered mail that fills the size does not cost the audit log", async () => {
  const { records, add, messages, retention } = setUp({ days: 30, megabytes: 2 });
  add(2000, { bytes: 3000, delivered: false });
  await retention.prune();
  expect([messages(), retention.isOverSize]).toEqual([2000, true]);
  expect(verifyAudit(records).rows).toBeGreaterThan(1500);
});
