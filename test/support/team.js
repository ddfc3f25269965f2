import { randomBytes } from "node:crypto";
import { EventEmitter } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";
import { loadConfig, profileFile } from "../../dist/config/load.js";
import { Gateway } from "../../dist/gateway/gateway.js";
import { StopSwitch } from "../../dist/gateway/stop-switch.js";
import { recordsOn } from "../../dist/identity/records.js";
import { systemClock } from "../../dist/protocol/clock.js";
import { Entrance } from "../../dist/router/entrance.js";
import { Router } from "../../dist/router/router.js";
import { StopLatch } from "../../dist/store/stop-latch.js";
import { Store } from "../../dist/store/store.js";
import { Teamwork } from "../../dist/teamwork/teamwork.js";
import { TestAgent } from "./agent.js";

export const template = (name) => `builtin:firmware-config/workflows/${name}.yaml`;

/** A remote agent that comes in through the router's entrance, with no broker in between. */
class DirectAgent extends TestAgent {
  attach({ router, entrance }) {
    this.entrance = entrance;
    router.mailboxes.open(this.id, {
      send: (payload, _, delivered) => {
        this.heard.push(JSON.parse(payload));
        delivered();
        this.emit("heard");
      },
    });
    return this;
  }

  publish(payload) {
    return new Promise((resolve) => this.entrance.receive(this.id, Buffer.from(payload), resolve));
  }
}

/**
 * The real store, router, gateway and teamwork in this process, with no robot and no sockets.
 * `members` is `{ id: role }`; they are in the session "ops", with the model agents. A workflow
 * with `stages` is written to a file. `tools` are gateway tools, and `complete` stands for the model.
 */
export class Team {
  agents = {};
  faults = [];
  clock = { ...systemClock };

  static async start(options) {
    const team = new Team();
    await team.open(options).catch((error) => {
      team.dispose();
      throw error;
    });
    return team;
  }

  async open({ members, workflows = {}, settings = {}, onDisk, ...options }) {
    this.options = options;
    this.dir = mkdtempSync(join(onDisk ?? tmpdir(), "interlock-"));
    const entries = Object.entries(workflows).map(([name, { trigger, ...workflow }]) => {
      if (!workflow.stages) return [name, { ...workflow, trigger }];
      const definitionFile = join(this.dir, `${name}.yaml`);
      writeFileSync(definitionFile, stringify(workflow));
      return [name, { definitionFile, trigger }];
    });
    const all = {
      "limits.messagesPerSecond": 1e6,
      workflows: Object.fromEntries(entries),
      ...settings,
    };
    const overrides = Object.entries(all).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
    this.config = loadConfig(profileFile("sim"), overrides);
    this.store = new Store(onDisk ? join(this.dir, "interlock.db") : ":memory:");
    this.records = recordsOn(
      this.store,
      randomBytes(32),
      this.clock,
      this.config.retention.megabytes,
    );
    const { roles, sessions, operators } = this.records;
    for (const name of ["olga", "ann"]) operators.add({ name, role: "operator" }, "test");
    for (const [id, role] of Object.entries(members)) {
      roles.addRemote({ id, owner: "ann", tools: ["*"], ...role }, "test");
      this.agents[id] = new DirectAgent({ id });
    }
    const ids = [...Object.keys(members), ...Object.keys(this.config.agents)];
    sessions.add({ id: "ops", members: ids, goal: "Keep the hall in order" }, "test");
    await this.boot();
  }

  async boot() {
    const { config, records, options } = this;
    const router = new Router(records, config.limits);
    router.on("fault", (_, error) => this.faults.push(error));
    const robot = Object.assign(new EventEmitter(), { setZones() {}, setStopped() {} });
    const latch = new StopLatch(join(this.dir, "stop.json"));
    latch.write({ stopped: false, by: "test" });
    const gateway = new Gateway(config, router, robot, new StopSwitch(latch, robot, records));
    for (const tool of options.tools ?? []) gateway.toolbox.add(tool);
    options.host?.(router);
    const perception = new EventEmitter();
    const models = options.models ?? { status: { state: "ready" }, complete: options.complete };
    const teamwork = new Teamwork({ config, router, gateway, perception, models });
    const entrance = new Entrance(router, { ...config.limits, stop() {} });
    Object.assign(this, { router, gateway, perception, teamwork, entrance });
    router.recover();
    await teamwork.start();
    await this.store.committed();
    for (const agent of Object.values(this.agents)) agent.attach(this);
  }

  /** Forgets all that is not in the store. `whileDown` may move the clocks. */
  async restart(whileDown) {
    await this.teamwork.stop();
    this.router.mailboxes.clearAcknowledged();
    await this.store.committed();
    whileDown?.();
    await this.boot();
  }

  /** Resolves with the first item of a kind in the inbox. */
  async inbox(kind) {
    for (;;) {
      const item = this.router.inbox.list().find((one) => one.kind === kind);
      if (item) return item;
      await new Promise((resolve) => this.router.inbox.once("added", resolve));
    }
  }

  async answer(kind, answer, name = "ann") {
    const { id } = await this.inbox(kind);
    await this.router.inbox.answer(id, answer, { name, role: "operator" });
  }

  audited(kind) {
    const details = this.store.sql("SELECT detail FROM audit WHERE kind = ?").pluck().all(kind);
    return details.map((detail) => JSON.parse(detail));
  }

  dispose() {
    this.teamwork?.stop();
    this.store?.close();
    rmSync(this.dir, { recursive: true, force: true });
  }
}

/** Sends a message to a service, and resolves with the body of its final. */
export async function ask(agent, to, type, body = {}, fields = {}) {
  return agent.final(await agent.send({ to, type, body, ...fields }));
}

export function startWorkflow(agent, workflow, input = {}, fields = {}) {
  return agent.send({
    to: "workflows",
    type: "workflow.start",
    body: { workflow, input },
    ...fields,
  });
}

/** The agent's next message of a type that this function has not yet returned. */
export async function next(agent, type = "workflow.ask") {
  agent.taken ??= new Set();
  const message = await agent.hears((one) => one.type === type && !agent.taken.has(one));
  agent.taken.add(message);
  return message;
}

export function reply(agent, message, body, fields = {}) {
  return agent.send({ to: message.from, replyTo: message.id, body, ...fields });
}

export async function answerNext(agent, body, fields) {
  const message = await next(agent);
  await reply(agent, message, body, fields);
  return message.body;
}

/** A gateway tool that keeps the arguments of its calls. */
export function recordingTool(name, { run = () => "done", ...more } = {}) {
  const calls = [];
  const prepare = (args) => ({
    summary: name,
    run(signal) {
      calls.push(args);
      return run(signal);
    },
  });
  return {
    name,
    description: name,
    risk: "none",
    schema: () => ({ type: "object" }),
    prepare,
    calls,
    ...more,
  };
}
