import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { delimiter } from "node:path";
import { createInterface } from "node:readline";
import { packagePath } from "../../dist/config/paths.js";

const cache = process.env.INTERLOCK_TEST_CACHE ?? packagePath(".cache");

/** Finds the example, and the packages that .ci/install/30-python-client.sh installs. */
export const PYTHON_ENV = {
  ...process.env,
  PYTHONPATH: [packagePath("examples"), `${cache}/python`].join(delimiter),
  PYTHONDONTWRITEBYTECODE: "1",
};

/** For `describeWith`. */
export const PYTHON = {
  "Python with paho-mqtt and PyNaCl":
    spawnSync("python3", ["-c", "import paho.mqtt, nacl"], { env: PYTHON_ENV }).status === 0,
};

/** The Python client in a process of its own, behind the typed client's method names. */
export class PythonClient {
  heard = [];
  #calls = [];
  #onProgress;
  #child = spawn("python3", [packagePath("test/support/python-agent.py")], {
    env: PYTHON_ENV,
    stdio: ["pipe", "pipe", "inherit"],
  });
  #exited = once(this.#child, "exit");

  constructor() {
    createInterface(this.#child.stdout).on("line", (line) => {
      const { heard, progress, call, value, error } = JSON.parse(line);
      if (heard) this.heard.push(heard);
      else if (progress) this.#onProgress?.(progress);
      else if (error) this.#calls[call].reject(Object.assign(new Error(), error));
      else this.#calls[call].resolve(value);
    });
  }

  invoke(method, args = {}) {
    return new Promise((resolve, reject) => {
      const call = this.#calls.push({ resolve, reject }) - 1;
      this.#child.stdin.write(`${JSON.stringify({ call, method, args })}\n`);
    });
  }

  send = (message) => this.invoke("send", message);
  reply = (message, body) => this.invoke("reply", { message, body });
  call = (tool, args) => this.invoke("call", { tool, args });
  goal = (body) => this.invoke("goal", { body });
  mission = (mission, options) => this.invoke("mission", { mission, ...options });
  checkMission = (mission, options) => this.invoke("check_mission", { mission, ...options });
  missionReport = (id) => this.invoke("mission_report", { id });
  attachment = async (which) => Buffer.from(await this.invoke("attachment_hex", { which }), "hex");
  stop = () => this.invoke("stop");
  robots = () => this.invoke("robots");

  request(message, { onProgress, ...options } = {}) {
    this.#onProgress = onProgress;
    return this.invoke("request", { ...message, ...options });
  }

  close() {
    this.#child.stdin.end();
    return this.#exited;
  }
}
