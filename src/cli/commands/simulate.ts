import { InvalidArgumentError } from "commander";
import { contextOf, type Register } from "../command.js";

const LONGEST_SECONDS = 36_000;

interface Options {
  profile: string;
  map?: string;
  start?: [number, number, number?];
  goal: [number, number, number?];
  timeout: number;
}

function coordinates(text: string): number[] {
  const values = text.split(",").map((part) => (part.trim() === "" ? Number.NaN : Number(part)));
  if ([2, 3].includes(values.length) && values.every((value) => Math.abs(value) <= 1e7))
    return values;
  throw new InvalidArgumentError("Expected x,y or x,y,yaw, in metres and radians.");
}

function seconds(text: string): number {
  if (Number(text) > 0 && Number(text) <= LONGEST_SECONDS) return Number(text);
  throw new InvalidArgumentError(`Expected seconds, above 0 and up to ${LONGEST_SECONDS}.`);
}

export const register: Register = (program) => {
  program
    .command("simulate")
    .description("drive the real controller and guard through a map, on a virtual clock")
    .option("--profile <name-or-file>", "the robot", "sim")
    .option("--map <file>", "the world, as a ROS map; the profile's sim.worldFile by default")
    .option("--start <x,y,yaw>", "the profile's sim.start by default", coordinates)
    .requiredOption("--goal <x,y>", "where to go; a third number is the final yaw", coordinates)
    .option("--timeout <seconds>", "of simulated time", seconds, 100)
    .action(async ({ profile, map, start, goal, timeout }: Options, command) => {
      const { overrides, print } = contextOf(command);
      const [{ loadConfig, profileFile }, { readMapFile }, { simulate }] = await Promise.all([
        import("../../config/load.js"),
        import("../../drivers/maps/map-file.js"),
        import("../../motion/simulate.js"),
      ]);
      const config = loadConfig(profileFile(profile), overrides);
      const worldFile = map ?? config.sim.worldFile;
      const outcome = simulate(config, {
        world: worldFile === undefined ? undefined : readMapFile(worldFile),
        start: start ? { x: start[0], y: start[1], yaw: start[2] ?? 0 } : config.sim.start,
        goal: { x: goal[0], y: goal[1], yaw: goal[2] },
        timeout,
      });
      const time = `${outcome.seconds.toFixed(1)} s`;
      print(
        outcome,
        outcome.reached
          ? `Reached the goal in ${time}, with no collision.`
          : `Did not reach the goal: ${outcome.reason} (after ${time}).`,
      );
    });
};
