import { scanTopicOf } from "../../config/lookups.js";
import type { Config } from "../../config/schema.js";
import type { HazardConfig } from "../../config/sections/robot.js";
import type { Clock } from "../../protocol/clock.js";
import { Refusal } from "../../protocol/problem.js";
import type { Senses } from "../driver.js";
import type { RobotDescription } from "../urdf/description.js";
import { RANGE } from "./depth-messages.js";
import type { Transform } from "./messages.js";
import type { Subscription } from "./rcl.js";
import {
  batteryGauge,
  framesOf,
  gridOf,
  isActive,
  type OccupancyGrid,
  planarPoseOf,
} from "./readings.js";
import type { RosNode } from "./ros-node.js";
import { SensorMounts } from "./sensor-mounts.js";
import { AWAITS_ODOMETRY, StampedTopics } from "./stamped-topics.js";
import { Sweeps } from "./sweeps.js";
import { frameOf, poseOf, Transforms } from "./transforms.js";
import { twistOf } from "./twist-topic.js";
import { BATTERY_PERCENTAGE, LASER_SCAN, ODOMETRY } from "./wire-types.js";

export interface RosSensorsOptions {
  ros: RosNode;
  config: Config;
  clock: Clock;
  /** For a frame that TF does not have. */
  description: RobotDescription;
}

type Listener = Omit<Senses, "depth" | "stopRequested" | "releaseRequested">;

const isPublished = ({ publisherCount }: Subscription) => publisherCount > 0;

/** Subscribes to what the robot senses. What cannot be trusted is dropped, and so goes stale. */
export class RosSensors {
  /** As the odometry names them. */
  frames: { odometry: string; base: string } | undefined;
  readonly topics: StampedTopics;
  readonly mounts: SensorMounts;
  private readonly transforms = new Transforms();
  /** Each hazard's subscriptions, by what to say if nothing publishes to any of them. */
  private readonly hazards = new Map<string, Subscription[]>();

  constructor(private readonly options: RosSensorsOptions) {
    this.topics = new StampedTopics(options.ros, options.clock);
    this.mounts = new SensorMounts(this.transforms, options.description, options.clock);
    const { ros, base } = options.config;
    const lidars = Object.keys(base.lidars);
    const stray = Object.keys(ros.scans).find((name) => !lidars.includes(name));
    if (stray) throw new Refusal("invalid_args", `ros.scans.${stray} is not one of base.lidars`);
    if (new Set(lidars.map((name) => scanTopicOf(ros, name))).size < lidars.length)
      throw new Refusal("invalid_args", "ros.scans: each lidar needs a topic of its own");
  }

  /** A misspelt topic or a dead driver would otherwise look like a hazard that is clear. */
  get unheardHazard(): string | undefined {
    return [...this.hazards].find(([, subscriptions]) => !subscriptions.some(isPublished))?.[0];
  }

  /** Where a frame is on the base, if only static transforms lie between them. */
  fixedOnBase(frame: string): Transform | undefined {
    const located = this.frames && this.transforms.lookup(this.frames.base, frame);
    return located?.at === Number.POSITIVE_INFINITY ? located : undefined;
  }

  /** Whether TF joins a frame to the base through a link that is not static, as it does the map. */
  movesOnBase(frame: string): boolean {
    const located = this.frames && this.transforms.lookup(this.frames.base, frame);
    return Number.isFinite(located?.at);
  }

  start(senses: Listener): void {
    const { ros, config, clock } = this.options;
    // rclnodejs serves subscriptions in this order, and a scan is the most urgent.
    for (const lidar of Object.keys(config.base.lidars)) this.listenToLidar(lidar, senses);
    this.listenToOdometry(senses);
    for (const entry of Object.entries(config.ros.ranges)) this.listenToRange(...entry, senses);
    this.transforms.listen(ros, clock.monotonic);
    for (const [name, hazard] of Object.entries(config.ros.hazards))
      this.listenToHazard(name, hazard, senses);

    const gauge = batteryGauge(config.ros.batteryFull);
    ros.subscribe(BATTERY_PERCENTAGE, config.ros.battery, "latest", (percentage) =>
      senses.battery(gauge(percentage)),
    );
    if (config.base.frame !== "map") return;
    ros.subscribe<OccupancyGrid>("nav_msgs/msg/OccupancyGrid", config.ros.map, "latched", (grid) =>
      senses.map(gridOf(grid)),
    );
  }

  private listenToLidar(lidar: string, senses: Listener): void {
    const { config, clock } = this.options;
    const sweeps = new Sweeps();
    this.topics.listen(LASER_SCAN, scanTopicOf(config.ros, lidar), (scan, stampedAt) => {
      if (!this.frames) return AWAITS_ODOMETRY;
      const mount = this.mounts.level(frameOf(scan.header.frame_id), this.frames.base);
      if (typeof mount === "string") return { about: "mount", cause: mount };
      senses.scan({
        lidar,
        at: sweeps.startOf(scan, stampedAt, clock.monotonic()),
        mount,
        angleMin: scan.angle_min,
        angleIncrement: scan.angle_increment,
        rangeMin: scan.range_min,
        rangeMax: scan.range_max,
        ranges: scan.ranges,
      });
      return undefined;
    });
  }

  private listenToRange(sensor: string, topic: string, senses: Listener): void {
    this.topics.listen(RANGE, topic, ({ header, ...measured }, at) => {
      if (!this.frames) return AWAITS_ODOMETRY;
      const mount = this.mounts.spatial(frameOf(header.frame_id), this.frames.base);
      if (typeof mount === "string") return { about: "mount", cause: mount };
      senses.range({ sensor, at, mount, ...measured });
      return undefined;
    });
  }

  private listenToOdometry(senses: Listener): void {
    const { config } = this.options;
    this.topics.listen(ODOMETRY, config.ros.odometry, (message, at) => {
      const pose = planarPoseOf(message.pose.pose);
      const twist = twistOf(message.twist.twist);
      if (!pose) return { about: "pose", cause: "its values are invalid" };
      this.frames = framesOf(message);
      const { odometry } = this.frames;
      const inMap =
        config.base.frame === "map" && this.transforms.lookup(config.ros.mapFrame, odometry);
      if (inMap) senses.localization({ at: Math.min(inMap.at, at), odomInMap: poseOf(inMap) });
      senses.odometry({ at, pose, twist });
      return undefined;
    });
  }

  private listenToHazard(name: string, hazard: HazardConfig, senses: Listener): void {
    const { ros } = this.options;
    const { kind, side, type, topic, fallbackTopic, timeout } = hazard;
    const set = (active: boolean) => senses.hazard({ name, kind, side }, active);
    const silence =
      timeout === undefined ? undefined : setTimeout(set, timeout * 1000, true).unref();
    if (silence) set(true);
    const heard = (message: unknown) => {
      silence?.refresh();
      set(isActive(message, hazard));
    };
    const unheard = `nothing publishes the hazard "${name}" on ${ros.node.resolveTopicName(topic)} as ${type}`;
    // No one QoS hears both a best-effort publisher and what a latched one said before we came.
    const listen = (on: string, take: typeof heard) =>
      [ros.subscribe(type, on, "stream", take), ros.subscribe(type, on, "latched", take)] as const;
    const [usual] = listen(topic, heard);
    const [fallback] = fallbackTopic
      ? listen(fallbackTopic, (message) => isPublished(usual) || heard(message))
      : [];
    this.hazards.set(unheard, fallback ? [usual, fallback] : [usual]);
  }
}
