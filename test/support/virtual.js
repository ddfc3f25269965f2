// The motion process's own code on the simulator and a virtual clock, as tests drive it.
import { loadConfig } from "../../dist/config/load.js";
import { World } from "../../dist/drivers/sim/world.js";
import { VirtualRobot } from "../../dist/motion/virtual-robot.js";

const PROFILE = new URL("../../bench/barn.yaml", import.meta.url).pathname;
export const isMoving = ({ x, y, yaw }) => x !== 0 || y !== 0 || yaw !== 0;
export const UNBOUNDED = { within: [] };

export const drive = (distance, speed = 0.5) => ({ kind: "drive", distance, speed });
export const turn = (angle, speed = 1.5) => ({ kind: "turn", angle, speed });
export const jog = (x, yaw = 0) => ({ kind: "jog", velocity: { x, y: 0, yaw } });
export const goTo = (x, y, yaw) => ({ kind: "go_to", x, y, yaw, speed: 0.5 });

/** bench/barn.yaml with `settings`, as for `--set`. It may not creep unless they say so. */
export function configWith(settings = {}, overrides = []) {
  const texts = Object.entries(settings).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  const config = loadConfig(PROFILE, [...overrides, ...texts]);
  if (!settings["base.creep"]) config.base.creep = undefined;
  return config;
}

export class TestRobot extends VirtualRobot {
  /** The hub renews no lease while this is set. */
  isHubSilent = false;
  /** What the motion process has told the hub of its steps. */
  told = [];
  #answers = new Map();

  /** It has 360 beams all round, unless `settings` say otherwise. */
  static in(world, settings = {}) {
    return new TestRobot(configWith({ "sim.lidar": {}, ...settings }), world);
  }

  get pose() {
    return this.simulator.pose;
  }

  get state() {
    return this.motion.report();
  }

  get senses() {
    return this.motion.senses;
  }

  /** Returns the velocity that is now commanded. */
  tick() {
    super.tick();
    return this.simulator.command;
  }

  wait(seconds) {
    for (const end = this.now + seconds * 1000; this.now < end; ) this.tick();
  }

  /** Begins a step and runs it for a while. */
  start(step, seconds, bounds = UNBOUNDED) {
    this.begin(step, bounds);
    this.wait(seconds);
  }

  /** Runs the step that has begun until it ends, and returns how. */
  finish() {
    const began = this.now;
    this.commands = [];
    while (!this.ending) {
      if (this.now > began + 300_000) throw new Error("the step did not end");
      this.commands.push(this.tick());
    }
    /** Seconds from this call until the step ended, and until its last command to move. */
    this.took = (this.now - began) / 1000;
    this.moved = ((this.commands.findLastIndex(isMoving) + 1) * this.tickMs) / 1000;
    return this.ending;
  }

  run(step, bounds = UNBOUNDED) {
    this.begin(step, bounds);
    return this.finish();
  }

  cancel() {
    this.motion.hear({ type: "abort", id: this.step.id });
  }

  setZones(zones) {
    this.motion.hear({ type: "zones", zones });
  }

  /** Puts it in another world, as if things had been moved. */
  replaceWorld(world) {
    this.simulator.world = new World(world);
  }

  /** Rejects with the problem, if it is refused. */
  preview(steps, bounds = UNBOUNDED) {
    const id = -1 - this.#answers.size;
    this.motion.hear({ type: "preview", id, steps, bounds });
    return new Promise((resolve, reject) => {
      this.#answers.set(id, ({ value, problem }) => (problem ? reject(problem) : resolve(value)));
    });
  }

  /** Previews the steps, and runs each on its terms, as the gateway does. Returns how each ended. */
  async runPlan(steps, bounds = UNBOUNDED) {
    const { terms } = await this.preview(steps, bounds);
    return steps.map((step, i) => this.run(step, { ...bounds, ...terms[i] }));
  }

  /** Changes the readings of a sense, such as "scan", from now on; undefined drops one. */
  tamper(sense, change = (reading) => reading) {
    this.untampered ??= { ...this.senses };
    this.senses[sense] = (reading) => {
      const changed = change(reading);
      if (changed) this.untampered[sense](changed);
    };
  }

  renew() {
    if (!this.isHubSilent) super.renew();
  }

  hear(message) {
    super.hear(message);
    if (message.type === "waiting" || message.type === "leaseWanted") this.told.push(message);
    if (message.type === "done") this.#answers.get(message.id)?.(message);
  }
}
