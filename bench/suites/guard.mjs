// What the motion process spends from a scan to a velocity, and on one report of its state.
import { loadConfig } from "../../dist/config/load.js";
import { VirtualRobot } from "../../dist/motion/virtual-robot.js";
import { generateTrip } from "../../test/support/worlds.js";
import { percentile } from "../measure.mjs";

const PROFILE = new URL("../barn.yaml", import.meta.url).pathname;

/** Drives through clutter. Path search has a thread of its own in a real run, so it is left out. */
function measure(beams, seeds) {
  const config = loadConfig(PROFILE, [`sim.lidar.beams=${beams}`]);
  const samples = { command: [], state: [] };
  for (const seed of seeds) {
    const { world, start, goal } = generateTrip("clutter", seed, config.base);
    const robot = new VirtualRobot({ ...config, sim: { ...config.sim, start } }, world);
    const { motion } = robot;
    let spent = 0;
    const count = (object, method, sign) => {
      const original = object[method].bind(object);
      object[method] = (...args) => {
        const began = performance.now();
        const result = original(...args);
        spent += sign * (performance.now() - began);
        return result;
      };
    };
    count(motion.senses, "scan", 1);
    count(robot.paths, "find", -1);
    robot.begin({ kind: "go_to", ...goal, speed: 0.5 }, { within: [] });
    for (robot.tick(); !robot.ending; robot.tick()) {
      samples.command.push(spent);
      spent = 0;
      const began = performance.now();
      motion.report();
      samples.state.push(performance.now() - began);
    }
  }
  return samples;
}

export default async function run() {
  measure(360, [0]);
  return [360, 3600].flatMap((beams) => {
    const { command, state } = measure(beams, [1, 2, 3, 4]);
    const row = (name, samples, fraction, atMost) => ({
      name: `${name}, ${beams} beams, p${fraction * 100}`,
      value: percentile(samples, fraction),
      unit: "ms",
      target: atMost && { atMost },
    });
    return [
      row("Scan to guarded velocity in clutter", command, 0.5, 1),
      row("Scan to guarded velocity in clutter", command, 0.99),
      row("State report", state, 0.5),
    ];
  });
}
