import type { Config } from "../../config/schema.js";
import type { Velocity } from "../../geometry/velocity.js";
import type { Clock } from "../../protocol/clock.js";
import type { Problem } from "../../protocol/problem.js";
import type { Check, RobotState } from "../../protocol/robot.js";
import { IDLE_TICK_MS } from "../../safety/timing.js";
import { rosPeripherals } from "../devices/ros-peripherals.js";
import type { Driver, Peripherals, Senses } from "../driver.js";
import { RobotDescription } from "../urdf/description.js";
import { diagnosticArrayOf } from "./diagnostics.js";
import { Nav2 } from "./nav2.js";
import type { Publisher } from "./rcl.js";
import { RosNode, type RosNodeOptions, stampOf } from "./ros-node.js";
import { RosSensors, type RosSensorsOptions } from "./ros-sensors.js";
import { type BrakeSetup, stopTargetsOf } from "./stopper.js";
import { VelocityOut } from "./velocity-out.js";

const DIAGNOSE_MS = 1000;
const TRIGGER = "std_srvs/srv/Trigger";

/** A ROS 2 robot. */
export class RosDriver implements Driver {
  /** Undefined in watch-only mode, in which there is nothing to stop. */
  readonly brakeSetup: BrakeSetup | undefined;
  readonly navigator: Nav2 | undefined;
  readonly peripherals: Peripherals;
  /** A watch-only gateway has no publisher at all. */
  private readonly velocity: VelocityOut | undefined;
  private readonly sensors: RosSensors;
  private readonly diagnostics: Publisher;
  private diagnosedAt = Number.NEGATIVE_INFINITY;
  private discovery: NodeJS.Timeout | undefined;

  static async open(config: Config, rosArguments: string[], clock: Clock): Promise<RosDriver> {
    const ros = await RosNode.open({ clock, rosArguments, useSimTime: config.ros.useSimTime });
    const description = new RobotDescription(ros, config.urdfFile);
    // A file that cannot be read is named at the start.
    if (config.urdfFile) description.urdf();
    return new RosDriver({ ros, config, clock, description }, rosArguments);
  }

  private constructor(
    private readonly options: RosSensorsOptions,
    private readonly rosArguments: string[],
  ) {
    const { ros, config, clock, description } = options;
    const { nav2, mapFrame, useSimTime } = config.ros;
    this.sensors = new RosSensors(options);
    this.peripherals = rosPeripherals(ros, config, description, clock, this.sensors);
    const goalFrame = () =>
      config.base.frame === "map" ? mapFrame : (this.sensors.frames?.odometry ?? "odom");
    this.navigator = nav2 && new Nav2(ros, nav2, config.ros.cmdVel, goalFrame);
    const type = "diagnostic_msgs/msg/DiagnosticArray";
    this.diagnostics = ros.publisher(type, "/diagnostics", "reliable");
    if (config.robot.watchOnly) return;
    this.velocity = new VelocityOut(ros, config.ros);
    this.brakeSetup = {
      name: `${ros.node.name()}_brake`,
      auxiliary: true,
      namespace: ros.node.namespace(),
      rosArguments,
      useSimTime,
      targets: stopTargetsOf(ros, config),
    };
  }

  /** The depth process's node. It takes the same remaps, so it finds the same topics and TF. */
  get depthNode(): Omit<RosNodeOptions, "clock"> {
    const { ros, config } = this.options;
    const { useSimTime } = config.ros;
    const name = `${ros.node.name()}_depth`;
    return { name, auxiliary: true, rosArguments: this.rosArguments, useSimTime };
  }

  get reachesBase(): boolean {
    return this.velocity?.isMatched ?? false;
  }

  /** The message type in which velocities go out. The brake must be matched in the same one. */
  get velocityType(): string | undefined {
    return this.velocity?.type;
  }

  get fault(): Problem | undefined {
    const reason = this.velocity?.trouble ?? this.sensors.unheardHazard;
    return reason === undefined ? undefined : { code: "sensor_fault", reason };
  }

  get hints(): string[] {
    return this.sensors.topics.hints;
  }

  start(senses: Senses): void {
    const { ros } = this.options;
    this.sensors.start(senses);
    this.offerServices(senses);
    this.discovery = setInterval(() => {
      this.velocity?.discover();
      this.navigator?.velocities.discover();
      if (this.velocity && this.sensors.frames) this.velocity.frame = this.sensors.frames.base;
    }, IDLE_TICK_MS);
    ros.spin();
  }

  stop(): void {
    clearInterval(this.discovery);
    this.options.ros.close();
  }

  publish(velocity: Velocity): void {
    this.velocity?.publish(velocity);
  }

  diagnose(state: RobotState, stopped: boolean, health: Check[]): void {
    const { ros, config, clock } = this.options;
    const now = clock.monotonic();
    if (now < this.diagnosedAt + DIAGNOSE_MS - IDLE_TICK_MS / 2) return;
    this.diagnosedAt = now;
    if (this.diagnostics.subscriptionCount === 0) return;
    const diagnosis = { node: ros.node.name(), robot: config.robot.id, state, stopped, health };
    this.diagnostics.publish(diagnosticArrayOf(diagnosis, stampOf(ros.now())));
  }

  private offerServices(senses: Senses): void {
    const { ros, config } = this.options;
    ros.node.createService(ros.requireType(TRIGGER), "~/stop", async () => {
      const success = await senses.stopRequested();
      const unlatched = "stopped, but the hub is silent, so a restart may lift the stop";
      return { success, message: success ? "stopped" : unlatched };
    });
    if (!config.ros.allowRelease) return;
    ros.node.createService(TRIGGER, "~/release", async () => {
      const success = await senses.releaseRequested();
      return { success, message: success ? "released" : "the gateway did not release the stop" };
    });
  }
}
