// Generated clutter, pockets, dead ends, narrow doors and mazes, for robots of every kind. The
// seeds are ones that no test uses; FIRST_SEED picks others, and ROBOTS=omni,car picks robots.
import { loadConfig } from "../../dist/config/load.js";
import { simulate } from "../../dist/motion/simulate.js";
import { generateTrip, OTHER_BASES, ROBOTS, worldKinds } from "../../test/support/worlds.js";

const FIRST_SEED = Number(process.env.FIRST_SEED ?? 1000);
const SEEDS = 4;

export default async function run() {
  return Object.entries({ ...ROBOTS, ...OTHER_BASES }).flatMap(([robot, settings], index) => {
    if (process.env.ROBOTS?.split(",").includes(robot) === false) return [];
    const config = loadConfig("bench/barn.yaml", settings);
    const outcomes = worldKinds.flatMap((kind) =>
      Array.from({ length: SEEDS }, (_, i) => {
        const seed = FIRST_SEED + index * SEEDS + i;
        const outcome = simulate(config, {
          ...generateTrip(kind, seed, config.base),
          timeout: 200,
        });
        if (!outcome.reached) console.error(`${robot}, ${kind} ${seed}: ${outcome.reason}`);
        return outcome;
      }),
    );
    const sum = (key) => outcomes.reduce((total, outcome) => total + outcome[key], 0);
    return [
      { name: `Reached, ${robot} robot`, value: sum("reached"), unit: `of ${outcomes.length}` },
      {
        name: `Collisions, ${robot} robot`,
        value: sum("collisions"),
        unit: "",
        target: { atMost: 0 },
      },
    ];
  });
}
