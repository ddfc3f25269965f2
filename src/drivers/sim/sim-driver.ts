import type { Config } from "../../config/schema.js";
import type { Point } from "../../geometry/pose.js";
import type { Velocity } from "../../geometry/velocity.js";
import type { SimScene } from "../../protocol/camera.js";
import type { Clock } from "../../protocol/clock.js";
import { simPeripherals } from "../devices/sim-peripherals.js";
import type { Driver, Peripherals, Senses } from "../driver.js";
import { readMapFile } from "../maps/map-file.js";
import { SimBattery } from "./battery.js";
import { type SimSenses, Simulator } from "./simulator.js";

/** Seconds. A process that was frozen for longer finds the simulated world frozen too. */
const LONGEST_STEP = 0.25;

/** The simulator, in real time. */
export class SimDriver implements Driver {
  readonly peripherals: Peripherals;
  readonly world;
  private readonly simulator: Simulator;
  private readonly battery: SimBattery;
  private senses: (SimSenses & Pick<Senses, "battery">) | undefined;
  private sensedAt = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    config: Config,
    private readonly clock: Clock,
  ) {
    this.world = config.sim.worldFile === undefined ? undefined : readMapFile(config.sim.worldFile);
    this.simulator = new Simulator(config, this.world);
    this.battery = new SimBattery(config.sim, config.places[config.charging?.place ?? ""]);
    this.peripherals = simPeripherals(config, clock);
  }

  get people(): Point[] {
    return this.simulator.walkers.map(({ body }) => [body.x, body.y]);
  }

  start(senses: SimSenses & Pick<Senses, "map" | "battery">): void {
    this.senses = senses;
    if (this.world) senses.map(this.world);
    this.sensedAt = this.clock.monotonic();
    this.sense();
    this.timer = setInterval(() => this.sense(), this.simulator.tickSeconds * 1000);
  }

  stop(): void {
    clearInterval(this.timer);
  }

  publish(velocity: Velocity): void {
    this.simulator.command = velocity;
  }

  dropObstacle(centre: Point, radius: number): void {
    this.simulator.dropObstacle(centre, radius);
    this.sense();
  }

  scene(): SimScene {
    const { pose, world } = this.simulator;
    return { at: this.sensedAt, pose, discs: world.discs };
  }

  private sense(): void {
    const { simulator, battery, senses } = this;
    const at = this.clock.monotonic();
    const seconds = Math.min(LONGEST_STEP, (at - this.sensedAt) / 1000);
    simulator.step(seconds);
    battery.follow(simulator.pose, seconds);
    this.sensedAt = at;
    if (!senses) return;
    senses.battery(battery.reading);
    simulator.sense(senses, at);
  }
}
