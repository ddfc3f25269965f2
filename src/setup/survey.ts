import { setTimeout as pause } from "node:timers/promises";
import type { Endpoint } from "../drivers/ros2/rcl.js";
import { NODE_NAME, RosNode, SIM_NODE_NAME } from "../drivers/ros2/ros-node.js";
import type { WireType } from "../drivers/ros2/wire-types.js";
import { RobotDescription } from "../drivers/urdf/description.js";
import { systemClock } from "../protocol/clock.js";
import { problemOf } from "../protocol/problem.js";
import type { Mount } from "../protocol/sensors.js";

export const SCAN = "sensor_msgs/msg/LaserScan";
export const ODOMETRY = "nav_msgs/msg/Odometry";
export const BATTERY = "sensor_msgs/msg/BatteryState";
export const MAP = "nav_msgs/msg/OccupancyGrid";
export const NAVIGATE = "nav2_msgs/action/NavigateToPose";
export const VELOCITIES = ["geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"];

/** Long enough for DDS to find its peers, and for a slow lidar to send several scans. */
const LISTEN_MS = 3000;
/** A busy box can miss the first answers of its peers, and Fast DDS announces again only after 3 s. */
const DISCOVERY_MS = 4000;
const POLL_MS = 100;
const ANSWER_MS = 5000;

/** What arrived on a topic, before the gateway's code has judged it. */
export interface Sample<Message> {
  topic: string;
  messages: Message[];
  /** When each message arrived, on the monotonic clock. */
  arrivals: number[];
}

/** A look at the running ROS graph, by a node that publishes nothing. */
export class Survey {
  readonly description: RobotDescription;
  /** A node may advertise /clock and never tick it. */
  hearsClock = false;

  private constructor(
    readonly ros: RosNode,
    urdfFile: string | undefined,
  ) {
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
      return new Survey(ros, options.urdfFile);
    } catch (error) {
      ros.close();
      throw error;
    }
  }

  /** The sample fills while the survey listens. */
  sample<Message>(type: string | WireType<Message>, topic: string): Sample<Message> {
    const sample: Sample<Message> = { topic, messages: [], arrivals: [] };
    this.ros.subscribe(type, topic, "stream", (message) => {
      sample.messages.push(message);
      sample.arrivals.push(systemClock.monotonic());
    });
    return sample;
  }

  /** The names of the nodes that are not Interlock's own. */
  get otherNodes(): string[] {
    return this.ros.node
      .getNodeNamesAndNamespaces()
      .map(({ name }) => name)
      .filter((name) => !isOurs(name));
  }

  async listen(): Promise<void> {
    for (let waited = 0; waited < DISCOVERY_MS && this.otherNodes.length === 0; waited += POLL_MS) {
      await pause(POLL_MS);
    }
    await pause(LISTEN_MS);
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

  /** Calls a service that only reads, with an empty request. Undefined if no answer comes. */
  async ask<Answer>(type: string, service: string): Promise<Answer | undefined> {
    const signal = AbortSignal.timeout(ANSWER_MS);
    const client = this.ros.node.createClient(this.ros.requireType(type), service);
    while (!client.isServiceServerAvailable() && !signal.aborted) await pause(POLL_MS);
    return client.sendRequestAsync({}, { signal }).then(
      (answer) => answer as Answer,
      () => undefined,
    );
  }

  /**
   * Asks each node for its services, because the graph's own list includes those with only clients.
   */
  serves(service: string, type: string): boolean {
    const { node } = this.ros;
    return node
      .getNodeNamesAndNamespaces()
      .flatMap(({ name, namespace }) => node.getServiceNamesAndTypesByNode(name, namespace))
      .some(({ name, types }) => name === service && types.includes(type));
  }
}

/** The simulator's node stands in for a robot, so it does not count as the gateway's. */
export const isOurs = (node: string) => node.startsWith(NODE_NAME) && node !== SIM_NODE_NAME;
export const isForeign = ({ node_name }: Endpoint) => !isOurs(node_name);

/** A sensor's name in a proposed profile. */
export const nameAfter = (topic: string) => topic.slice(1).replaceAll("/", "_");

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
