// The 50 test worlds of the BARN challenge, with the start, goal and time limit of its rules.
// They are driven twice: by an ideal robot, and by one with the faults of a cheap one.
import { existsSync, readdirSync } from "node:fs";
import { loadConfig } from "../../dist/config/load.js";
import { readMapFile } from "../../dist/drivers/maps/map-file.js";
import { simulate } from "../../dist/motion/simulate.js";
import { IMPERFECT } from "../../test/support/worlds.js";
import { Missing, percentile } from "../measure.mjs";

const WORLDS = "../shared/data/barn";
const TRIP = { start: { x: -2.25, y: 3, yaw: 1.57 }, goal: { x: -2.25, y: 13 }, timeout: 100 };

export default async function run() {
  if (!existsSync(WORLDS)) throw new Missing(`there are no BARN maps in ${WORLDS}`);
  return [...measure("Ideal", [], 50, 30), ...measure("Imperfect", IMPERFECT, 48)];
}

function measure(robot, overrides, leastReached, longestMedian) {
  const config = loadConfig("bench/barn.yaml", overrides);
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
      target: { atLeast: leastReached },
    },
    { name: "Collisions", value: sum("collisions"), unit: "", target: { atMost: 0 } },
    {
      name: "Median time",
      value: percentile(times, 0.5),
      unit: "s",
      target: longestMedian && { atMost: longestMedian },
    },
    { name: "Longest time", value: Math.max(...times), unit: "s" },
    { name: "Simulation speed", value: sum("seconds") / took, unit: "× real time" },
  ].map((row) => ({ ...row, name: `${robot}: ${row.name.toLowerCase()}` }));
}
