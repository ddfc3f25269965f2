import { setTimeout as pause } from "node:timers/promises";
import type { RosBinding } from "../../config/sections/own-tools.js";
import type { Clock } from "../../protocol/clock.js";
import { Refusal } from "../../protocol/problem.js";
import type { Subscription } from "../ros2/rcl.js";
import type { RosNode } from "../ros2/ros-node.js";

const POLL_MS = 25;
/** Decoding shares its thread with the guard. */
const MAX_MESSAGE_BYTES = 64 * 1024;

/** The class that rclnodejs generates for a message type. */
interface Wrapper {
  new (): { deserialize(struct: unknown): void; toPlainObject(): unknown };
  destroyRawROS(message: unknown): void;
}

/** A topic's latest message. It is kept as bytes, and decoded only if someone asks. */
export class LatestMessage {
  private readonly subscription: Subscription;
  private latest: { bytes: Buffer; at: number; message?: unknown } | undefined;

  constructor(
    private readonly ros: RosNode,
    private readonly topic: string,
    private readonly binding: Pick<RosBinding, "type" | "latched" | "maxAge">,
    private readonly clock: Clock,
  ) {
    const options = { qos: ros.qos(binding.latched ? "latched" : "latest"), isRaw: true };
    this.subscription = ros.node.createSubscription(binding.type, topic, options, (bytes) => {
      this.latest = { bytes, at: clock.monotonic() };
    });
  }

  /** If there is none, or only a stale one, it waits for as long as a publisher may yet send one. */
  async get(seconds: number, signal: AbortSignal) {
    const { clock, topic } = this;
    const { maxAge = Number.POSITIVE_INFINITY } = this.binding;
    const deadline = clock.monotonic() + seconds * 1000;
    for (;;) {
      signal.throwIfAborted();
      const { latest } = this;
      const ageSeconds = Math.round(clock.monotonic() - (latest?.at ?? 0)) / 1000;
      if (latest && ageSeconds <= maxAge) {
        latest.message ??= this.decode(latest.bytes);
        return { message: latest.message, ageSeconds };
      }
      if (this.subscription.publisherCount === 0 || clock.monotonic() > deadline) {
        throw latest
          ? new Refusal("sensor_fault", `the last message on ${topic} is ${ageSeconds} s old`)
          : new Refusal("unavailable", `nothing has been heard on ${topic}`);
      }
      await pause(POLL_MS);
    }
  }

  private decode(bytes: Buffer): unknown {
    if (bytes.length > MAX_MESSAGE_BYTES) {
      throw new Refusal("tool_failed", `the message is larger than ${MAX_MESSAGE_BYTES} bytes`);
    }
    const { rcl } = this.ros;
    const Type = rcl.require(this.binding.type) as Wrapper;
    // This fills only the C struct, and its lists would read as empty without the second step.
    const raw = rcl.deserializeMessage(bytes, Type);
    const message = new Type();
    message.deserialize(raw.refObject);
    const plain = message.toPlainObject();
    Type.destroyRawROS(raw);
    return plain;
  }
}
