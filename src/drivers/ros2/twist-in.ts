import type { Velocity } from "../../geometry/velocity.js";
import type { Subscription } from "./rcl.js";
import type { RosNode } from "./ros-node.js";
import { type AnyTwistMessage, twistOf, twistTypesOf } from "./twist-topic.js";

/** A subscription to velocities, in the type that their publisher uses. */
export class TwistIn {
  private type: string | undefined;
  private subscription: Subscription | undefined;

  constructor(
    private readonly ros: RosNode,
    private readonly topic: string,
    private readonly heard: (velocity: Velocity) => void,
  ) {}

  get isMatched(): boolean {
    return (this.subscription?.publisherCount ?? 0) > 0;
  }

  /** Looks for a publisher, unless it has one. Call it a few times a second. */
  discover(): void {
    if (this.isMatched) return;
    const [type] = twistTypesOf(this.ros.node.getPublishersInfoByTopic(this.topic));
    if (!type || type === this.type) return;
    if (this.subscription) this.ros.node.destroySubscription(this.subscription);
    this.type = type;
    this.subscription = this.ros.subscribe<AnyTwistMessage>(type, this.topic, "latest", (message) =>
      this.heard(twistOf(message)),
    );
  }
}
