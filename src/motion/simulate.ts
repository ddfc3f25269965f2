import type { Config } from "../config/schema.js";
import { distanceBetween, type Pose } from "../geometry/pose.js";
import type { Goal } from "../navigation/path-finder.js";
import { type Problem, Refusal } from "../protocol/problem.js";
import type { GridMap } from "../protocol/sensors.js";
import { VirtualRobot } from "./virtual-robot.js";

export interface Trip {
  world: GridMap | undefined;
  start: Pose;
  goal: Goal;
  /** Simulated seconds. */
  timeout: number;
}

export interface TripOutcome extends Partial<Problem> {
  reached: boolean;
  collisions: number;
  seconds: number;
  trace: [t: number, x: number, y: number, yaw: number][];
}

/** One `go_to`, until it ends and the base is at rest, the first collision, or the timeout. */
export function simulate(config: Config, { world, start, goal, timeout }: Trip): TripOutcome {
  if (Object.keys(config.base.lidars).length === 0) {
    throw new Refusal("invalid_args", "the built-in simulator has only lidars, and base has none");
  }
  // Its world is flat, so other sensors would show nothing that the lidars do not.
  const base = { ...config.base, depthSensors: {}, rangeSensors: {} };
  const robot = new VirtualRobot({ ...config, base, sim: { ...config.sim, start } }, world);
  const { simulator } = robot;
  const trace: TripOutcome["trace"] = [];
  const rounded = (value: number) => Math.round(value * 1e9) / 1e9;
  const record = () => {
    const { x, y, yaw } = simulator.pose;
    trace.push([rounded(robot.now / 1000), rounded(x), rounded(y), rounded(yaw)]);
  };

  robot.begin({ kind: "go_to", ...goal, speed: config.base.maxSpeed }, { within: [] });
  record();
  const hasTime = () => robot.now + robot.tickMs <= timeout * 1000 + 1e-6;
  while (!robot.ending && simulator.collisions === 0 && hasTime()) {
    robot.tick();
    record();
  }

  const { collisions, pose } = simulator;
  const reached = collisions === 0 && distanceBetween(pose, goal) <= config.base.goalTolerance;
  let problem: Problem = { code: "timeout", reason: `it was not there after ${timeout} s` };
  // This is why the step ended, or what it still waited for when the time ran out.
  problem = robot.motion.report().held ?? problem;
  if (collisions > 0) problem = { code: "blocked", reason: "it touched an obstacle" };
  const seconds = rounded(robot.now / 1000);
  return { reached, collisions, seconds, ...(reached ? {} : problem), trace };
}
