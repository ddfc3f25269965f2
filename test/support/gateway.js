import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { TestAgent } from "./agent.js";
import { commandInProcess } from "./command-in-process.js";

export const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const COMMAND = [process.execPath, MAIN];
export const BASE_TOOLS = ["drive", "turn", "go_to", "observe"];
/**
 * For a drive that must end within 5 cm of its target. On a busy machine the last command may come
 * 300 ms late, and the gateway does not drive back from an overshoot within `base.goalTolerance`.
 */
export const EXACT_SPEED = 0.15;

/** Runs the real command line. */
export function interlock(args, env = {}, [program, ...first] = COMMAND) {
  return new Promise((resolve) => {
    const options = { env: { ...process.env, ...env }, maxBuffer: 2 ** 30 };
    execFile(program, [...first, ...args], options, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? 1) : 0, stdout, stderr }),
    );
  });
}

export const TEST_SETTINGS = { "mqtt.port": 0, "web.port": 0, "model.backend": "none" };

export const asOverrides = (settings) =>
  Object.entries(settings).map(([key, value]) => `${key}=${JSON.stringify(value)}`);

/** For a test that is not about timing, so that a busy machine does not make a sensor look dead. */
export const lenientTimeouts = (lidar, camera) => ({
  [`base.lidars.${lidar}.timeout`]: 2,
  "base.odometryTimeout": 2,
  [`cameras.${camera}.timeout`]: 30,
});

export const asFlags = (settings) => asOverrides(settings).flatMap((text) => ["--set", text]);

/** A real gateway in a temporary folder, driven from outside. It needs no test runner. */
export class TestGateway {
  command = COMMAND;
  logs = "";
  agents = [];
  credentials = {};

  /** It has an admin, "olga", whose token is `token`. `settings` are as for `--set`. */
  static async create({
    profile = "sim",
    settings = {},
    parent = tmpdir(),
    command = COMMAND,
  } = {}) {
    const gateway = Object.assign(new TestGateway(), { command });
    gateway.dir = mkdtempSync(join(parent, "interlock-"));
    await gateway.#setUp(["init", "--profile", profile], { ...TEST_SETTINGS, ...settings });
    gateway.token = await gateway.addOperator("olga", "admin");
    return gateway;
  }

  cli(args, token = this.token ?? "") {
    return interlock([...args, "--dir", this.dir], { INTERLOCK_TOKEN: token }, this.command);
  }

  /** Runs a command with `--json`, and throws unless it succeeds. */
  async json(args, token) {
    const { code, stdout, stderr } = await this.cli([...args, "--json"], token);
    if (code !== 0) throw new Error(`interlock ${args.join(" ")}: ${stderr}${stdout}`);
    return JSON.parse(stdout);
  }

  /** As `json`, but with no process of its own, unless the test is about another installation. */
  #setUp(args, settings = {}) {
    if (this.command !== COMMAND) return this.json([...args, ...asFlags(settings)]);
    return commandInProcess(args, { dir: this.dir, set: asOverrides(settings) });
  }

  /** Calls the page's API, which is quicker than a command. */
  async api(path, body, { token = this.token, method = body ? "POST" : "GET" } = {}) {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const response = await fetch(`${this.web}/api${path}`, {
      method,
      headers,
      body: JSON.stringify(body),
    });
    return { status: response.status, body: await response.json() };
  }

  approve(id, token) {
    return this.api(`/approvals/${id}/approve`, {}, { token });
  }

  async addOperator(name, role = "operator") {
    return (await this.#setUp(["operator", "add", name, "--role", role])).token;
  }

  /** `tools` is a list, and `flags` are more options for `agent add`. */
  async addAgent(id, { owner = `${id}-owner`, tools = BASE_TOOLS, flags = [] } = {}) {
    this.credentials[id] = await this.#setUp([
      "agent",
      "add",
      id,
      "--owner",
      owner,
      "--tools",
      tools.join(),
      ...flags,
    ]);
    return this.credentials[id];
  }

  /** Adds the agents, given as `{ id: options }`, and a session of them. */
  async addTeam(team, session = "ops") {
    for (const [id, options] of Object.entries(team)) await this.addAgent(id, options);
    await this.#setUp(["session", "add", session, "--members", Object.keys(team).join()]);
  }

  async connect(id, { session, ...options } = {}) {
    const agent = await new TestAgent(this.credentials[id], session).connect(this.mqtt, options);
    this.agents.push(agent);
    return agent;
  }

  async start({ settings = {}, args = [], env = {} } = {}) {
    const [program, ...first] = this.command;
    const all = [...first, "run", "--json", "--dir", this.dir, ...asFlags(settings), ...args];
    this.process = spawn(program, all, {
      env: { ...process.env, ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    this.process.stderr.on("data", (text) => {
      this.logs += text;
    });
    this.exited = once(this.process, "exit");
    const [line] = await Promise.race([
      once(createInterface(this.process.stdout), "line"),
      this.exited,
    ]);
    const ready = JSON.parse(line);
    if (ready?.event !== "ready")
      throw new Error(`the gateway did not start: ${line} ${this.logs}`);
    return Object.assign(this, { mqtt: ready.mqtt, web: ready.web });
  }

  async kill(signal = "SIGTERM") {
    this.process?.kill(signal);
    return this.exited;
  }

  async dispose() {
    for (const agent of this.agents) agent.client.end(true);
    await this.kill("SIGKILL");
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Approves each card that appears until `work` has settled, and then settles as it did. */
export async function approvingAll(gateway, work) {
  const settled = Promise.allSettled([work]);
  while (!(await Promise.race([settled, sleep(50)]))) {
    for (const { id } of (await gateway.api("/approvals")).body) await gateway.approve(id);
  }
  return work;
}
