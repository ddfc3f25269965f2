import type { RosConfig } from "../../config/sections/robot.js";
import { STILL, type Velocity } from "../../geometry/velocity.js";
import { HIDDEN_GRAPH_FIX, hiddenGraphCause } from "./discovery.js";
import type { Publisher } from "./rcl.js";
import { type RosNode, stampOf } from "./ros-node.js";
import { stampedTwistOf, TWIST, twistMessageOf, twistTypesOf } from "./twist-topic.js";

/** The publisher of the base's velocity, in the type that the base listens for. */
export class VelocityOut {
  type: string | undefined;
  frame = "base_link";
  private publisher: Publisher | undefined;
  private ambiguous = false;
  private readonly hiddenGraph = hiddenGraphCause();

  constructor(
    private readonly ros: RosNode,
    private readonly config: Pick<RosConfig, "cmdVel" | "cmdVelType">,
  ) {
    if (config.cmdVelType !== "auto") this.open(`geometry_msgs/msg/${config.cmdVelType}`);
  }

  get isMatched(): boolean {
    return (this.publisher?.subscriptionCount ?? 0) > 0;
  }

  /** Why a velocity might not reach the base. */
  get trouble(): string | undefined {
    if (this.isMatched && !this.ambiguous) return undefined;
    const topic = this.ros.node.resolveTopicName(this.config.cmdVel);
    if (!this.type && this.hiddenGraph) return `${this.hiddenGraph}: ${HIDDEN_GRAPH_FIX}`;
    return this.ambiguous
      ? `${topic} has both Twist and TwistStamped subscribers: set ros.cmdVelType`
      : `nothing subscribes to ${topic}${this.type ? ` as ${this.type}` : ""}`;
  }

  /** Call it a few times a second, even when matched: the first to be found may not be the base. */
  discover(): void {
    if (this.config.cmdVelType !== "auto") return;
    const types = twistTypesOf(this.ros.node.getSubscriptionsInfoByTopic(this.config.cmdVel));
    this.ambiguous = types.length > 1;
    if (types.length === 1 && types[0] !== this.type) this.open(types[0] as string);
  }

  publish(velocity: Velocity): void {
    // ROS would pass a NaN on, and what a base makes of that is anyone's guess.
    const safe = Number.isFinite(velocity.x + velocity.y + velocity.yaw) ? velocity : STILL;
    this.publisher?.publish(
      this.type === TWIST
        ? twistMessageOf(safe)
        : stampedTwistOf(safe, stampOf(this.ros.now()), this.frame),
    );
  }

  /** A subscriber is matched, and every reliable one has acknowledged all that was sent. */
  get isAcknowledged(): boolean {
    return this.isMatched && this.publisher?.waitForAllAcked(1n) === true;
  }

  private open(type: string): void {
    if (this.publisher) this.ros.node.destroyPublisher(this.publisher);
    this.publisher = this.ros.publisher(type, this.config.cmdVel, "command");
    this.type = type;
  }
}
