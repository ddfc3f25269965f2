import { distanceBetween, type Pose } from "../geometry/pose.js";
import type { Goal } from "../navigation/path.js";
import type { Problem } from "../protocol/problem.js";
import type { GridMap } from "../protocol/sensors.js";
import type { Command } from "./pilot.js";
import { type SimulatedConfig, VirtualRobot } from "./virtual-robot.js";

export interface Trip {
  world: GridMap | undefined;
  start: Pose;
  goal: Goal;
  /** Simulated seconds. */
  timeout: number;
}

export interface Outcome extends Partial<Problem> {
  reached: boolean;
  collisions: number;
  seconds: number;
  trace: [t: number, x: number, y: number, yaw: number][];
}

/** One `go_to`, until it ends and the base is at rest, the first collision, or the timeout. */
export function simulate(config: SimulatedConfig, { world, start, goal, timeout }: Trip): Outcome {
  const robot = new VirtualRobot({ ...config, sim: { ...config.sim, start } }, world);
  const { pilot, simulator } = robot;
  const trace: Outcome["trace"] = [];
  const rounded = (value: number) => Math.round(value * 1e9) / 1e9;
  const record = () => {
    const { x, y, yaw } = simulator.pose;
    trace.push([rounded(robot.now / 1000), rounded(x), rounded(y), rounded(yaw)]);
  };

  pilot.begin({ kind: "go_to", ...goal, speed: config.base.maxSpeed }, { within: [] }, 0);
  record();
  let ended: Command["ended"];
  while (simulator.collisions === 0 && robot.now + robot.tickMs <= timeout * 1000 + 1e-6) {
    ended = robot.tick().ended ?? ended;
    record();
    if (ended && pilot.isAtRest(robot.now)) break;
  }

  const { collisions, pose } = simulator;
  const reached = collisions === 0 && distanceBetween(pose, goal) <= config.base.goalTolerance;
  let problem: Problem = { code: "timeout", reason: `it was not there after ${timeout} s` };
  if (typeof ended === "object") problem = ended;
  if (collisions > 0) problem = { code: "blocked", reason: "it touched an obstacle" };
  const seconds = rounded(robot.now / 1000);
  return { reached, collisions, seconds, ...(reached ? {} : problem), trace };
}
