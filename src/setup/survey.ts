import { setTimeout as pause } from "node:timers/promises";
import type { Endpoint } from "../drivers/ros2/rcl.js";
import { type Header, millisecondsOf, NODE_NAME, RosNode } from "../drivers/ros2/ros-node.js";
import { frameOf, levelMountOf, Transforms } from "../drivers/ros2/transforms.js";
import { RobotDescription } from "../drivers/urdf/description.js";
import { systemClock } from "../protocol/clock.js";
import { problemOf, Refusal } from "../protocol/problem.js";
import type { Mount } from "../protocol/sensors.js";

export const SCAN = "sensor_msgs/msg/LaserScan";
export const ODOMETRY = "nav_msgs/msg/Odometry";
export const BATTERY = "sensor_msgs/msg/BatteryState";
export const MAP = "nav_msgs/msg/OccupancyGrid";
export const NAVIGATE = "nav2_msgs/action/NavigateToPose";
export const VELOCITIES = ["geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"];

/** Long enough for DDS to find its peers, and for a slow lidar to send several scans. */
const LISTEN_MS = 3000;

export interface Odometry {
  header: Header;
  child_frame_id: string;
}

/** What arrived on a topic. */
export interface Sample<Message = unknown> {
  /** With the namespace and remaps applied. */
  topic: string;
  type: string;
  messages: Message[];
  /** Seconds from each message to the next. */
  gaps: number[];
  /** Seconds from each stamp to its arrival. */
  ages: number[];
}

export const medianOf = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** A look at the running ROS graph, by a node that publishes nothing. */
export class Survey {
  readonly transforms = new Transforms();
  readonly description: RobotDescription;
  /** A node may advertise /clock and never tick it. */
  hearsClock = false;

  private constructor(
    readonly ros: RosNode,
    readonly useSimTime: boolean,
    urdfFile: string | undefined,
  ) {
    this.transforms.listen(ros, systemClock.monotonic);
    this.description = new RobotDescription(ros, urdfFile);
    ros.subscribe("rosgraph_msgs/msg/Clock", "/clock", "latest", () => {
      this.hearsClock = true;
    });
    ros.spin();
  }

  static async open(options: { rosArguments: string[]; useSimTime: boolean; urdfFile?: string }) {
    const name = `${NODE_NAME}_survey`;
    const ros = await RosNode.open({ ...options, clock: systemClock, name, auxiliary: true });
    try {
      return new Survey(ros, options.useSimTime, options.urdfFile);
    } catch (error) {
      ros.close();
      throw error;
    }
  }

  /** The sample fills while the survey listens. */
  sample<Message>(type: string, name: string): Sample<Message> {
    const topic = this.ros.node.resolveTopicName(name);
    const sample: Sample<Message> = { topic, type, messages: [], gaps: [], ages: [] };
    let last: number | undefined;
    this.ros.subscribe<Message & { header?: Header }>(type, name, "stream", (message) => {
      const now = systemClock.monotonic();
      if (last !== undefined) sample.gaps.push((now - last) / 1000);
      last = now;
      sample.messages.push(message);
      if (!message.header) return;
      sample.ages.push((this.ros.now() - millisecondsOf(message.header.stamp)) / 1000);
    });
    return sample;
  }

  listen(): Promise<void> {
    return pause(LISTEN_MS);
  }

  publishers(name: string): Endpoint[] {
    return this.ros.node.getPublishersInfoByTopic(this.ros.node.resolveTopicName(name));
  }

  /** Those that are not Interlock's own. */
  subscribers(name: string): Endpoint[] {
    const { node } = this.ros;
    return node.getSubscriptionsInfoByTopic(node.resolveTopicName(name)).filter(isForeign);
  }

  /** The topics on which one of these types is published, or with `subscribers`, is awaited. */
  topicsOf(types: string[], side: "publishers" | "subscribers" = "publishers"): string[] {
    return this.ros.node
      .getTopicNamesAndTypes()
      .filter((topic) => topic.types.some((type) => types.includes(type)))
      .map(({ name }) => name)
      .filter((name) => this[side](name).some(({ topic_type }) => types.includes(topic_type)))
      .sort((a, b) => a.length - b.length || a.localeCompare(b));
  }

  /** The actions of this type that have a server, which is what publishes their feedback. */
  actionsOf(type: string): string[] {
    const topics = this.topicsOf([`${type}_FeedbackMessage`]);
    return topics.map((topic) => topic.replace(/\/_action\/feedback$/, ""));
  }

  /** Node by node, because the graph's list of services counts clients too. */
  serves(service: string, type: string): boolean {
    const { node } = this.ros;
    return node
      .getNodeNamesAndNamespaces()
      .flatMap(({ name, namespace }) => node.getServiceNamesAndTypesByNode(name, namespace))
      .some(({ name, types }) => name === service && types.includes(type));
  }

  /** As the gateway finds it: from TF, else from the URDF. */
  mount(frame: string, baseFrame: string): Mount {
    const located = this.transforms.lookup(baseFrame, frame);
    const mount = located && levelMountOf(located);
    if (mount) return mount;
    if (located)
      throw new Refusal("sensor_fault", `"${frame}" is tilted, and a lidar must be level`);
    const { value, cause } = attempt(() =>
      this.description.mountOf(frameOf(frame), frameOf(baseFrame)),
    );
    if (value) return value;
    throw new Refusal("not_found", `TF does not join "${frame}" to "${baseFrame}", and ${cause}`);
  }
}

export const isOurs = (node: string) => node.startsWith(NODE_NAME);
export const isForeign = ({ node_name }: Endpoint) => !isOurs(node_name);

export const nodeNames = (endpoints: Endpoint[]) =>
  [...new Set(endpoints.map((e) => `${e.node_namespace.replace(/\/$/, "")}/${e.node_name}`))].join(
    ", ",
  );

export function mountInWords({ x, y, yaw, upsideDown }: Mount): string {
  const place = `x ${x.toFixed(3)} m, y ${y.toFixed(3)} m, turned ${((yaw * 180) / Math.PI).toFixed(0)}°`;
  return upsideDown ? `${place}, upside down` : place;
}

/** The value, or the reason that there is none. */
export function attempt<T>(
  get: () => T,
): { value: T; cause?: never } | { value?: never; cause: string } {
  try {
    return { value: get() };
  } catch (error) {
    return { cause: problemOf(error).reason };
  }
}
