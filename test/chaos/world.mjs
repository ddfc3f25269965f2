import { execFileSync } from "node:child_process";
import { mkdtempSync, rmdirSync, statfsSync, writeFileSync } from "node:fs";
import { setPriority, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { MAIN, TestGateway } from "../support/gateway.js";
import { DeviceRobot } from "../support/ros/device-robot.js";
import { rosEnvironment } from "../support/ros/environment.js";
import { isMotion, monotonic, TestRobot } from "../support/ros/robot.js";
import { Recorder } from "./record.mjs";
import { GRANTS, ROBOT, SETTINGS, TEAM } from "./site.mjs";
import { SteadyAgent } from "./steady-agent.mjs";

const DDS_DOMAIN = 90;
const SHIFTING_CLOCK = fileURLToPath(new URL("shifting-clock.mjs", import.meta.url));
const DISK_SIZE = "2g";
const DAY_MS = 86_400_000;

/** What has not happened after this long never will, which the checker then finds. */
export const PATIENCE_MS = 30_000;
export const patiently = (promise, ms = PATIENCE_MS) =>
  Promise.race([promise, sleep(ms, undefined, { ref: false })]);

/**
 * A gateway on a small disk of its own, its agents, and a robot with a camera on real DDS. All that
 * they see goes into the record. It must run in its own mount namespace.
 */
export class World {
  agents = {};
  /** The id of each agent's grant. */
  grants = {};
  camera = new DeviceRobot();
  /** By the id of a request, what is called with each answer to it. */
  listeners = new Map();
  sentCount = 0;
  jobIds = new Set();
  /** Counts the start and the end of each time that the hub's clock is wrong. */
  clockJumps = 0;

  /** The record and the gateway's log are kept in `folder`. */
  constructor(folder) {
    this.folder = folder;
    this.recorder = new Recorder(join(folder, "record.jsonl"));
  }

  note(event, fields) {
    this.recorder.note(event, fields);
  }

  /** Notes when the work began and ended, with any fields that it resolves with. */
  async span(event, fields, work) {
    const at = monotonic();
    const outcome = await work();
    this.note(event, { at, until: monotonic(), ...fields, ...outcome });
    return outcome;
  }

  async start({ main = MAIN, retentionMs }) {
    this.disk = mkdtempSync(join(tmpdir(), "interlock-disk-"));
    execFileSync("mount", ["-t", "tmpfs", "-o", `size=${DISK_SIZE}`, "tmpfs", this.disk]);
    const settings = { ...SETTINGS, "retention.days": retentionMs / DAY_MS };
    const camera = this.camera.start(rosEnvironment(DDS_DOMAIN), { hertz: 5 }, "camera.py");
    await Promise.all([camera, this.startRobot(), this.createGateway(main, settings)]);
    await this.startHub();
    const { gateway } = this;
    this.ports = {
      "mqtt.port": Number(new URL(gateway.mqtt).port),
      "web.port": Number(new URL(gateway.web).port),
    };
    for (const agent of Object.keys(GRANTS)) await this.grant(agent);
    for (const id of Object.keys(gateway.credentials)) await this.connect(id);
  }

  async startRobot() {
    const robot = await TestRobot.start(DDS_DOMAIN, ROBOT);
    this.robot = robot;
    try {
      // The witness must not be the one that is late.
      setPriority(robot.process.pid, -10);
    } catch {}
    robot.on("event", () => {
      const latest = robot.events.at(-1);
      if (["command", "truth"].includes(latest.event)) this.note(latest.event, latest);
      if (latest.event === "command") this.isMoving = isMotion(latest);
      if (robot.events.length > 200) robot.events.splice(0, 100);
    });
  }

  async createGateway(main, settings) {
    this.gateway = await TestGateway.create({ parent: this.disk, settings });
    await this.gateway.addTeam(TEAM);
    await this.gateway.addTeam({ outsider: {} }, "other");
    this.gateway.command = [process.execPath, "--import", SHIFTING_CLOCK, main];
  }

  startHub() {
    return this.gateway.start({ env: this.robot.env, settings: this.ports });
  }

  async grant(agent) {
    const until = new Date(Date.now() + DAY_MS).toISOString();
    const { status, body } = await this.gateway.api("/grants", { agent, ...GRANTS[agent], until });
    if (status !== 200) throw new Error(`no grant for ${agent}: ${JSON.stringify(body)}`);
    this.grants[agent] = body.id;
  }

  async connect(name) {
    const ownSession = name === "outsider" ? "other" : "ops";
    const agent = new SteadyAgent(this.gateway.credentials[name], ownSession);
    this.agents[name] = agent;
    agent.on("heard", () => {
      agent.states.length = 0;
      for (const message of agent.heard.splice(0)) {
        const { id, to, session, type, status, replyTo, body } = message;
        const { outcome, code, reason } = body;
        const fields = { id, to, session, type, status, replyTo, outcome, code };
        const isExpected = /^(invalid_args|out_of_range|not_)/.test(code);
        this.note("heard", { agent: name, ...fields, reason: isExpected ? undefined : reason });
        this.listeners.get(replyTo)?.(message);
      }
    });
    await agent.stayConnected(this.gateway.mqtt);
  }

  /** `intent` tells the checker what the message is. `acked` resolves on its acknowledgement. */
  send(agent, fields, intent) {
    const envelope = this.agents[agent].envelope({ id: `m${++this.sentCount}`, ...fields });
    const { id, to } = envelope;
    this.note("sent", { agent, id, to, ...intent });
    const publish = () => this.agents[agent].publish(JSON.stringify(envelope));
    return { id, acked: publish().then(() => this.note("acked", { id })), repeat: publish };
  }

  /** As `send`. `final` resolves with the body of the final answer. */
  request(agent, fields, intent, onDraft) {
    const sent = this.send(agent, { type: "tool.request", ...fields }, intent);
    const final = new Promise((resolve) =>
      this.listeners.set(sent.id, ({ status, body }) => {
        if (status === "draft") return onDraft?.(body, sent.id);
        this.listeners.delete(sent.id);
        resolve(body);
      }),
    );
    return { ...sent, final };
  }

  /** An operator's call. Its status is 0 if the hub gave no answer. */
  operate(event, path, fields, method = "POST") {
    return this.span(event, fields, async () => {
      const { status } = await this.gateway.api(path, {}, { method }).catch(() => ({ status: 0 }));
      return { status };
    });
  }

  /** Resolves with whether the gateway came to say, in time, that the robot can be used. */
  async untilReady() {
    const isFit = ({ ok, name }) => ok || !/disk|stor/.test(name);
    for (const end = monotonic() + PATIENCE_MS; monotonic() < end; await sleep(100)) {
      const { body } = await this.gateway.api("/status").catch(() => ({}));
      if (body?.fault === null && body.localized && body.health.every(isFit)) return true;
    }
    return false;
  }

  /** The disk shrinks to what is in use, which fills it at once. */
  setDiskFull(full) {
    const resize = (size) => execFileSync("mount", ["-o", `remount,size=${size}`, this.disk]);
    if (!full) return resize(DISK_SIZE);
    // It cannot shrink below what is in use, which the gateway may have added to meanwhile.
    for (let tries = 10; ; tries--) {
      const { blocks, bfree, bsize } = statfsSync(this.disk);
      try {
        return resize((blocks - bfree) * bsize);
      } catch (error) {
        if (tries === 0) throw error;
      }
    }
  }

  async dispose() {
    for (const agent of Object.values(this.agents)) agent.close();
    await this.gateway?.dispose();
    await this.robot?.stop();
    this.camera.stop();
    writeFileSync(join(this.folder, "gateway.log"), this.gateway?.logs ?? "");
    await this.recorder.close();
    execFileSync("umount", ["--lazy", this.disk]);
    rmdirSync(this.disk);
  }
}
