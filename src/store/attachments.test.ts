import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { recordsOn } from "../identity/records.js";
import { Attachments } from "./attachments.js";
import { Store } from "./store.js";

const START = Date.UTC(2027, 0, 1);

/** Its budget for attachments is 1 MiB. */
function rig() {
  const time = { now: START };
  const clock = { monotonic: () => 0, wall: () => time.now };
  const records = recordsOn(new Store(":memory:"), randomBytes(32), clock, 10);
  records.sessions.add({ id: "ops", members: [] }, "test");
  const attachments = new Attachments(records);
  const add = (agent: string, data = Buffer.alloc(100_000, "picture")) =>
    records.store.write((tx) => attachments.add(tx, agent, { session: "ops", type: "a/b", data }))
      .attachment;
  const kept = (ids: string[]) => ids.map((id) => !!attachments.find(id));
  return { time, records, attachments, add, kept };
}

test("an attachment is sealed, is given only in its session, and is set aside if damaged", () => {
  const { records, attachments, add } = rig();
  const id = add("ada");
  const sealed = records.store.sql<Buffer>("SELECT sealed FROM attachments").pluck().get();
  expect(sealed?.includes("picture")).toBe(false);
  expect(attachments.find(id, "ops")?.data.toString("utf8", 0, 7)).toBe("picture");
  expect(attachments.find(id, "other")).toBeUndefined();
  records.store.write((tx) =>
    tx.sql("UPDATE attachments SET sealed = ?").run(sealed?.fill(0, 500)),
  );
  expect(() => attachments.require(id)).toThrow("there is no attachment");
  expect(records.quarantine.health?.ok).toBe(false);
});

test("a full budget costs the agent that filled it its oldest, and nobody else any", async () => {
  const { records, add, kept } = rig();
  const modest = [add("bo"), add("bo")];
  const many = Array.from({ length: 12 }, () => add("ada"));
  await records.budgets.enforce();
  expect(kept(modest)).toEqual([true, true]);
  expect(kept(many)).toEqual([...Array(4).fill(false), ...Array(8).fill(true)]);
});

test("attachments go by age, and give their room back", async () => {
  const { time, records, attachments, add, kept } = rig();
  const old = add("ada");
  time.now += 1000;
  const young = add("ada");
  await attachments.prune(START + 1);
  expect(kept([old, young])).toEqual([false, true]);
  await attachments.prune(START + 1001);
  const used = records.store.sql("SELECT bytes FROM usage WHERE kind = 'attachments'").pluck();
  expect(used.get()).toBe(0);
});
