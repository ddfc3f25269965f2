import { describe, expect, test, vi } from "vitest";
import { startRouter } from "../../test/support/router.js";

const STOP = { body: { tool: "stop" } };
const GOAL = { to: "capability:planning", type: "goal" };

describe("Promise 6: what is plainly a stop latches, and is answered", () => {
  test.for(
    Object.entries({
      "a sound one": STOP,
      "a null priority": { ...STOP, priority: null },
      "an extra key": { ...STOP, urgent: true },
      "no session": { ...STOP, session: undefined },
      "another's session": { ...STOP, session: "elsewhere" },
      "a space in sentAt": { ...STOP, sentAt: "2027-01-01 00:00:00Z" },
      "no id, sender or status": { ...STOP, id: undefined, from: undefined, status: undefined },
      "a sender that is nobody": { ...STOP, from: "button" },
      "no recipient": { ...STOP, to: undefined },
      "the robot's name as recipient": { ...STOP, to: "sim", type: "tool.request" },
      "everyone as recipient": { ...STOP, to: "*", type: "tool.request" },
      "the wrong type": { ...STOP, type: "message" },
      "capitals, and null arguments": { body: { tool: "STOP", args: null } },
      "an only step": { body: { steps: [{ tool: "stop" }] } },
      "a goal in words": { ...GOAL, body: { text: "Stop!" } },
      "a goal that is a bare text": { ...GOAL, body: "停" },
    }),
  )("%s", async ([, fields]) => {
    const { send, listen, stops } = startRouter();
    const heard = listen("ada");
    expect(await send("ada", fields)).toBeUndefined();
    expect(stops).toEqual(["ada"]);
    expect(heard).toMatchObject([{ status: "final", body: { outcome: "succeeded" } }]);
  });

  test.for(["stop", '"stop"', '{"tool":"stop"}', "{body: {tool: stop}}", "{'tool': 'stop'}"])(
    "the payload %s",
    async (payload) => {
      const { publish, stops } = startRouter();
      await publish("ada", payload);
      expect(stops).toEqual(["ada"]);
    },
  );

  test("each time, under an id that was used for a stop or for something else", async () => {
    const { send, listen, stops } = startRouter();
    const heard = listen("ada");
    await send("ada", { id: "used", to: "bob" });
    for (const id of ["button", "button", "used"]) await send("ada", { ...STOP, id });
    expect(stops).toHaveLength(3);
    expect(heard.map(({ body }) => body.outcome)).toEqual(Array(3).fill("succeeded"));
  });

  test("before the store is touched", async () => {
    const { send, records, stops } = startRouter();
    await records.store.committed();
    const stopsAtEachQuery = [];
    const prepare = records.store.prepare.bind(records.store);
    vi.spyOn(records.store, "prepare").mockImplementation((text) => {
      stopsAtEachQuery.push(stops.length);
      return prepare(text);
    });
    await send("ada", STOP);
    expect(new Set(stopsAtEachQuery)).toEqual(new Set([1]));
  });
});

test.for(
  Object.entries({
    "a draft": { ...STOP, status: "draft" },
    "an answer": { ...STOP, type: "tool.result" },
    "a message to a peer": { to: "bob", body: "stop" },
    "a goal for a peer": { to: "bob", type: "goal", body: { text: "stop" } },
    "a goal for a peer's capability": {
      to: "capability:music",
      type: "goal",
      body: { text: "stop" },
    },
    "a word to everyone": { to: "*", body: { text: "stop" } },
    "one in another agent's name": { ...STOP, from: "bob" },
    "a stop after a drive": { body: { steps: [{ tool: "drive" }, { tool: "stop" }] } },
    "an integrator's tool": { body: { tool: "halt" } },
    "a place to stop at": { ...GOAL, body: { text: "stop at the dock" } },
  }),
)("%s is no stop", async ([, fields]) => {
  const { send, stops } = startRouter();
  await send("ada", fields);
  expect(stops).toEqual([]);
});

describe("over the rate", () => {
  test("messages wait unacknowledged and keep their order, and others' do not wait", async () => {
    const { send, sendMany, listen, pass, stops } = startRouter({ messagesPerSecond: 200 });
    const heard = listen("bob");
    const settled = vi.fn();
    const sent = sendMany(250, "ada", (body) => ({ to: "bob", body })).then(settled);
    await Promise.all([send("ada", STOP), send("cyd", { to: "bob", body: "cyd" })]);
    expect([heard.length, stops, settled.mock.calls]).toEqual([201, ["ada"], []]);
    pass(1000);
    await sent;
    const fromAda = heard.filter(({ from }) => from === "ada");
    expect(fromAda.map(({ body }) => body)).toEqual([...Array(250).keys()]);
  });

  test("what waits is not taken once the password has been rotated", async () => {
    const { sendMany, records, pass, requests } = startRouter({ messagesPerSecond: 200 });
    const sent = sendMany(201, "ada", {});
    records.roles.rotate("ada", "test");
    pass(1000);
    expect((await sent).at(-1)).toMatchObject({ code: "not_permitted" });
    expect(requests).toHaveLength(200);
  });

  test("past all that may wait, an agent that listens is told so", async () => {
    const { send, sendMany, listen } = startRouter({ messagesPerSecond: 1 });
    const heard = listen("ada");
    void sendMany(70, "ada", { to: "bob", body: "x".repeat(250_000) });
    expect(await send("ada", { id: "last", to: "bob" })).toBeUndefined();
    expect(heard.at(-1)).toMatchObject({ replyTo: "last", body: { code: "rate_limited" } });
  });
});

describe("Promise 7: an id is acted on once", () => {
  test("when it comes twice within one commit", async () => {
    const { sendMany, requests, count } = startRouter();
    await sendMany(2, "ada", { id: "twice" });
    await sendMany(2, "ada", { id: "mail", to: "bob" });
    expect([requests.length, count("messages")]).toEqual([1, 3]);
  });

  test("and ids that are not valid Unicode cost no other message its commit", async () => {
    const { sendMany } = startRouter();
    const ids = ["\ud800", "\ud801", "\ufffd", "sound"];
    const errors = await sendMany(4, "ada", (i) => ({ id: ids[i], to: "bob", body: i }));
    expect(errors).toEqual(Array(4).fill(undefined));
  });
});
