// The 50 test worlds of the BARN challenge, with the start, goal and time limit of its rules.
import { existsSync, readdirSync } from "node:fs";
import { loadConfig } from "../../dist/config/load.js";
import { readMapFile } from "../../dist/drivers/maps/map-file.js";
import { simulate } from "../../dist/motion/simulate.js";
import { Missing, percentile } from "../measure.mjs";

const WORLDS = "../shared/data/barn";
const TRIP = { start: { x: -2.25, y: 3, yaw: 1.57 }, goal: { x: -2.25, y: 13 }, timeout: 100 };

export default async function run() {
  if (!existsSync(WORLDS)) throw new Missing(`there are no BARN maps in ${WORLDS}`);
  const config = loadConfig("bench/barn.yaml");
  const began = performance.now();
  const outcomes = readdirSync(WORLDS)
    .filter((file) => file.endsWith(".yaml"))
    .map((file) => simulate(config, { ...TRIP, world: readMapFile(`${WORLDS}/${file}`) }));
  const took = (performance.now() - began) / 1000;
  const sum = (key) => outcomes.reduce((total, outcome) => total + outcome[key], 0);
  const times = outcomes.map(({ reached, seconds }) => (reached ? seconds : TRIP.timeout));
  return [
    {
      name: "Reached",
      value: sum("reached"),
      unit: `of ${outcomes.length}`,
      target: { atLeast: 49 },
    },
    { name: "Collisions", value: sum("collisions"), unit: "", target: { atMost: 0 } },
    { name: "Median time", value: percentile(times, 0.5), unit: "s", target: { atMost: 30 } },
    { name: "Longest time", value: Math.max(...times), unit: "s" },
    { name: "Simulation speed", value: sum("seconds") / took, unit: "× real time" },
  ];
}
