import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { vi } from "vitest";
import { initialize } from "../../dist/cli/initialize.js";
import { connect } from "../../dist/client/index.js";
import { loadConfig } from "../../dist/config/load.js";
import { gatewayFolder } from "../../dist/config/paths.js";
import { startHub } from "../../dist/hub.js";
import { invite } from "../../dist/identity/invitation.js";
import { systemClock } from "../../dist/protocol/clock.js";
import { agentTopics } from "../../dist/protocol/topics.js";
import { TestAgent } from "./agent.js";
import { freePort } from "./free-port.js";
import { asOverrides, BASE_TOOLS, TEST_SETTINGS } from "./gateway.js";
import { OLGA } from "./in-process.js";
import { findProgram } from "./needs.js";

/** For `describeWith`. */
export const MOSQUITTO = { Mosquitto: findProgram("mosquitto") };

/** A whole gateway whose hub runs in this process, so that a fleet of them is cheap to set up. */
export class LocalRobot {
  clients = [];
  /** Added to the hub's monotonic clock. */
  skipped = 0;

  static async start(settings = {}) {
    const robot = new LocalRobot();
    robot.folder = gatewayFolder(mkdtempSync(join(tmpdir(), "interlock-")));
    robot.clock = { ...systemClock, monotonic: () => systemClock.monotonic() + robot.skipped };
    const ports = { "mqtt.port": await freePort(), "web.port": await freePort() };
    await initialize(robot.folder, "sim", asOverrides({ ...TEST_SETTINGS, ...ports, ...settings }));
    robot.config = loadConfig(robot.folder.config);
    await robot.run();
    robot.token = robot.records.operators.add(OLGA, "test");
    return robot;
  }

  async run() {
    const { folder, config, clock } = this;
    const log = pino({ level: "silent" });
    this.hub = await startHub({ folder, config, clock, log, rosArguments: [] });
    Object.assign(this, this.hub.services);
  }

  /** On the same ports, so that connection files stay good. */
  async restart(meanwhile) {
    await this.hub.stop();
    meanwhile?.();
    await this.run();
  }

  /** Resolves once it has reached the upstream broker. */
  online() {
    return vi.waitUntil(() => this.bridge.health.ok, { timeout: 30_000 });
  }

  /** Adds an agent to a session, and returns its connection file's content. */
  invite(agent, { session = "ops", tools = BASE_TOOLS } = {}) {
    const { roles, sessions, store } = this.records;
    const invitation = store.write(() => {
      const password = roles.addRemote({ id: agent, owner: `${agent}-owner`, tools }, "test");
      if (sessions.get(session)) sessions.join(session, agent, "test");
      else sessions.add({ id: session, members: [agent] }, "test");
      return invite(this, this.records, { agent, password });
    });
    store.flush();
    return invitation;
  }

  save(invitation) {
    const file = join(this.folder.root, `${invitation.agent}.interlock.json`);
    writeFileSync(file, JSON.stringify(invitation));
    return file;
  }

  /** A typed client, which keeps its messages in `heard` and its errors in `errors`. */
  async connect(invitation, options = {}) {
    const [heard, errors] = [[], []];
    const client = await connect(invitation, {
      timeout: 60,
      onMessage: (message) => heard.push(message),
      onError: (error) => errors.push(error),
      ...options,
    });
    this.clients.push(client);
    return Object.assign(client, { heard, errors });
  }

  /** Plain mqtt.js, on the gateway's own broker. */
  async plain({ robot, agent: id, direct, session }, options) {
    const credentials = { id, clientId: id, username: id, password: direct.password };
    const agent = new TestAgent({ ...credentials, topics: agentTopics(robot, id) }, session);
    await agent.connect(direct.url, options);
    this.clients.push({ close: () => agent.client.endAsync(true) });
    return agent;
  }

  /** The details of the audit rows of one kind by one actor. */
  audited(kind, actor) {
    const rows = this.records.store.sql("SELECT detail FROM audit WHERE kind = ? AND actor = ?");
    return rows.all(kind, actor).map(({ detail }) => JSON.parse(detail));
  }

  async dispose() {
    await Promise.all(this.clients.map((client) => client.close()));
    await this.hub.stop();
    rmSync(this.folder.root, { recursive: true, force: true, maxRetries: 5 });
  }
}
