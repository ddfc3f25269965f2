import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

export const SIM_URDF = here("../../../urdf/sim.urdf");
export const SIM_ARM = {
  joints: ["waist", "shoulder", "elbow", "wrist", "gripper"],
  poses: { zero: { waist: 0, shoulder: 0, elbow: 0, wrist: 0, gripper: 0 } },
};
export const ON_LOOPBACK = { "mqtt.host": "127.0.0.1", "web.host": "127.0.0.1" };

/** The test's handle on device_robot.py, or on another script that speaks as it does. */
export class DeviceRobot extends EventEmitter {
  events = [];

  async start(env, settings = {}, script = "device_robot.py") {
    const args = [here(script), JSON.stringify({ urdfFile: SIM_URDF, ...settings })];
    const options = { env: { ...process.env, ...env }, stdio: ["pipe", "pipe", "inherit"] };
    this.process = spawn("python3", args, options);
    createInterface(this.process.stdout).on("line", (line) => {
      this.events.push(JSON.parse(line));
      this.emit("event");
    });
    await this.hears("ready");
    return this;
  }

  /** Resolves with the first such event, past or future, and forgets it. */
  async hears(name) {
    const find = () => this.events.findIndex(({ event }) => event === name);
    while (find() < 0) await once(this, "event");
    return this.events.splice(find(), 1)[0];
  }

  async set(settings) {
    this.process.stdin.write(`${JSON.stringify(settings)}\n`);
    await this.hears("set");
  }

  stop() {
    this.process?.kill("SIGKILL");
  }
}
