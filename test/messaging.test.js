import { once } from "node:events";
import { connect } from "node:net";
import fc from "fast-check";
import { connectAsync } from "mqtt";
import { describe, expect, test } from "vitest";
import { TestAgent } from "./support/agent.js";
import { OLGA, startInProcess } from "./support/in-process.js";

const TRIO = { ada: {}, bob: {}, cyd: {} };
const bodies = (agent) =>
  agent.heard.filter(({ type }) => type === "message").map(({ body }) => body);
/** Whatever was on its way to the agent has arrived once this resolves. */
const drain = (agent) => agent.call("describe", {}, { priority: "low" });

describe("routing", () => {
  test("direct, broadcast, and by capability to one that is online and free", async () => {
    const scout = { capabilities: ["scout"] };
    const { ada, bob, cyd, dan, urls, router } = await startInProcess({
      ada: {},
      bob: scout,
      cyd: scout,
      dan: scout,
    });
    await ada.send({ to: "bob", body: "direct" });
    await ada.send({ to: "*", body: "all" });
    await drain(bob);
    await Promise.all([bob.disconnect(), once(router.mailboxes, "presence")]);
    for (const _ of [1, 2]) await ada.goal({ text: "look" }, { to: "capability:scout" });
    await bob.connect(urls.mqtt);
    await Promise.all([ada, bob, cyd, dan].map(drain));
    expect([ada, bob, cyd].map(bodies)).toEqual([[], ["direct", "all"], ["all"]]);
    const goals = (agent) => agent.heard.filter(({ type }) => type === "goal").length;
    expect([bob, cyd, dan].map(goals)).toEqual([0, 1, 1]);
  });

  test("mail for an offline agent waits, and arrives by priority and then in order", async () => {
    const { ada, bob, urls, router } = await startInProcess(TRIO, {
      "limits.messagesPerSecond": 1e5,
    });
    await Promise.all([bob.disconnect(), once(router.mailboxes, "presence")]);
    const numbers = Array.from({ length: 1500 }, (_, i) => i);
    await ada.send({ to: "bob", body: "low", priority: "low" });
    await Promise.all(numbers.map((body) => ada.send({ to: "bob", body })));
    await ada.send({ to: "bob", body: "high", priority: "high" });
    await bob.connect(urls.mqtt);
    await bob.hears(({ body }) => body === "low");
    expect(bodies(bob)).toEqual(["high", ...numbers, "low"]);
  });

  test("a full mailbox refuses more, and says so", async () => {
    const { ada, bob, router } = await startInProcess(TRIO, { "limits.mailbox": 2 });
    await Promise.all([bob.disconnect(), once(router.mailboxes, "presence")]);
    for (const _ of [1, 2]) await ada.send({ to: "bob" });
    expect(await ada.final(await ada.send({ to: "bob" }))).toMatchObject({ code: "unavailable" });
  });

  test("an id has one effect, a later version supersedes a draft, and an older one is refused", async () => {
    const { ada, bob } = await startInProcess(TRIO);
    const send = (fields) => ada.send({ id: "m", to: "bob", ...fields });
    await send({ status: "draft", body: { a: 1, b: 2 } });
    await send({ status: "draft", body: { b: 2, a: 1 } });
    await send({ version: 3, body: "done" });
    await send({ version: 3, body: "done" });
    await send({ version: 2, body: "old" });
    await send({ version: 3, body: "other" });
    await send({ version: 4, body: "late" });
    await Promise.all([drain(ada), drain(bob)]);
    expect(bodies(bob)).toEqual([{ a: 1, b: 2 }, "done"]);
    expect(ada.heard.filter(({ body }) => body.code === "invalid_envelope")).toHaveLength(3);
  });

  test("a repeated request gets the stored final again", async () => {
    const { ada, audited } = await startInProcess();
    await ada.call("observe", {}, { id: "look" });
    await ada.request("observe", {}, { id: "look" });
    await ada.until(() => ada.heard.length === 2);
    expect(ada.heard[1]).toEqual(ada.heard[0]);
    expect(audited("tool.started")).toHaveLength(1);
  });
});

describe("bad input", () => {
  test("gets a coded error, with replyTo where the id can be read", async () => {
    const { ada } = await startInProcess(TRIO);
    const envelope = (fields) => JSON.stringify(ada.envelope({ id: "x", to: "bob", ...fields }));
    const deep = `${"[".repeat(50_000)}${"]".repeat(50_000)}`;
    for (const [payload, code, replyTo] of [
      ["{broken", "invalid_envelope"],
      ["", "invalid_envelope"],
      ["null", "invalid_envelope"],
      [Buffer.from([0xff, 0xfe]), "invalid_envelope"],
      [envelope({ body: "x".repeat(300_000) }), "invalid_envelope"],
      [envelope({ status: undefined }), "invalid_envelope", "x"],
      [envelope({ body: undefined }), "invalid_envelope", "x"],
      [envelope({ extra: 1 }), "invalid_envelope", "x"],
      [envelope({ type: "gossip" }), "invalid_envelope", "x"],
      [envelope({ body: "DEEP" }).replace('"DEEP"', deep), "invalid_envelope", "x"],
      [envelope({ body: "HUGE" }).replace('"HUGE"', "1e999"), "out_of_range", "x"],
      [envelope({ from: "bob" }), "not_permitted", "x"],
      [envelope({ session: "other" }), "not_a_member", "x"],
      [envelope({ to: "nobody" }), "not_a_member", "x"],
    ]) {
      ada.heard.length = 0;
      await ada.publish(payload);
      const answer = await ada.hears(() => true);
      expect(answer).toMatchObject({ type: "error", status: "final", body: { code } });
      expect(answer.replyTo).toBe(replyTo);
    }
  });

  test("a damaged envelope, to any of the hub's agents, never faults it or moves the robot", async () => {
    const { ada, router, gateway } = await startInProcess(TRIO, {
      "limits.messagesPerSecond": 1e5,
    });
    const faults = [];
    router.on("fault", (agent, error) => faults.push([agent, error]));
    const hosted = router.records.roles.list().map(({ id }) => id);
    const tool = fc.constantFrom("drive", "go_to", "cancel", "describe", "arm_move", "__proto__");
    const step = fc.record({
      tool,
      args: fc.oneof(
        fc.jsonValue(),
        fc.dictionary(fc.constantFrom("x", "y", "place", "distance", "request"), fc.jsonValue()),
      ),
    });
    const fields = fc.record({
      to: fc.constantFrom("*", "capability:", ...hosted),
      type: fc.constantFrom(
        "message",
        "goal",
        "tool.request",
        "tool.result",
        "error",
        "workflow.start",
        "document.write",
        "booking.request",
        "note.write",
        "session.query",
        "negotiation.offer",
      ),
      body: fc.oneof(fc.jsonValue(), step, fc.record({ steps: fc.array(step) })),
    });
    const damage = fc.dictionary(
      fc.constantFrom("id", "session", "task", "replyTo", "version", "sentAt"),
      fc.oneof(fc.string({ unit: "binary" }), fc.jsonValue()),
      { maxKeys: 1 },
    );
    const samples = fc.sample(fc.tuple(fields, damage), { seed: 7, numRuns: 1500 });
    await Promise.all(samples.map(([sound, broken]) => ada.send({ ...sound, ...broken })));
    expect(await drain(ada)).toMatchObject({ outcome: "succeeded" });
    expect(faults).toEqual([]);
    expect(gateway.robot.state.pose).toMatchObject({ x: 0, y: 0 });
  });

  test("an oversized packet closes the connection, before login too", async () => {
    const { ada, bob, urls } = await startInProcess(TRIO);
    const stranger = connect(new URL(urls.mqtt).port, "127.0.0.1").resume();
    stranger.write(Buffer.from([0x10, 0xff, 0xff, 0xff, 0x7f]));
    ada.client.publish(ada.topics.out, Buffer.alloc(2_000_000));
    await Promise.all([
      once(stranger, "close"),
      new Promise((closed) => ada.client.once("close", closed)),
    ]);
    expect(await drain(bob)).toMatchObject({ outcome: "succeeded" });
  });

  test.for([0, 1, 2])(
    "over the rate at QoS %i, nothing is lost and a stop goes ahead",
    async (qos) => {
      const { ada, bob, gateway, clock } = await startInProcess(TRIO, {
        "limits.messagesPerSecond": 500,
      });
      let now = clock.monotonic();
      clock.monotonic = () => now;
      await ada.client.unsubscribeAsync(ada.topics.in);
      // More than one read of the socket takes, so the stop is found only by reading on.
      const numbers = Array.from({ length: 900 }, (_, i) => `${i}`.padEnd(1000));
      let acknowledged = 0;
      const sent = numbers.map((body) =>
        ada.client
          .publishAsync(ada.topics.out, JSON.stringify(ada.envelope({ to: "bob", body })), { qos })
          .then(() => acknowledged++),
      );
      await ada.request("stop");
      expect(gateway.stopSwitch.stopped).toBe(true);
      await drain(bob);
      expect(bodies(bob)).toHaveLength(500);
      if (qos > 0) expect(acknowledged).toBeLessThanOrEqual(500);
      now += 1000;
      await Promise.all([...sent, bob.hears(({ body }) => body === numbers.at(-1))]);
      expect(bodies(bob)).toEqual(numbers);
    },
  );

  test("past all that may wait, a sender that does not listen loses only its connection", async () => {
    const { ada, bob, urls, gateway, clock } = await startInProcess(TRIO, {
      "limits.messagesPerSecond": 20,
    });
    let now = clock.monotonic();
    clock.monotonic = () => now;
    await ada.client.unsubscribeAsync(ada.topics.in);
    const acknowledged = [];
    const body = "x".repeat(250_000);
    for (let i = 0; i < 100; i++)
      ada.send({ to: "bob", body }).then(
        (id) => acknowledged.push(id),
        () => {},
      );
    await ada.request("stop");
    expect(gateway.stopSwitch.stopped).toBe(true);
    clock.monotonic = () => (now += 50);
    await new Promise((closed) => ada.client.once("close", closed));
    await bob.hears(({ id }) => id === acknowledged.at(-1));
    expect(acknowledged.length).toBeLessThan(100);
    expect(bob.heard.map(({ id }) => id)).toEqual(acknowledged);
    expect(await drain(await ada.connect(urls.mqtt))).toMatchObject({ outcome: "succeeded" });
  });
});

describe("Promise 9: members only; each attempt is refused and audited", () => {
  const login = ({ username, password }, url, options) =>
    connectAsync(url, { username, password, reconnectPeriod: 0, ...options });

  test("publishing on another agent's topic, or on the state", async () => {
    const { ada, bob, cyd, audited } = await startInProcess(TRIO);
    const forged = JSON.stringify(bob.envelope({ to: "cyd" }));
    for (const topic of [bob.topics.out, cyd.topics.in, ada.topics.state, "$SYS/x"]) {
      await ada.client.publishAsync(topic, forged, { qos: 1, retain: true });
    }
    await drain(cyd);
    expect(bodies(cyd)).toEqual([]);
    expect(cyd.states.every(({ robot }) => robot === "sim")).toBe(true);
    expect(audited("message.refused")).toHaveLength(4);
  });

  test("wildcards and others' topics: live, retained and queued", async () => {
    const { ada, bob, cyd, urls, audited } = await startInProcess(TRIO);
    await cyd.disconnect();
    await cyd.connect(urls.mqtt, { clean: false });
    const filters = ["#", "interlock/v1/sim/agents/+/in", bob.topics.in, ada.topics.out];
    const tell = () =>
      ada.client.publishAsync(
        ada.topics.out,
        JSON.stringify(ada.envelope({ to: "bob", body: "secret" })),
        { qos: 1, retain: true },
      );
    await tell();
    await expect(
      cyd.client.subscribeAsync([cyd.topics.in, ...filters], { qos: 1 }),
    ).rejects.toThrow();
    await tell();
    await cyd.disconnect();
    await tell();
    await cyd.connect(urls.mqtt, { clean: false });
    await Promise.all([drain(bob), drain(cyd)]);
    expect(bodies(bob)).toHaveLength(3);
    expect(JSON.stringify(cyd.heard)).not.toContain("secret");
    expect(new Set(audited("subscribe.refused").map(({ topic }) => topic))).toEqual(
      new Set(filters),
    );
  });

  test("taking over a client id, and a wrong password", async () => {
    const { ada, bob, urls, audited } = await startInProcess(TRIO);
    await expect(login(ada.credentials, urls.mqtt, { clientId: "bob" })).rejects.toThrow(
      /Not authorized/,
    );
    await expect(login({ username: "bob", password: "guess" }, urls.mqtt)).rejects.toThrow(
      /Not authorized/,
    );
    const shared = await login(bob.credentials, urls.mqtt, { clientId: "laptop" });
    await (await login(ada.credentials, urls.mqtt, { clientId: "laptop" })).endAsync();
    await shared.publishAsync(bob.topics.out, JSON.stringify(bob.envelope({ to: "ada" })), {
      qos: 1,
    });
    await shared.endAsync();
    expect(await drain(bob)).toMatchObject({ outcome: "succeeded" });
    expect(audited("login.refused")).toHaveLength(2);
  });

  test("a forged will", async () => {
    const { ada, bob, urls, gateway, audited } = await startInProcess(TRIO);
    const payload = JSON.stringify(bob.envelope({ type: "tool.request", body: { tool: "stop" } }));
    for (const topic of [bob.topics.out, ada.topics.out]) {
      (
        await login(ada.credentials, urls.mqtt, { will: { topic, payload, qos: 1 } })
      ).stream.destroy();
    }
    await ada.until(
      () => ada.heard.filter(({ body }) => body.code === "not_permitted").length === 2,
    );
    expect(gateway.stopSwitch.stopped).toBe(false);
    expect(audited("message.refused")).toHaveLength(2);
  });

  test("a removed member gets no waiting or later mail, and the session gets a new key", async () => {
    const { ada, bob, urls, records, router, audited } = await startInProcess(TRIO);
    records.sessions.add({ id: "solo", members: ["bob"] }, "test");
    await Promise.all([bob.disconnect(), once(router.mailboxes, "presence")]);
    await ada.send({ to: "bob", body: "before" });
    const { key } = records.vault.currentKey("ops");
    records.sessions.leave("ops", "bob", "test");
    await ada.send({ to: "*", body: "after" });
    const outsider = await new TestAgent(bob.credentials, "solo").connect(urls.mqtt);
    expect(await outsider.call("describe", {}, { session: "ops" })).toMatchObject({
      code: "not_a_member",
    });
    expect((await drain(outsider)).result.sessions).toMatchObject([{ id: "solo" }]);
    await outsider.disconnect();
    expect(bodies(outsider)).toEqual([]);
    expect(records.vault.currentKey("ops").key).not.toEqual(key);
    expect(audited("message.refused")).toMatchObject([{ actor: "bob", code: "not_a_member" }]);
  });
});

describe("the loop guard", () => {
  async function startEcho() {
    const hub = await startInProcess(TRIO);
    for (const agent of [hub.ada, hub.bob]) {
      agent.client.on("message", (_, payload) => {
        const { type, from, id, body } = JSON.parse(payload);
        if (type === "message")
          agent.send({ to: from, replyTo: id, body: body + 1 }).catch(() => {});
      });
    }
    const added = once(hub.router.inbox, "added");
    await hub.ada.send({ to: "bob", body: 1 });
    const [item] = await added;
    return { ...hub, item, delivered: () => bodies(hub.ada).length + bodies(hub.bob).length };
  }

  test("suspends two agents that confirm each other for ever, and an operator resumes them", async () => {
    const { ada, bob, router, item, delivered } = await startEcho();
    for (const agent of [ada, bob]) await agent.hears(({ body }) => body.code === "task_suspended");
    expect(delivered()).toBe(10);
    expect(
      router.log
        .headersOfTask(item.task, 200)
        .filter(({ seq }) => router.log.get(seq).type === "message"),
    ).toHaveLength(11);
    expect(await ada.call("drive", { distance: 1 }, { task: item.task })).toMatchObject({
      code: "task_suspended",
    });
    const again = once(router.inbox, "added");
    await router.inbox.answer(item.id, { choice: "resume" }, OLGA);
    await again;
    await Promise.all([drain(ada), drain(bob)]);
    expect(delivered()).toBe(21);
  });

  test("keeps a cancelled task closed", async () => {
    const { ada, router, item } = await startEcho();
    await router.inbox.answer(item.id, { choice: "cancel" }, OLGA);
    await ada.hears(({ body }) => body.code === "cancelled");
    const id = await ada.send({ to: "cyd", task: item.task });
    expect(await ada.final(id)).toMatchObject({ code: "task_suspended" });
  });
});
