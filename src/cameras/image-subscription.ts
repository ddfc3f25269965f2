import type { Subscription } from "../drivers/ros2/rcl.js";
import type { RosNode } from "../drivers/ros2/ros-node.js";
import type { WireType } from "../drivers/ros2/wire-types.js";

const RELIABLE = 1;
const KEPT_MS = 1000;

/**
 * An image spans many datagrams, and is lost if any one of them is. So it uses reliable QoS where
 * every publisher offers that. It first subscribes without knowing them, because a client of a
 * discovery server learns of a topic's publishers only after subscribing.
 */
export class ImageSubscription<Message> {
  private subscription: Subscription | undefined;
  private isReliable = false;

  constructor(
    private readonly ros: RosNode,
    private readonly type: WireType<Message>,
    private readonly topic: string,
    private readonly heard: (message: Message) => void,
  ) {
    this.followPublishers();
  }

  get hasPublisher(): boolean {
    return (this.subscription?.publisherCount ?? 0) > 0;
  }

  /** Subscribes anew if the publishers have come to need another QoS. */
  followPublishers(): void {
    const { ros, type, topic, heard } = this;
    const publishers = ros.node.getPublishersInfoByTopic(ros.node.resolveTopicName(topic));
    const isReliable =
      publishers.length > 0 && publishers.every((p) => p.qos_profile.reliability === RELIABLE);
    if (this.subscription && isReliable === this.isReliable) return;
    this.close();
    this.isReliable = isReliable;
    this.subscription = ros.subscribe(type, topic, isReliable ? "command" : "latest", heard);
  }

  close(): void {
    const { subscription } = this;
    if (!subscription) return;
    this.subscription = undefined;
    this.ros.node.destroySubscription(subscription);
    // rclnodejs may have a message queued for it, and crashes if it is collected before that is dropped.
    setTimeout(() => subscription, KEPT_MS).unref();
  }
}
