import { describe, expect, test } from "vitest";
import { startRouter } from "../../test/support/router.js";

const LARGE = "x".repeat(200_000);
const bodies = (heard) => heard.map(({ body }) => body);
const upTo = (count) => [...Array(count).keys()];

describe("Promise 7: one agent's traffic does not cost another's mail", () => {
  test("a sender who fills a mailbox is refused, and another sender is not", async () => {
    const { send, sendMany, listen } = startRouter({ mailbox: 3 });
    const [ada, cyd] = [listen("ada"), listen("cyd")];
    await sendMany(4, "ada", (body) => ({ to: "bob", body }));
    await send("cyd", { to: "bob", body: "cyd" });
    expect([bodies(ada), cyd]).toMatchObject([[{ code: "unavailable" }], []]);
    expect(bodies(listen("bob"))).toEqual([0, 1, 2, "cyd"]);
  });

  test("a sender who fills its share of the disk is refused, and another sender is not", async () => {
    const { sendMany, listen, records } = startRouter({ megabytes: 20 });
    const [ada, cyd] = [listen("ada"), listen("cyd")];
    await sendMany(40, "ada", { to: "bob", body: LARGE });
    await sendMany(4, "cyd", { to: "bob", body: LARGE });
    expect(ada.at(-1).body.reason).toContain("your share of retention.megabytes");
    expect(cyd).toEqual([]);
    expect(records.deliveries.bytes).toBeLessThan(records.budgets.of("mail"));
  });

  test("an agent that never listens keeps its newest answers, and all its mail", async () => {
    const { send, sendMany, listen, requests, audited } = startRouter({ mailbox: 3 });
    await send("bob", { to: "ada", body: "before" });
    await sendMany(50, "ada", (i) => ({ id: `r${i}` }));
    await send("bob", { to: "ada", body: "after" });
    expect(requests).toHaveLength(50);
    const heard = listen("ada");
    expect(heard.map(({ replyTo, body }) => replyTo ?? body)).toEqual([
      "before",
      "r47",
      "r48",
      "r49",
      "after",
    ]);
    expect(audited("mail.dropped")).toEqual([{ to: "ada" }]);
    await send("ada", { id: "r0" });
    expect([heard.at(-1).replyTo, requests.length]).toEqual(["r0", 50]);
  });

  test.for(Object.entries({ answers: { body: LARGE }, broadcasts: { to: "*", body: LARGE } }))(
    "%s that nobody takes stay within the budget",
    async ([, fields]) => {
      const { send, sendMany, listen, records } = startRouter({ megabytes: 20 });
      await sendMany(60, "ada", fields);
      expect(records.deliveries.bytes).toBeLessThan(records.budgets.of("mail"));
      await send("bob", { to: "cyd", body: "still" });
      expect(bodies(listen("cyd")).at(-1)).toBe("still");
    },
  );
});

test("a pile is counted anew after a rollback, and after a member has left", async () => {
  const { send, router, records, envelope } = startRouter();
  await send("ada", { to: "bob" });
  const undone = (tx) => {
    router.route(tx, records.roles.get("ada"), envelope("ada", { to: "bob" }));
    throw new Error("undone");
  };
  expect(() => router.write(undone)).toThrow("undone");
  expect(router.mailboxes.waitingFor("bob")).toBe(1);
  records.sessions.leave("ops", "bob", "test");
  expect([router.mailboxes.waitingFor("bob"), records.deliveries.bytes]).toEqual([0, 0]);
});

test("answers pass mail that is left unacknowledged, and everything comes once", async () => {
  const { send, sendMany, listen } = startRouter();
  await sendMany(700, "bob", (body) => ({ to: "ada", body }));
  await send("ada", { id: "stored" });
  const caller = listen("ada", ({ replyTo }) => replyTo);
  await send("ada", { id: "fresh" });
  expect(caller.slice(511).map(({ replyTo, body }) => replyTo ?? body)).toEqual([
    511,
    "stored",
    "fresh",
  ]);
  caller.close();
  expect(bodies(listen("ada"))).toEqual(upTo(700));
});

test("a damaged message is set aside, the rest arrives, and its id does not act again", async () => {
  const { send, sendMany, listen, records, audited, count } = startRouter();
  await sendMany(3, "ada", (body) => ({ id: `m${body}`, to: "bob", body }));
  records.store.write((tx) =>
    tx.sql("UPDATE messages SET sealed = randomblob(80) WHERE id = 'm1'").run(),
  );
  const [bob, ada] = [listen("bob"), listen("ada")];
  await send("ada", { id: "m1", to: "bob", body: 1 });
  expect([bodies(bob), bodies(ada)]).toMatchObject([[0, 2], [{ code: "expired" }]]);
  expect([audited("row.damaged"), count("damaged_rows")]).toEqual([[{ what: "message 2" }], 1]);
  expect(records.quarantine.health).toMatchObject({ ok: false });
});

test("an agent that connects while the hub is busy gets its mail in the next turn, in order", async () => {
  const { router, send, sendMany, listen, pass } = startRouter();
  await sendMany(3, "ada", (body) => ({ to: "bob", body }));
  router.pacer.run(() => pass(100));
  const heard = listen("bob");
  expect(heard).toEqual([]);
  await send("ada", { to: "bob", body: 3 });
  expect(bodies(heard)).toEqual(upTo(4));
});
