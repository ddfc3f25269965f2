// One suite for both clients, on both routes.
import { readFileSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../dist/client/index.js";
import { UpstreamTransport } from "../dist/client/upstream.js";
import { revokeAgent } from "../dist/identity/records.js";
import { LocalRobot, MOSQUITTO } from "./support/fleet.js";
import { OLGA } from "./support/in-process.js";
import { Mosquitto } from "./support/mosquitto.js";
import { describeWith } from "./support/needs.js";
import { fixture, schemaFaults } from "./support/protocol.js";
import { PYTHON, PythonClient } from "./support/python.js";

const RATE = 40;
const TURN = { to: "gateway", type: "tool.request", body: { tool: "turn", args: { angle: 0.1 } } };
const upTo = (count) => [...Array(count).keys()];
const bodies = ({ heard }) => heard.map(({ body }) => body);

let broker, robot;
let agents = 0;

/** The same handlers as in support/python-agent.py. */
const HANDLERS = {
  hang: ({ body }) => body === "hang" && new Promise(() => {}),
  fail: ({ body }) => body === "fail" && Promise.reject(new Error("as planned")),
  async serve(message, client) {
    await new Promise(setImmediate);
    await client.reply(message, await client.call(message.body.tool, message.body.args));
  },
};

const typed = {
  async open(path, { handler, ...options } = {}) {
    if (handler === undefined) return robot.connect(path, options);
    const heard = [];
    const onMessage = (message, client) =>
      heard.push(message) && HANDLERS[handler](message, client);
    const client = await robot.connect(path, {
      ...options,
      onMessage: handler ? onMessage : undefined,
    });
    return Object.assign(client, { heard });
  },
  close: (client) => client.close(),
  within: (seconds) => ({ signal: AbortSignal.timeout(seconds * 1000) }),
};
const python = {
  async open(path, options) {
    const client = new PythonClient();
    robot.clients.push(client);
    await client.invoke("connect", { path, timeout: 60, ...options });
    return client;
  },
  close: (client) => client.invoke("close").then(() => client.close()),
  within: (timeout) => ({ timeout }),
};

function suite({ open, close, within }, via) {
  let client, peer, file;
  beforeAll(async () => {
    file = robot.invite(`agent-${agents++}`);
    client = await open(robot.save(file), { via });
    peer = await robot.connect(robot.invite(`peer-${agents}`), { via: "direct" });
  });

  test.for(fixture("exchanges.json"))("$name", async ({ send, final }) => {
    const answer = await client.request(send);
    expect(answer).toMatchObject(final);
    expect(schemaFaults("tool-result", answer)).toBeNull();
  });

  test("sends, handles and answers messages, of any script and up to the limit", async () => {
    const texts = ['充电桩 \u{1F916} \u2028"\n', "é".repeat(120_000)];
    for (const body of texts) await client.send({ to: peer.id, body });
    await expect.poll(() => bodies(peer)).toEqual(texts);
    await expect(client.send({ to: peer.id, body: "x".repeat(270_000) })).rejects.toThrow("larger");
    await expect(client.send({ to: "nobody", body: 1 })).rejects.toMatchObject({
      code: "not_a_member",
    });

    const asked = peer.request({ to: file.agent, type: "goal", body: { text: texts[0] } });
    await expect.poll(() => bodies(client)).toEqual([{ text: texts[0] }]);
    expect(schemaFaults("delivered", client.heard[0])).toBeNull();
    await client.reply(client.heard[0], { outcome: "succeeded", result: 7 });
    expect(await asked).toEqual({ outcome: "succeeded", result: 7 });
  });

  test("reports progress, awaits the final, and gets it again for the same id", async () => {
    const drafts = [];
    const onProgress = (draft) => {
      drafts.push(draft);
      if (draft.approval) void robot.gateway.approvals.approve(draft.approval, OLGA);
    };
    const request = { ...TURN, id: "once" };
    expect(await client.request(request, { onProgress })).toEqual({ outcome: "succeeded" });
    expect(drafts.map(({ outcome }) => outcome)).toEqual(["awaiting_approval", "running"]);
    for (const draft of drafts) expect(schemaFaults("tool-result", draft)).toBeNull();
    expect(await client.request(request)).toEqual({ outcome: "succeeded" });
    expect(
      robot.audited("tool.started", file.agent).filter((row) => row.signers?.length),
    ).toHaveLength(1);
  });

  test("checks, runs and reads a mission, and queues a request", async () => {
    const inputs = { n: 4 };
    expect(await client.checkMission("wait({ seconds: inputs.n })", { inputs })).toMatchObject({
      limits: { tools: { wait: 1 } },
    });
    await expect(client.checkMission("fly()")).rejects.toThrow("line 1, column 1");
    expect(await client.mission("return inputs.n + 1", { inputs })).toMatchObject({ result: 5 });
    const final = await client.mission({ name: "double" }, { inputs });
    expect(schemaFaults("tool-result", final)).toBeNull();
    expect(await client.missionReport(final.mission)).toMatchObject({ name: "double", result: 8 });

    const queued = client.request(TURN, { queue: true });
    await expect.poll(() => robot.gateway.queue.list()).toHaveLength(1);
    await robot.gateway.queue.cancel(robot.gateway.queue.list()[0].id, OLGA);
    expect(await queued).toMatchObject({ outcome: "cancelled" });
  });

  test("a request that runs out of time is cancelled", async () => {
    await expect(client.request({ ...TURN, id: "late" }, within(0.3))).rejects.toThrow();
    await expect
      .poll(() => robot.audited("tool.cancelled", file.agent).at(-1))
      .toMatchObject({ request: "late" });
    expect(robot.gateway.approvals.list()).toEqual([]);
  });

  test("a burst over the rate is delivered whole and once, and holds no stop back", async () => {
    peer.heard.length = 0;
    const sent = Promise.all(upTo(RATE * 2).map((body) => client.send({ to: peer.id, body })));
    expect(await client.stop()).toMatchObject({ outcome: "succeeded" });
    expect(robot.gateway.stopSwitch.stopped).toBe(true);
    await robot.gateway.stopSwitch.release(OLGA);
    await sent;
    await expect.poll(() => bodies(peer).sort((a, b) => a - b)).toEqual(upTo(RATE * 2));
  });

  /** A new agent, with this mail waiting for it. */
  async function withMail(mail) {
    const file = robot.invite(`agent-${agents++}`);
    const port = robot.router.host({ id: "feed", type: "service", owner: "test" }, () => {});
    for (const body of mail) port.send({ to: file.agent, session: "ops", type: "message", body });
    await robot.records.store.committed();
    const waiting = () => robot.router.mailboxes.waitingFor(file.agent);
    return { id: file.agent, path: robot.save(file), waiting };
  }

  test("Promise 7: a client with no handler gets its answers, and leaves all mail waiting", async () => {
    // More than a connection may have unacknowledged.
    const { path, waiting } = await withMail(upTo(600));
    const caller = await open(path, { via, handler: null });
    expect(await caller.call("observe")).toMatchObject({ outcome: "succeeded" });
    await close(caller);
    await expect.poll(waiting).toBe(600);
    const reader = await open(path, { via });
    await expect.poll(waiting).toBe(0);
    await expect.poll(() => bodies(reader)).toEqual(upTo(600));
    await close(reader);
  });

  test.for(["hang", "fail"])(
    "Promise 7: a message comes again if its handler does %s",
    async (handler) => {
      const { path, waiting } = await withMail(["first", handler]);
      const before = await open(path, { via, handler });
      await expect.poll(() => bodies(before)).toEqual(["first", handler]);
      expect(await before.call("observe")).toMatchObject({ outcome: "succeeded" });
      await close(before);
      await expect.poll(waiting).toBe(1);
      const after = await open(path, { via });
      await expect.poll(() => bodies(after)).toEqual([handler]);
      await close(after);
    },
  );

  test("messages that always fail do not block the rest", async () => {
    const { path, waiting } = await withMail([...Array(600).fill("fail"), "last"]);
    const client = await open(path, { via, handler: "fail" });
    await expect.poll(() => bodies(client).at(-1)).toBe("last");
    await expect.poll(waiting).toBe(64);
    await close(client);
  });

  test("Promise 2: a handler's calls have only the rights of whoever asked", async () => {
    const { id, path } = await withMail([]);
    const helper = await open(path, { via, handler: "serve" });
    const low = await robot.connect(robot.invite(`low-${id}`, { tools: ["observe"] }), {
      via: "direct",
    });
    const ask = (body) => low.request({ to: id, type: "goal", body });
    expect(await ask({ tool: "observe" })).toMatchObject({ outcome: "succeeded" });
    expect(await ask(TURN.body)).toMatchObject({ outcome: "refused", code: "not_permitted" });
    // Outside a handler its rights are its own: this gets past permission, to the range check.
    expect(await helper.call("turn", { angle: 1e6 })).toMatchObject({ code: "out_of_range" });
    await Promise.all([close(helper), low.close()]);
  });

  test("lists the robots", async () => {
    expect(await client.robots()).toEqual([{ id: "sim", online: true }]);
  });

  test("what is sent while the gateway is down arrives after it is back", async () => {
    peer.heard.length = 0;
    let sent;
    await robot.restart(() => {
      sent = client.send({ to: peer.id, body: "meanwhile" });
    });
    await sent;
    await expect.poll(() => bodies(peer)).toContain("meanwhile");
  });

  test("a revoked agent's calls end, and its file opens nothing", async () => {
    revokeAgent(robot.records, file.agent, "test");
    const refused = { code: "not_permitted" };
    await expect(client.call("observe")).rejects.toMatchObject(refused);
    await expect(open(robot.save(file), { via })).rejects.toMatchObject(refused);
    await peer.close();
  });
}

/** A connection file as people pass it on and break it. */
function files({ open }) {
  let path, text;
  beforeAll(() => {
    path = robot.save(robot.invite(`agent-${agents++}`));
    text = JSON.stringify(JSON.parse(readFileSync(path)), null, 2);
  });
  const opened = (content, options) => {
    writeFileSync(path, content);
    return open(path, options);
  };

  test("a file with a byte order mark and CRLF works", async () => {
    const client = await opened(`\uFEFF${text.replaceAll("\n", "\r\n")}`);
    expect(await client.call("observe")).toMatchObject({ outcome: "succeeded" });
  });

  test("a broken file is refused with the cause, and without its secrets", async () => {
    const cut = await opened(text.slice(0, -20)).catch((error) => error);
    expect(cut).toMatchObject({ code: "invalid_args", message: expect.stringContaining("JSON") });
    expect(cut.message).not.toContain(JSON.parse(text).direct.password);
    await expect(opened(text.replace('"robot"', '"robo"'))).rejects.toMatchObject({
      code: "invalid_args",
      message: expect.stringContaining("robot"),
    });
  });

  test("a robot that does not answer is named", async () => {
    const elsewhere = text.replace('"robot": "sim"', '"robot": "gone"');
    await expect(opened(elsewhere, { timeout: 0.5 })).rejects.toThrow("cannot reach gone");
    await expect(opened(elsewhere, { timeout: 2, via: "direct" })).rejects.toThrow("robot's id");
  });
}

describeWith(MOSQUITTO, "the clients", () => {
  beforeAll(async () => {
    broker = await Mosquitto.start();
    robot = await LocalRobot.start({
      "upstream.url": broker.url,
      "limits.messagesPerSecond": RATE,
      "missions.double": {
        description: "Double",
        source: "return 2 * inputs.n",
        inputs: { n: {} },
      },
    });
  });
  afterAll(async () => {
    await robot.dispose();
    await broker.dispose();
  });

  const all = (kind) => () => {
    describe.each(["direct", "upstream"])("%s", (via) => suite(kind, via));
    files(kind);
  };
  describe("typed", all(typed));
  describeWith(PYTHON, "Python", all(python));

  test.for(["direct", "upstream"])(
    "behind a backlog, a refusal is not taken for stored: %s",
    async (via) => {
      const file = robot.invite(`behind-${via}`);
      const port = robot.router.host(
        { id: `feed-${via}`, type: "service", owner: "test" },
        () => {},
      );
      for (const body of upTo(3000))
        port.send({ to: file.agent, session: "ops", type: "message", body });
      await robot.records.store.committed();
      const client = await robot.connect(file, { via });
      await expect(client.send({ to: "nobody", body: 1 })).rejects.toMatchObject({
        code: "not_a_member",
      });
      await expect.poll(() => robot.router.mailboxes.waitingFor(file.agent)).toBe(0);
      expect(bodies(client)).toEqual(upTo(3000));
    },
  );

  test("an agent that does not report what it has handled acknowledges mail with its frames", async () => {
    // Frames as they were documented before `handled`.
    const { publish } = UpstreamTransport.prototype;
    const older = vi.spyOn(UpstreamTransport.prototype, "publish");
    older.mockImplementation(function ({ handled: _, ...fields }, parts) {
      publish.call(this, fields, parts);
    });
    onTestFinished(() => older.mockRestore());
    const agent = await robot.connect(robot.invite("older"), { via: "upstream" });
    await agent.send({ to: "older", body: "echo" });
    await expect.poll(() => bodies(agent)).toEqual(["echo"]);
    await expect.poll(() => robot.router.mailboxes.waitingFor("older")).toBe(0);
  });

  test("a handler that throws does not break the typed client", async () => {
    const errors = [];
    const client = await connect(robot.invite("clumsy"), {
      onMessage: () => Promise.reject(new Error("oops")),
      onError: (error) => errors.push(error.message),
    });
    onTestFinished(() => client.close());
    const sender = await robot.connect(robot.invite("sender"));
    for (const body of [1, 2]) await sender.send({ to: "clumsy", body });
    await expect.poll(() => errors).toEqual(["oops", "oops"]);
  });
});
