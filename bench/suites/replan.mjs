// Nav2's warehouse and depot maps: searches between random places, and trips across each.
import { existsSync } from "node:fs";
import { loadConfig } from "../../dist/config/load.js";
import { readMapFile } from "../../dist/drivers/maps/map-file.js";
import { World } from "../../dist/drivers/sim/world.js";
import { simulate } from "../../dist/motion/simulate.js";
import { PathPlanner } from "../../dist/navigation/path-planner.js";
import { FREE } from "../../dist/protocol/sensors.js";
import { randomSource } from "../../test/support/worlds.js";
import { Missing, percentile } from "../measure.mjs";

const MAPS = "../shared/data/maps";
const SEARCHES = 40;
const TRIPS = 2;

/** Pairs of free places that are at least 12 m apart, with room for the robot. */
function randomTrips(map, count) {
  const { origin, resolution, width, height, cells } = map;
  const [random, world] = [randomSource(1), new World(map)];
  const place = () => {
    const [column, row] = [random(0, width), random(0, height)].map(Math.floor);
    const [x, y] = [origin.x + column * resolution, origin.y + row * resolution];
    const around = [
      [x - 0.4, y - 0.4],
      [x + 0.4, y - 0.4],
      [x + 0.4, y + 0.4],
      [x - 0.4, y + 0.4],
    ];
    return cells[row * width + column] === FREE && !world.touches(around) ? { x, y } : place();
  };
  const trips = [];
  while (trips.length < count) {
    const [start, goal] = [{ ...place(), yaw: random(-3, 3) }, place()];
    if (Math.hypot(start.x - goal.x, start.y - goal.y) >= 12) trips.push({ start, goal });
  }
  return trips;
}

export default async function run() {
  if (!existsSync(MAPS)) throw new Missing(`there are no maps in ${MAPS}`);
  const config = loadConfig("bench/barn.yaml");
  const blank = { shape: config.base, now: 0, startedAt: 0, jumps: 0 };
  const unaided = { scans: [], near: [], unseen: [], fences: [] };
  return ["warehouse", "depot"].flatMap((name) => {
    const world = readMapFile(`${MAPS}/${name}.yaml`);
    const planner = new PathPlanner();
    planner.setMap(world);
    const searches = randomTrips(world, SEARCHES).map(({ start, goal }) => {
      const began = performance.now();
      let found;
      planner.find({ ...blank, ...unaided, from: start, goal }, (answer) => {
        found = "path" in answer && !answer.blocked;
      });
      return { start, goal, found, ms: performance.now() - began };
    });
    // The first ones warm the compiler up.
    const times = searches.slice(3).map(({ ms }) => ms);
    const possible = searches.filter(({ found }) => found);
    const reached = possible
      .slice(0, TRIPS)
      .filter((trip) => simulate(config, { ...trip, world, timeout: 600 }).reached);
    return [
      { name: `${name}: replan, p50`, value: percentile(times, 0.5), unit: "ms" },
      {
        name: `${name}: replan, slowest`,
        value: Math.max(...times),
        unit: "ms",
        target: { atMost: 100 },
      },
      { name: `${name}: searches with a way`, value: possible.length, unit: `of ${SEARCHES}` },
      {
        name: `${name}: reached with no map`,
        value: reached.length,
        unit: `of ${TRIPS}`,
        target: { atLeast: TRIPS },
      },
    ];
  });
}
