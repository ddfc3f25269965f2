import type { Config } from "../config/schema.js";
import type { Driver } from "../drivers/driver.js";
import { Simulator } from "../drivers/sim/simulator.js";
import { PathPlanner } from "../navigation/path-planner.js";
import type { Problem } from "../protocol/problem.js";
import type { Bounds, RobotStep, StepTerms } from "../protocol/robot.js";
import type { GridMap } from "../protocol/sensors.js";
import { LEASE_MS } from "../safety/timing.js";
import type { FromMotion } from "./messages.js";
import { Motion } from "./motion.js";

/**
 * The motion process's own code on the simulator and a virtual clock, with a hub that approves of
 * everything. It knows only what its lidars show it, unless it is given a map.
 */
export class VirtualRobot {
  readonly simulator: Simulator;
  readonly driver: Driver;
  readonly motion: Motion;
  readonly paths = new PathPlanner();
  /** In milliseconds. */
  now = 0;
  /** How the last step ended; undefined while it runs. */
  ending: "succeeded" | Problem | undefined;
  private commandedAt = 0;
  protected step = { id: 0, lease: 0 };

  constructor(config: Config, world: GridMap | undefined) {
    const simulator = new Simulator(config, world);
    this.simulator = simulator;
    this.driver = {
      start() {},
      stop() {},
      publish: (velocity) => {
        simulator.command = velocity;
        this.commandedAt = this.now;
      },
    };
    this.motion = new Motion({
      // The simulated base is all that there is to move.
      config: { ...config, robot: { ...config.robot, watchOnly: false } },
      clock: { monotonic: () => this.now, wall: () => this.now },
      driver: this.driver,
      paths: this.paths,
      tell: (message) => this.hear(message),
    });
    this.motion.hear({ type: "zones", zones: config.zones });
    this.motion.hear({ type: "stopped", stopped: false });
    simulator.sense(this.motion.senses, this.now);
  }

  get tickMs(): number {
    return this.simulator.tickSeconds * 1000;
  }

  begin(step: RobotStep, bounds: Bounds & StepTerms): void {
    this.ending = undefined;
    this.step = { id: this.step.id + 1, lease: 0 };
    const deadline = this.now + LEASE_MS;
    this.motion.hear({ type: "run", id: this.step.id, step, bounds, deadline });
    this.motion.tick();
  }

  /** Lets the time between two commands pass. */
  tick(): void {
    const { simulator, motion } = this;
    simulator.step(simulator.tickSeconds);
    this.now += this.tickMs;
    this.renew();
    simulator.sense(motion.senses, this.now);
    // A scan brings a command of its own, so a tick would only work it out again.
    if (this.commandedAt < this.now) motion.tick();
  }

  protected renew(): void {
    this.motion.hear({ type: "renew", ...this.step, deadline: this.now + LEASE_MS });
  }

  protected hear(message: FromMotion): void {
    if (!("id" in message) || message.id !== this.step.id) return;
    if (message.type === "leaseWanted") this.step.lease = message.lease;
    if (message.type === "done") this.ending = message.problem ?? "succeeded";
  }
}
