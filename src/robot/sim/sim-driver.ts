import type { Config } from "../../config/schema.js";
import type { Clock } from "../../protocol/clock.js";
import type { Point, Twist } from "../../protocol/geometry.js";
import type { Driver, Senses } from "../driver.js";
import { readMapFile } from "../map-file.js";
import { Simulator } from "./simulator.js";

/** The simulator, in real time. */
export class SimDriver implements Driver {
  private readonly world;
  private readonly simulator: Simulator;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly config: Config,
    private readonly clock: Clock,
  ) {
    this.world = config.sim.worldFile === undefined ? undefined : readMapFile(config.sim.worldFile);
    this.simulator = new Simulator(config, this.world);
  }

  async start(senses: Senses): Promise<void> {
    const { simulator, config, clock } = this;
    const period = 1 / config.sim.lidar.rate;
    const tick = () => {
      simulator.step(period);
      senses.odometry(simulator.odometry(clock.monotonic()));
      for (const lidar of Object.keys(config.base.lidars))
        senses.scan(simulator.scan(lidar, clock.monotonic()));
    };
    if (this.world) senses.map(this.world, false);
    tick();
    this.timer = setInterval(tick, period * 1000);
  }

  stop(): void {
    clearInterval(this.timer);
  }

  publish(twist: Twist): void {
    this.simulator.command = twist;
  }

  dropObstacle(centre: Point, radius: number): void {
    this.simulator.dropObstacle(centre, radius);
  }
}
