import { describe, expect, test } from "vitest";
import { startRouter } from "../../test/support/router.js";

const ASK = { id: "ask", to: "bob", type: "goal" };
const BROADCAST = { to: "*", type: "message" };

describe("Promise 2: work in a task keeps the chain of who asked", () => {
  test("after an answer, and after a notice from the gateway", async () => {
    const { send, router, requests } = startRouter();
    await send("ada", ASK);
    const task = "ada/ask";
    await send("bob", { task });
    const notice = { code: "task_suspended", message: "wait" };
    router.write((tx) => router.sendError(tx, "bob", notice, { session: "ops", task }));
    await send("bob", { task });
    await send("bob");
    expect(requests.map(({ chain }) => chain)).toEqual([["ada", "bob"], ["ada", "bob"], ["bob"]]);
  });

  test.for([undefined, "job"])("however much the agent has said since, in %s", async (named) => {
    const { send, sendMany, requests } = startRouter();
    await send("ada", { ...ASK, task: named });
    const task = named ?? "ada/ask";
    await sendMany(300, "bob", { to: "cyd", task, status: "draft" });
    await send("bob", { task });
    expect(requests).toMatchObject([{ chain: ["ada", "bob"] }]);
  });

  test("in another session", async () => {
    const { send, records, requests } = startRouter();
    records.sessions.add({ id: "own", members: ["bob"] }, "test");
    await send("ada", ASK);
    await send("bob", { task: "ada/ask", session: "own" });
    expect(requests).toMatchObject([{ chain: ["ada", "bob"] }]);
  });

  test.for([
    ["a named task", { task: "job" }, { task: "job" }, { task: "job" }],
    ["a broadcast", { task: "job", to: "*", type: "message" }, { task: "job" }, { task: "job" }],
    ["the first one's own task", {}, { task: "ada/ask" }, { task: "ada/ask" }],
    ["the same id", {}, {}, { replyTo: "ask" }],
  ] as const)("of both requesters, when they share %s", async ([, first, second, work]) => {
    const { send, requests } = startRouter();
    await send("ada", { ...ASK, ...first });
    await send("cyd", { ...ASK, ...second });
    await send("bob", work);
    await send("bob", work);
    expect(requests.map(({ chain }) => chain)).toEqual(Array(2).fill(["ada", "cyd", "bob"]));
  });

  test("of one requester in a shared task, when the work names its message", async () => {
    const { send, requests } = startRouter();
    await send("ada", { ...ASK, task: "job" });
    await send("cyd", { ...ASK, id: "other", task: "job" });
    await send("bob", { task: "job", replyTo: "ask" });
    expect(requests).toMatchObject([{ chain: ["ada", "bob"] }]);
  });

  test("but not of those who only answered", async () => {
    const { send, requests } = startRouter();
    await send("ada", { ...ASK, task: "job" });
    await send("bob", { to: "ada", replyTo: "ask" });
    await send("bob", { to: "*", task: "job" });
    await send("ada", { task: "job" });
    expect(requests).toMatchObject([{ chain: ["ada"] }]);
  });

  test("when a named task is taken to a session in which nobody asked", async () => {
    const { send, records, requests } = startRouter();
    records.sessions.add({ id: "own", members: ["bob"] }, "test");
    await send("ada", { ...ASK, task: "job" });
    await send("bob", { task: "job", session: "own" });
    expect(requests).toMatchObject([{ chain: ["ada", "bob"] }]);
  });

  test.for([
    ["a named task", { task: "job" }, { task: "job" }, { task: "job" }],
    ["a broadcast", { ...BROADCAST, task: "job" }, { task: "job" }, { task: "job" }],
    ["a broadcast's own task", BROADCAST, { task: "ada/ask" }, { task: "ada/ask" }],
    ["the same id", {}, {}, { replyTo: "ask" }],
  ] as const)("of requesters in two sessions that share %s", async ([, first, second, work]) => {
    const { send, records, requests } = startRouter();
    records.sessions.add({ id: "lab", members: ["bob", "cyd"] }, "test");
    await send("ada", { ...ASK, ...first });
    await send("cyd", { ...ASK, ...second, session: "lab" });
    await send("bob", { ...work, session: "lab" });
    expect(requests).toMatchObject([{ chain: ["ada", "cyd", "bob"] }]);
  });

  test("when work in another session names only the message", async () => {
    const { send, records, requests } = startRouter();
    records.sessions.add({ id: "own", members: ["bob"] }, "test");
    await send("ada", ASK);
    await send("bob", { replyTo: "ask", session: "own" });
    expect(requests).toMatchObject([{ chain: ["ada", "bob"] }]);
  });

  test("but not of a broadcast in a session that the agent is not in", async () => {
    const { send, records, requests } = startRouter();
    records.sessions.add({ id: "lab", members: ["ada", "cyd"] }, "test");
    await send("ada", { ...ASK, ...BROADCAST, session: "lab" });
    await send("cyd", { ...BROADCAST, task: "ada/ask", session: "lab" });
    await send("bob", { task: "ada/ask", replyTo: "ask" });
    expect(requests).toMatchObject([{ chain: ["bob"] }]);
  });
});

describe("Promise 2: when one of two messages with the same id has gone", () => {
  async function afterPruning(first = {}) {
    const world = startRouter({ megabytes: 1 });
    const { send, sendMany, listen, prune, router } = world;
    const heard = { ada: listen("ada"), bob: listen("bob"), cyd: listen("cyd") };
    await send("ada", { ...ASK, ...first });
    await send("cyd", ASK);
    await sendMany(300, "ada", { to: "bob", body: "x".repeat(1000) });
    await prune();
    expect([router.log.sent("ada", "ask"), router.log.sent("cyd", "ask")?.id]).toEqual([
      undefined,
      "ask",
    ]);
    return { ...world, heard };
  }

  test("work that names the id is refused", async () => {
    const { send, requests, heard } = await afterPruning();
    await send("bob", { replyTo: "ask" });
    expect([requests, heard.bob.at(-1).body.code]).toEqual([[], "expired"]);
  });

  test("an answer still reaches each sender, and never in the other's task", async () => {
    const { send, heard } = await afterPruning();
    for (const to of ["ada", "cyd"]) await send("bob", { id: to, to, replyTo: "ask" });
    expect([heard.ada, heard.cyd]).toMatchObject([
      [{ task: "bob/ada", chain: ["bob"] }],
      [{ task: "cyd/ask", chain: ["cyd", "bob"] }],
    ]);
  });

  test("a message that went to somebody else does not count", async () => {
    const { send, requests } = await afterPruning({ to: "cyd" });
    await send("bob", { replyTo: "ask" });
    expect(requests).toMatchObject([{ chain: ["cyd", "bob"] }]);
  });
});
