import { describe, expect, test } from "vitest";
import { DAY, startRouter } from "../../test/support/router.js";
import { verifyAudit } from "../store/audit-verify.js";

const LARGE = "x".repeat(100_000);
const FILLER = { to: "bob", body: "x".repeat(1000) };

test("old rows go, undelivered mail stays, and the chain still verifies", async () => {
  const { records, sendMany, listen, pass, prune, count } = startRouter();
  listen("bob");
  await sendMany(3, "ada", { to: "cyd" });
  await sendMany(1200, "ada", { to: "bob" });
  pass(31 * DAY);
  await sendMany(5, "ada", { to: "bob" });
  const checkpoint = records.signer.sign("head", records.audit.head);
  await prune();
  expect([count("messages"), count("spent_ids")]).toEqual([8, 0]);
  expect(verifyAudit(records, [checkpoint])).toEqual({ ok: true, rows: 6 });
});

test.for(["age", "room"])(
  "Promise 7: a suspended task resumes after pruning for %s",
  async (why) => {
    const { router, send, sendMany, listen, prune, pass } = startRouter({
      megabytes: 1,
      exchanges: 2,
    });
    const heard = listen("bob");
    for (const id of ["one", "two", "held"]) await send("ada", { ...FILLER, id, task: "loop" });
    if (why === "age") pass(31 * DAY);
    await sendMany(300, "ada", FILLER);
    await prune();
    expect(router.log.sent("ada", "two")).toBeUndefined();
    const [item = ""] = router.inbox.ids();
    await router.inbox.answer(item, { choice: "resume" }, { name: "pat", role: "operator" });
    await expect.poll(() => heard.at(-1)).toMatchObject({ id: "held" });
    pass(31 * DAY);
    await prune();
    expect(router.log.sent("ada", "held")).toBeUndefined();
  },
);

test("a cancelled task is forgotten when its days are over, and a suspended one is not", async () => {
  const { router, send, prune, pass, count } = startRouter({ exchanges: 2 });
  for (const task of ["a", "a", "a", "b", "b", "b"]) await send("ada", { to: "bob", task });
  const [item = ""] = router.inbox.ids();
  await router.inbox.answer(item, { choice: "cancel" }, { name: "pat", role: "operator" });
  await prune();
  expect(count("conversations")).toBe(2);
  pass(31 * DAY);
  await prune();
  expect(count("conversations")).toBe(1);
  expect(router.loopGuard.isSuspended({ session: "ops", task: "b" })).toBe(true);
});

test("a clock that jumps to 1970, back, or far ahead prunes nothing", async () => {
  const { time, sendMany, listen, prune, count } = startRouter();
  listen("bob");
  const real = time.wall;
  for (const wall of [13_000, real, real + 999 * DAY, real]) {
    time.wall = wall;
    await sendMany(10, "ada", { to: "bob" });
    await prune();
  }
  expect(count("messages")).toBe(40);
});

test.for([
  ["unset", () => 13_000],
  ["far ahead", (real: number) => real + 999 * DAY],
] as const)(
  "many rows from a clock that was %s go with the next that has an age",
  async ([, wrong]) => {
    const { records, time, sendMany, listen, prune, pass, count } = startRouter();
    listen("bob");
    const real = time.wall;
    time.wall = wrong(real);
    await sendMany(700, "ada", { to: "bob" });
    time.wall = real;
    await sendMany(5, "ada", { to: "bob" });
    pass(29 * DAY);
    await sendMany(3, "ada", { to: "bob" });
    await prune();
    expect(count("messages")).toBe(708);
    pass(2 * DAY);
    await prune();
    expect(count("messages")).toBe(3);
    expect(verifyAudit(records)).toEqual({ ok: true, rows: 4 });
  },
);

test("undelivered mail that fills its budget does not cost the audit log", async () => {
  const { records, sendMany, listen, prune, router } = startRouter({ megabytes: 20 });
  listen("ada");
  await sendMany(2000, "ada", { to: "bob", body: "x".repeat(3000) });
  const [waiting, rows] = [router.mailboxes.waitingFor("bob"), records.audit.head.seq];
  await prune();
  expect(listen("bob")).toHaveLength(waiting);
  expect(verifyAudit(records).rows).toBeGreaterThanOrEqual(rows);
});

describe("Promise 7: when a budget is full", () => {
  test("the oldest messages of whoever fills it go, and nobody else's", async () => {
    const { records, router, send, sendMany, listen, prune } = startRouter({ megabytes: 4 });
    listen("bob");
    await send("cyd", { ...FILLER, id: "other" });
    await sendMany(4000, "ada", (i) => ({ ...FILLER, id: `m${i}` }));
    await prune();
    const kept = [
      ["cyd", "other"],
      ["ada", "m0"],
      ["ada", "m3800"],
    ].map(([from, id]) => !!router.log.sent(from, id));
    expect(kept).toEqual([true, false, true]);
    expect(records.store.usedBytes).toBeLessThan(4 * 1024 * 1024);
    expect(verifyAudit(records).ok).toBe(true);
  });

  test("large messages do not push out their sender's small ones", async () => {
    const { send, sendMany, listen, prune, requests } = startRouter({ megabytes: 4 });
    const heard = listen("ada");
    await send("ada", { id: "turn" });
    await sendMany(30, "ada", { body: LARGE });
    await prune();
    await send("ada", { id: "turn" });
    expect([heard.at(-1), requests.length]).toEqual([heard[0], 31]);
  });

  test("an id whose message has gone does not act again, until its days are over", async () => {
    const { send, sendMany, listen, prune, pass, requests, count } = startRouter({ megabytes: 4 });
    const heard = listen("ada");
    await sendMany(30, "ada", (i) => ({ id: `r${i}`, body: LARGE }));
    await prune();
    for (const version of [1, 2]) await send("ada", { id: "r0", version, body: LARGE });
    expect(heard.slice(30)).toMatchObject(
      Array(2).fill({ replyTo: "r0", body: { code: "expired" } }),
    );
    expect(requests).toHaveLength(30);
    pass(31 * DAY);
    await prune();
    expect(count("spent_ids")).toBe(0);
  });

  test("ids past their own budget still last an hour", async () => {
    const { sendMany, listen, prune, pass, count } = startRouter({ megabytes: 1 });
    listen("bob");
    await sendMany(1000, "ada", FILLER);
    await prune();
    expect(count("spent_ids") + count("messages")).toBe(1000);
    pass(DAY);
    await prune();
    expect(count("spent_ids")).toBeLessThan(400);
  });

  test.for(["ada/ask", "named"])("who asked in the task %s outlasts the message", async (task) => {
    const { send, sendMany, listen, prune, pass, router, requests, count } = startRouter({
      megabytes: 1,
    });
    listen("bob");
    await send("ada", { ...FILLER, id: "ask", task: task === "named" ? task : undefined });
    await send("cyd", { to: "bob", task });
    await sendMany(300, "ada", FILLER);
    await prune();
    expect(router.log.sent("ada", "ask")).toBeUndefined();
    await send("bob", { task });
    expect(requests).toMatchObject([{ chain: ["ada", "cyd", "bob"] }]);
    pass(31 * DAY);
    await prune();
    expect(count("askers")).toBe(0);
  });

  test.for([undefined, "named"])(
    "work for a request that has gone is refused, in the task %s",
    async (task) => {
      const { send, sendMany, listen, prune, requests } = startRouter({ megabytes: 1 });
      const heard = listen("bob");
      await send("ada", { ...FILLER, id: "ask", type: "goal", task });
      await sendMany(300, "ada", FILLER);
      await prune();
      await send("bob", { task: heard[0].task });
      await send("bob", { replyTo: "ask" });
      expect(heard.slice(-2)).toMatchObject(Array(2).fill({ body: { code: "expired" } }));
      expect(requests).toEqual([]);
    },
  );
});
