import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { rosEnvironment } from "./environment.js";

const SCRIPT = fileURLToPath(new URL("robot.py", import.meta.url));

/** Milliseconds on the clock that the robot's events carry as `at`. */
export const monotonic = () => Number(process.hrtime.bigint()) / 1e6;

export const isZero = ({ event, linear, angular }) =>
  event === "command" && linear === 0 && angular === 0;

export const isMotion = (event) => event.event === "command" && !isZero(event);

/** The rclpy robot of robot.py, which lists the options. It needs no test runner. */
export class TestRobot extends EventEmitter {
  events = [];
  lastId = 0;

  static async start(domain, options = {}) {
    const robot = new TestRobot().setMaxListeners(0);
    robot.env = rosEnvironment(domain);
    robot.process = spawn("python3", [SCRIPT, JSON.stringify(options)], {
      env: { ...process.env, ...robot.env, OPENBLAS_NUM_THREADS: "1" },
      stdio: ["pipe", "pipe", "inherit"],
    });
    robot.exited = once(robot.process, "exit");
    createInterface(robot.process.stdout).on("line", (line) => {
      robot.events.push(JSON.parse(line));
      robot.emit("event");
    });
    const ready = robot.next(({ event }) => event === "ready", 0);
    if (Array.isArray(await Promise.race([ready, robot.exited])))
      throw new Error("the test robot did not start");
    return robot;
  }

  since(at) {
    return this.events.filter((event) => event.at >= at);
  }

  /** The first event that matches, from the time `at` on. */
  async next(matches, at = monotonic()) {
    const find = () => this.since(at).find(matches);
    while (!find()) await once(this, "event");
    return find();
  }

  /** Resolves with its pose, its speed, the publishers of its velocity and the graph's services. */
  tell(command = {}) {
    const id = ++this.lastId;
    const done = this.next((event) => event.id === id);
    this.process.stdin.write(`${JSON.stringify({ ...command, id })}\n`);
    return done;
  }

  set(options) {
    return this.tell({ set: options });
  }

  /** Calls a Trigger service, and resolves with its `success`. */
  async call(service) {
    const answer = this.next(({ event }) => event === "answer");
    await this.tell({ call: service });
    return (await answer).success;
  }

  async stop() {
    this.process.kill("SIGKILL");
    await this.exited;
  }
}

/** The id of the child of `pid` that runs a script. */
export const childOf = (pid, script) =>
  readProc(`${pid}/task/${pid}/children`)
    .split(" ")
    .map(Number)
    .find((child) => readProc(`${child}/cmdline`).includes(script));

/** The process ids of a running TestGateway. One that is not running is undefined. */
export function processesOf(gateway) {
  const hub = gateway.process.pid;
  const motion = childOf(hub, "motion-main");
  return { hub, motion, brake: childOf(motion, "brake-main") };
}

/** One that has exited but is not yet reaped has no command line. */
export const isRunning = (pid) => readProc(`${pid}/cmdline`) !== "";

function readProc(path) {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return "";
  }
}
