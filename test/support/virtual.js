// The real pilot on the simulator and a virtual clock, as tests drive it.
import { loadConfig } from "../../dist/config/load.js";
import { VirtualRobot } from "../../dist/motion/virtual-robot.js";

const PROFILE = new URL("../../bench/barn.yaml", import.meta.url).pathname;
export const UNBOUNDED = { within: [] };

export const drive = (distance, speed = 0.5) => ({ kind: "drive", distance, speed });
export const turn = (angle, speed = 1.5) => ({ kind: "turn", angle, speed });
export const goTo = (x, y, yaw) => ({ kind: "go_to", x, y, yaw, speed: 0.5 });

/** bench/barn.yaml with `settings`, as for `--set`. It may not creep unless they say so. */
export function configWith(settings = {}, overrides = []) {
  const texts = Object.entries(settings).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  const config = loadConfig(PROFILE, [...overrides, ...texts]);
  if (!settings["base.creep"]) config.base.creep = undefined;
  return config;
}

export class TestRobot extends VirtualRobot {
  /** It has 360 beams all round, unless `settings` say otherwise. */
  static in(world, settings = {}) {
    return new TestRobot(configWith({ "sim.lidar": {}, ...settings }), world);
  }

  get pose() {
    return this.simulator.pose;
  }

  get state() {
    return this.pilot.state(this.now);
  }

  wait(seconds) {
    for (const end = this.now + seconds * 1000; this.now < end; ) this.tick();
  }

  /** Begins a step and runs it for a while. */
  start(step, seconds) {
    this.pilot.begin(step, UNBOUNDED, this.now);
    this.wait(seconds);
  }

  /** Runs the step that has begun, and then lets the base come to rest. Returns how it ended. */
  finish() {
    this.commands = [];
    for (const end = this.now + 200_000; this.now < end; ) {
      const { twist, ended } = this.tick();
      this.commands.push(twist);
      if (!ended) continue;
      this.wait(0.6);
      return ended;
    }
    throw new Error("the step did not end");
  }

  run(step, bounds = UNBOUNDED) {
    this.pilot.begin(step, bounds, this.now);
    return this.finish();
  }

  preview(steps, bounds = UNBOUNDED) {
    return this.pilot.preview(steps, bounds, this.now);
  }

  /** Changes the readings that `method` of the pilot gets from now on; undefined drops one. */
  tamper(method, change) {
    const { pilot } = this;
    pilot[method] = (reading) => {
      const changed = change(reading);
      if (changed) Object.getPrototypeOf(pilot)[method].call(pilot, changed);
    };
  }
}
