import type { Config } from "../../config/schema.js";
import type { Point } from "../../geometry/pose.js";
import type { Twist } from "../../geometry/velocity.js";
import type { Clock } from "../../protocol/clock.js";
import { simPeripherals } from "../devices/sim-peripherals.js";
import type { Driver, Peripherals, Senses } from "../driver.js";
import { readMapFile } from "../maps/map-file.js";
import { Simulator } from "./simulator.js";

type SimSenses = Pick<Senses, "scan" | "odometry" | "localization" | "map">;

/** The simulator, in real time. */
export class SimDriver implements Driver {
  readonly peripherals: Peripherals;
  private readonly world;
  private readonly simulator: Simulator;
  private senses: SimSenses | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly config: Config,
    private readonly clock: Clock,
  ) {
    this.world = config.sim.worldFile === undefined ? undefined : readMapFile(config.sim.worldFile);
    this.simulator = new Simulator(config, this.world);
    this.peripherals = simPeripherals(config, clock);
  }

  start(senses: SimSenses): void {
    const period = 1 / this.config.sim.lidar.rate;
    this.senses = senses;
    if (this.world) senses.map(this.world, false);
    this.sense();
    this.timer = setInterval(() => {
      this.simulator.step(period);
      this.sense();
    }, period * 1000);
  }

  stop(): void {
    clearInterval(this.timer);
  }

  publish(twist: Twist): void {
    this.simulator.command = twist;
  }

  dropObstacle(centre: Point, radius: number): void {
    this.simulator.dropObstacle(centre, radius);
    this.sense();
  }

  private sense(): void {
    const { simulator, senses } = this;
    const at = this.clock.monotonic();
    senses?.localization({ at, odomInMap: { x: 0, y: 0, yaw: 0 } });
    senses?.odometry(simulator.odometry(at));
    for (const lidar of Object.keys(this.config.base.lidars))
      senses?.scan(simulator.scan(lidar, at));
  }
}
