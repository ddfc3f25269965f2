import type { Clock } from "../../protocol/clock.js";
import { Refusal } from "../../protocol/problem.js";
import { CdrReader } from "./cdr.js";
import type { Stamp } from "./messages.js";
import { loadRcl, type Node, type Publisher, type Rcl, type Subscription } from "./rcl.js";
import { CLOCK, type WireType } from "./wire-types.js";

export const NODE_NAME = "interlock";
export const SIM_NODE_NAME = "interlock_sim";

const KEEP_LAST = 1;
const [RELIABLE, BEST_EFFORT] = [1, 2];
const [TRANSIENT_LOCAL, VOLATILE] = [1, 2];

/** A best-effort subscriber hears both kinds of publisher, and a reliable publisher reaches both. */
const QOS = {
  /** Only the newest, so that a stall leaves no backlog. */
  latest: [1, BEST_EFFORT, VOLATILE],
  stream: [100, BEST_EFFORT, VOLATILE],
  reliable: [10, RELIABLE, VOLATILE],
  /** Only the newest, so that no old velocity is sent again ahead of a zero. */
  command: [1, RELIABLE, VOLATILE],
  latched: [100, RELIABLE, TRANSIENT_LOCAL],
} as const;

export type Qos = keyof typeof QOS;

/** The longest wait for a message. It adds no latency, but a new subscription waits this long. */
const SPIN_MS = 25;

export const millisecondsOf = ({ sec, nanosec }: Stamp) => sec * 1000 + nanosec / 1e6;

export function stampOf(milliseconds: number): Stamp {
  const sec = Math.floor(milliseconds / 1000);
  return { sec, nanosec: Math.floor((milliseconds - sec * 1000) * 1e6) };
}

export interface RosNodeOptions {
  clock: Clock;
  /** From `--ros-args` on. */
  rosArguments: string[];
  useSimTime: boolean;
  name?: string;
  /** For a node beside the gateway's own: it keeps its name, and offers no services. */
  auxiliary?: boolean;
  /** With this, no remap applies. A second pass over a resolved name could send it elsewhere. */
  namespace?: string;
}

/** One ROS node. A process has at most one. */
export class RosNode {
  /** Undefined until it follows /clock. */
  private simTime: number | undefined;

  private constructor(
    readonly rcl: Rcl,
    readonly node: Node,
    private readonly options: RosNodeOptions,
  ) {}

  /** It hears nothing until `spin`. */
  static async open(options: RosNodeOptions): Promise<RosNode> {
    const { name = NODE_NAME, auxiliary = false, namespace, useSimTime } = options;
    const rcl = await loadRcl();
    await rcl.init(undefined, [name, ...withoutParameters(options.rosArguments)]);
    const node = new rcl.Node(
      name,
      namespace ?? "",
      undefined,
      {
        startParameterServices: !auxiliary,
        startTypeDescriptionService: false,
        enableRosout: false,
        automaticallyDeclareParametersFromOverrides: true,
        parameterOverrides: [
          new rcl.Parameter("use_sim_time", rcl.ParameterType.PARAMETER_BOOL, useSimTime),
        ],
      },
      auxiliary ? ["--ros-args", "-r", `__node:=${name}`] : [],
      namespace === undefined,
    );
    // Its own /clock subscription is reliable, and so deaf to a best-effort simulator.
    node._timeSource?.detachNode();
    node.addOnSetParametersCallback(() => ({
      successful: false,
      reason: "parameters are read once, at the start",
    }));
    return new RosNode(rcl, node, options);
  }

  spin(): void {
    if (this.options.useSimTime) this.followSimTime();
    this.node.spin(SPIN_MS);
  }

  /** From now on, ROS time is what /clock says. */
  followSimTime(): void {
    this.simTime = 0;
    this.subscribe(CLOCK, "/clock", "latest", (stamp) => {
      this.simTime = millisecondsOf(stamp);
    });
  }

  /** ROS time in milliseconds, for stamps and never for a timeout. 0 until a simulator gives it. */
  now(): number {
    return this.simTime ?? (this.options.useSimTime ? 0 : this.options.clock.wall());
  }

  publisher(type: string, topic: string, qos: Qos): Publisher {
    return this.node.createPublisher(this.requireType(type), topic, { qos: this.qos(qos) });
  }

  /** A message on which `heard` throws is dropped: in rclnodejs, the throw would abort the process. */
  subscribe<T>(
    type: string | WireType<T>,
    topic: string,
    qos: Qos,
    heard: (message: T) => void,
  ): Subscription {
    let logged = false;
    const isRaw = typeof type !== "string";
    const guarded = (message: T & Buffer) => {
      try {
        heard(isRaw ? type.read(new CdrReader(message)) : message);
      } catch (error) {
        if (!logged) console.error(`interlock: a message on ${topic} was dropped:`, error);
        logged = true;
      }
    };
    const name = this.requireType(isRaw ? type.name : type);
    return this.node.createSubscription(name, topic, { qos: this.qos(qos), isRaw }, guarded);
  }

  /** Returns `type`. rclnodejs knows only the types that were there when it was installed. */
  requireType(type: string): string {
    try {
      if (this.rcl.require(type)) return type;
    } catch {}
    throw new Refusal(
      "unavailable",
      `the ROS type ${type} is missing: install its package, then run "npx generate-ros-messages" in Interlock's folder`,
    );
  }

  close(): void {
    this.rcl.shutdown();
  }

  qos(name: Qos): object {
    const [depth, reliability, durability] = QOS[name];
    return new this.rcl.QoS(KEEP_LAST, depth, reliability, durability);
  }
}

/** They are already in the config, and rclnodejs throws on some, such as a list of integers. */
function withoutParameters(all: string[]): string[] {
  const isFlag = (argument = "") => ["-p", "--param", "--params-file"].includes(argument);
  return all.filter((argument, index) => !isFlag(argument) && !isFlag(all[index - 1]));
}
