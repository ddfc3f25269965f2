// The part of rclnodejs that is used here. It is optional, so its own types may not be installed.
import { Refusal } from "../../protocol/problem.js";
import { askForWholeGraph } from "./discovery.js";

export interface Publisher {
  readonly subscriptionCount: number;
  /** A Buffer is sent as a message that is serialised already. */
  publish(message: object): void;
  /** Blocks for at most this many nanoseconds. */
  waitForAllAcked(timeout: bigint): boolean;
}

export interface Subscription {
  readonly publisherCount: number;
}

export interface Client {
  isServiceServerAvailable(): boolean;
  sendRequestAsync(request: object, options: { signal: AbortSignal }): Promise<unknown>;
  sendRequest(request: object, answered: (response: never) => void): void;
}

export interface GoalHandle {
  readonly accepted: boolean;
  readonly status: number;
  getResult(): Promise<unknown>;
  cancelGoal(): Promise<unknown>;
}

export interface ActionClient {
  isActionServerAvailable(): boolean;
  sendGoal(goal: object): Promise<GoalHandle>;
}

export interface Endpoint {
  node_name: string;
  node_namespace: string;
  topic_type: string;
  qos_profile: { reliability: number; durability: number };
}

export interface Node {
  name(): string;
  namespace(): string;
  spin(timeoutMs: number): void;
  resolveTopicName(name: string): string;
  createPublisher(type: string, topic: string, options: object): Publisher;
  createSubscription(
    type: string,
    topic: string,
    options: object,
    heard: (message: never) => void,
  ): Subscription;
  createClient(type: string, service: string): Client;
  createService(type: string, service: string, serve: (request: never) => Promise<object>): void;
  destroyPublisher(publisher: Publisher): void;
  destroySubscription(subscription: Subscription): void;
  getPublishersInfoByTopic(topic: string): Endpoint[];
  getSubscriptionsInfoByTopic(topic: string): Endpoint[];
  getNodeNamesAndNamespaces(): { name: string; namespace: string }[];
  getServiceNamesAndTypesByNode(
    name: string,
    namespace: string,
  ): { name: string; types: string[] }[];
  getTopicNamesAndTypes(): { name: string; types: string[] }[];
  getServiceNamesAndTypes(): { name: string; types: string[] }[];
  addOnSetParametersCallback(judge: () => { successful: boolean; reason: string }): void;
  _timeSource?: { detachNode(): void };
}

export interface Rcl {
  init(context: undefined, argv: string[]): Promise<void>;
  shutdown(): void;
  removeSignalHandlers(): void;
  require(type: string): unknown;
  deserializeMessage(bytes: Buffer, type: unknown): { refObject: unknown };
  createMessageObject(type: string): Record<string, unknown>;
  Node: new (
    name: string,
    namespace: string,
    context: undefined,
    options: object,
    args: string[],
    useGlobalArguments: boolean,
  ) => Node;
  ActionClient: new (node: Node, type: string, action: string) => ActionClient;
  ActionServer: new <Goal>(
    node: Node,
    type: string,
    action: string,
    execute: (handle: {
      request: { toPlainObject(): Goal };
      succeed(): void;
      canceled(): void;
    }) => Promise<object>,
    judgeGoal: (goal: Goal) => number,
    accepted: undefined,
    judgeCancel: () => number,
  ) => object;
  QoS: new (history: number, depth: number, reliability: number, durability: number) => object;
  Parameter: new (name: string, type: number, value: unknown) => object;
  ParameterType: { PARAMETER_BOOL: number };
}

const LIBRARY = "rclnodejs";

export async function loadRcl(): Promise<Rcl> {
  // Checked first, because an import that cannot load its addon starts to compile it.
  if (!process.env.ROS_DISTRO || !process.env.AMENT_PREFIX_PATH) {
    throw new Refusal("unavailable", "ROS 2 is not sourced: source its setup.bash, then try again");
  }
  askForWholeGraph();
  try {
    const rcl: Rcl = (await import(LIBRARY)).default;
    // Its own handler would shut ROS down before a last zero is sent.
    rcl.removeSignalHandlers();
    return rcl;
  } catch (error) {
    const [cause] = (error as Error).message.split("\n");
    throw new Refusal(
      "unavailable",
      `rclnodejs does not load (${cause}): source ROS 2, then install Interlock again`,
    );
  }
}
