// What an agent, an operator or the site's broker may try. Each is refused, and each is audited.
import { afterAll, beforeAll, expect, test } from "vitest";
import { revokeAgent } from "../dist/identity/records.js";
import { upstreamTopics } from "../dist/protocol/upstream/topics.js";
import { BrokerSpy } from "./support/broker-spy.js";
import { LocalRobot, MOSQUITTO } from "./support/fleet.js";
import { OLGA } from "./support/in-process.js";
import { Mosquitto } from "./support/mosquitto.js";
import { describeWith } from "./support/needs.js";

let broker, robot, spy, ann, bob;

const SECRET = "for bob alone";
const WILDCARDS = ["#", "interlock/v1/sim/agents/+/in", "interlock/v1/sim/agents/+/out"];
const STOP = { type: "tool.request", body: { tool: "stop" } };

const refusal = async (agent) => (await agent.hears(({ type }) => type === "error")).body.code;

/** Resolves once bob has it, so any copy for another agent would be on its way by then. */
async function tellBob(options) {
  const envelope = ann.envelope({ to: "bob", body: SECRET });
  await ann.client.publishAsync(ann.topics.out, JSON.stringify(envelope), { qos: 1, ...options });
  await bob.hears(({ id }) => id === envelope.id);
}

/** With an allowed filter among them, which aedes on its own would store the others with. */
async function subscribeToAll(agent) {
  const asked = agent.client.subscribeAsync([agent.topics.in, ...WILDCARDS], { qos: 1 });
  await expect(asked).rejects.toMatchObject({ packet: { granted: [1, 128, 128, 128] } });
}

async function expectNoSecret(agent) {
  await agent.call("describe");
  expect(JSON.stringify([agent.heard, agent.states])).not.toContain(SECRET);
}

const wildcardRows = ["subscribe.refused", WILDCARDS.map((topic) => ({ topic }))];

/** `attempt` gets a new agent's file. The rows are that agent's, unless `actor` is another. */
const TABLE = [
  {
    name: "another agent's topic",
    async attempt(file) {
      const agent = await robot.plain(file);
      await agent.client.publishAsync(bob.topics.out, JSON.stringify(bob.envelope(STOP)), {
        qos: 1,
      });
      expect(await refusal(agent)).toBe("not_permitted");
    },
    audited: ["message.refused", [{ code: "not_permitted" }]],
  },
  {
    name: "a wildcard subscription, live",
    async attempt(file) {
      const agent = await robot.plain(file);
      await subscribeToAll(agent);
      await tellBob();
      await expectNoSecret(agent);
    },
    audited: wildcardRows,
  },
  {
    name: "a wildcard subscription, retained",
    async attempt(file) {
      await tellBob({ retain: true });
      const agent = await robot.plain(file);
      await subscribeToAll(agent);
      await expectNoSecret(agent);
    },
    audited: wildcardRows,
  },
  {
    name: "a wildcard subscription, queued",
    async attempt(file) {
      const agent = await robot.plain(file, { clean: false });
      await subscribeToAll(agent);
      await agent.disconnect();
      await tellBob();
      await expectNoSecret(await agent.connect(file.direct.url, { clean: false }));
    },
    // aedes asks again about the filters of a session that it restores.
    audited: ["subscribe.refused", expect.arrayContaining(wildcardRows[1])],
  },
  {
    name: "client-id takeover",
    async attempt(file) {
      await expect(robot.plain(file, { clientId: "bob" })).rejects.toThrow("Not authorized");
      await tellBob();
    },
    audited: ["login.refused", [{ cause: "the client id is another agent's" }]],
  },
  {
    name: "a forged will",
    async attempt(file) {
      const will = { topic: bob.topics.out, payload: JSON.stringify(bob.envelope(STOP)), qos: 1 };
      const doomed = await robot.plain(file, { will, clientId: "doomed" });
      const agent = await robot.plain(file);
      doomed.client.stream.destroy();
      expect(await refusal(agent)).toBe("not_permitted");
    },
    audited: ["message.refused", [{ code: "not_permitted" }]],
  },
  {
    name: "a non-member's read",
    role: { session: "elsewhere" },
    async attempt(file) {
      const agent = await robot.plain(file);
      const sent = await ann.send({ to: "*", body: SECRET });
      await bob.hears(({ id }) => id === sent);
      const asked = await agent.call("describe", {}, { session: "ops" });
      expect(asked).toMatchObject({ code: "not_a_member" });
      await expectNoSecret(agent);
    },
    audited: ["message.refused", [{ code: "not_a_member" }]],
  },
  {
    name: "a tool reached through the planner without the right to it",
    role: { tools: ["observe"] },
    async attempt(file) {
      const agent = await robot.plain(file);
      const id = await agent.goal({ steps: [{ tool: "drive", args: { distance: 0.5 } }] });
      expect(await agent.final(id)).toMatchObject({ outcome: "refused", code: "not_permitted" });
    },
    actor: "execution",
    audited: ["tool.refused", [{ code: "not_permitted", chain: ["a7", "planning", "execution"] }]],
  },
  {
    name: "arguments changed after approval",
    async attempt(file) {
      const agent = await robot.plain(file);
      const id = await agent.request("turn", { angle: 0.3 });
      await robot.gateway.approvals.approve(await agent.approvalOf(id), OLGA);
      await agent.request("drive", { distance: 1.5 }, { id });
      await agent.request("turn", { angle: 3 }, { id, version: 2 });
      await agent.hears(({ body }) => body.outcome === "succeeded");
      expect(await refusal(agent)).toBe("invalid_envelope");
      expect(robot.audited("tool.started", agent.id)).toMatchObject([
        { motions: [{ angle: 0.3 }] },
      ]);
    },
    audited: ["message.refused", [{ code: "invalid_envelope" }, { code: "invalid_envelope" }]],
  },
  {
    name: "one operator approving twice",
    role: { tools: ["pay"] },
    async attempt(file) {
      const { approvals } = robot.gateway;
      const agent = await robot.plain(file);
      const approval = await agent.approvalOf(await agent.request("pay"));
      expect(await approvals.approve(approval, OLGA)).toBe(false);
      await expect(approvals.approve(approval, OLGA)).rejects.toThrow("needs another operator");
      expect(approvals.list()).toMatchObject([{ needed: 2, signed: ["olga"] }]);
      await approvals.deny(approval, OLGA);
    },
    actor: "olga",
    audited: ["approval.refused", [{ code: "not_permitted" }]],
  },
  {
    name: "a revoked credential, directly",
    async attempt(file) {
      revokeAgent(robot.records, file.agent, "test");
      await expect(robot.plain(file)).rejects.toThrow("Not authorized");
    },
    actor: "unknown",
    audited: ["login.refused", [{ via: "mqtt" }]],
  },
  {
    name: "a revoked credential, over MCP",
    async attempt({ agent, direct }) {
      revokeAgent(robot.records, agent, "test");
      const headers = { authorization: `Bearer ${direct.password}` };
      expect((await fetch(direct.mcp, { method: "POST", headers })).status).toBe(401);
    },
    actor: "unknown",
    audited: ["login.refused", [{ via: "mcp" }]],
  },
  {
    name: "a revoked credential, on the upstream link that it had",
    async attempt(file) {
      const { up, stop } = await spy.openLink(file);
      revokeAgent(robot.records, file.agent, "test");
      await spy.publish(up, stop());
    },
    audited: ["upstream.refused", [{ cause: "unknown or revoked key" }]],
  },
  {
    name: "a command signed for another robot",
    async attempt(file) {
      const { up, stop } = await spy.openLink(file);
      await spy.publish(up, stop(upstreamTopics("other", file.agent).up));
    },
    audited: ["upstream.refused", [{ cause: "bad signature" }]],
  },
];

describeWith(MOSQUITTO, "refused and audited", () => {
  beforeAll(async () => {
    broker = await Mosquitto.start();
    // Nobody signs for it twice, so it is never called.
    const http = { url: `http://127.0.0.1:${broker.port}` };
    const pay = { description: "Pay.", risk: "critical", http };
    robot = await LocalRobot.start({ "upstream.url": broker.url, tools: { pay } });
    spy = await BrokerSpy.at(broker.url);
    [ann, bob] = await Promise.all(["ann", "bob"].map((id) => robot.plain(robot.invite(id))));
    await robot.online();
  });
  afterAll(async () => {
    await spy.close();
    await robot.dispose();
    await broker.dispose();
  });

  test.for(TABLE.map((row) => [row.name, row]))("%s", async ([, row]) => {
    const file = robot.invite(`a${TABLE.indexOf(row)}`, row.role);
    const [kind, details] = row.audited;
    const rows = () => robot.audited(kind, row.actor ?? file.agent);
    const before = rows().length;
    await row.attempt(file);
    await expect.poll(() => rows().slice(before)).toMatchObject(details);
    expect(robot.gateway.stopSwitch.stopped).toBe(false);
    expect(robot.gateway.robot.state.pose.x).toBeCloseTo(0);
  });
});
