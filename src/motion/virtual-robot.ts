import type { Config } from "../config/schema.js";
import { Simulator } from "../drivers/sim/simulator.js";
import { ORIGIN } from "../geometry/pose.js";
import { PathPlanner } from "../navigation/path-planner.js";
import type { GridMap } from "../protocol/sensors.js";
import { type Command, Pilot } from "./pilot.js";

export type SimulatedConfig = Pick<Config, "base" | "sim" | "places" | "zones">;

/** As in the motion process: the longest time between two commands. */
const TICK_MS = 50;

/** The real pilot on the simulator, with a virtual clock. It knows only what its lidars show it. */
export class VirtualRobot {
  readonly simulator: Simulator;
  readonly pilot: Pilot;
  readonly paths = new PathPlanner();
  /** In milliseconds. */
  now = 0;
  /** Ticks are as long as will divide the time between two scans. */
  readonly tickMs: number;
  private readonly ticksPerScan: number;
  private ticks = 0;

  constructor(
    private readonly config: SimulatedConfig,
    world: GridMap | undefined,
  ) {
    const period = 1000 / config.sim.lidar.rate;
    this.ticksPerScan = Math.ceil(period / TICK_MS);
    this.tickMs = period / this.ticksPerScan;
    this.simulator = new Simulator(config, world);
    this.pilot = new Pilot(config.base, { places: config.places, paths: this.paths });
    this.pilot.setZones(config.zones);
    this.sense();
  }

  /** Sends one command, and lets time pass until the next. */
  tick(): Command {
    const command = this.pilot.command(this.now);
    this.simulator.command = command.twist;
    this.simulator.step(this.tickMs / 1000);
    this.now = ++this.ticks * this.tickMs;
    this.sense();
    return command;
  }

  private sense(): void {
    const { pilot, simulator, now } = this;
    pilot.takeOdometry(simulator.odometry(now));
    pilot.takeLocalization({ at: now, odomInMap: ORIGIN });
    if (this.ticks % this.ticksPerScan !== 0) return;
    for (const lidar of Object.keys(this.config.base.lidars))
      pilot.takeScan(simulator.scan(lidar, now));
  }
}
