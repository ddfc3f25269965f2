import type { Clock } from "../../protocol/clock.js";
import type { CdrReader } from "./cdr.js";
import type { Header } from "./messages.js";
import type { RosNode } from "./ros-node.js";
import { Stamps } from "./stamps.js";
import type { WireType } from "./wire-types.js";

/** Why a topic's messages are dropped or doubted, and which part of them that is about. */
export interface TopicTrouble {
  about: "arrival" | "stamps" | "odometry" | "mount" | "pose" | "lens" | "content";
  cause: string;
}

export const AWAITS_ODOMETRY: TopicTrouble = {
  about: "odometry",
  cause: "it waits for odometry, which names the base's frame",
};

/** Subscribes to sensors' topics, dates their messages, and keeps what is wrong with each. */
export class StampedTopics {
  private readonly troubles = new Map<string, TopicTrouble>();

  constructor(
    private readonly ros: RosNode,
    private readonly clock: Clock,
  ) {}

  get hints(): string[] {
    return [...this.troubles].map(([topic, { cause }]) => `${topic}: ${cause}`);
  }

  troubleOn(topic: string): TopicTrouble | undefined {
    return this.troubles.get(this.ros.node.resolveTopicName(topic));
  }

  /** `take` gets the time of measurement, and returns why it dropped the message, if it did. */
  listen<T extends { header: Header }>(
    type: WireType<T>,
    topic: string,
    take: (message: T, at: number) => TopicTrouble | undefined,
  ): void {
    const { ros, clock } = this;
    const name = ros.node.resolveTopicName(topic);
    const stamps = new Stamps();
    this.troubles.set(name, { about: "arrival", cause: "nothing has arrived" });
    const read = (wire: CdrReader) => {
      try {
        return type.read(wire);
      } catch (error) {
        const cause = `a message is corrupt: ${(error as Error).message}`;
        this.troubles.set(name, { about: "content", cause });
        throw error;
      }
    };
    ros.subscribe({ name: type.name, read }, topic, "latest", (message) => {
      const age = stamps.ageOf(message.header.stamp, ros.now());
      const dropped = age === undefined ? undefined : take(message, clock.monotonic() - age);
      if (dropped) this.troubles.set(name, dropped);
      else if (stamps.trouble) this.troubles.set(name, { about: "stamps", cause: stamps.trouble });
      else this.troubles.delete(name);
    });
  }
}
