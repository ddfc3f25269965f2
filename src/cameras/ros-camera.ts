import { isCompressed } from "../config/lookups.js";
import type { CameraConfig } from "../config/sections/cameras.js";
import { COMPRESSED_IMAGE, IMAGE } from "../drivers/ros2/camera-types.js";
import type { Header } from "../drivers/ros2/messages.js";
import type { RosNode } from "../drivers/ros2/ros-node.js";
import { Stamps } from "../drivers/ros2/stamps.js";
import type { WireType } from "../drivers/ros2/wire-types.js";
import type { EncodedPicture } from "../protocol/camera.js";
import type { Clock } from "../protocol/clock.js";
import { Refusal } from "../protocol/problem.js";
import { encode, type Frame } from "./encode.js";
import { ImageSubscription } from "./image-subscription.js";

const WATCH_MS = 20;
/** One bad frame can be chance, as the first of a USB camera often is. */
const MOST_BAD_FRAMES = 3;

type FrameMessage = Frame & { header: Header };

export const imageTypeOf = (camera: CameraConfig): WireType<FrameMessage> =>
  isCompressed(camera) ? COMPRESSED_IMAGE : IMAGE;

/** A camera's topic, which is subscribed to only while a picture is wanted. */
export class RosCamera {
  constructor(
    private readonly ros: RosNode,
    private readonly camera: CameraConfig,
    private readonly clock: Clock,
  ) {}

  /** A picture that was taken after this call. `graceMs` adds to the camera's timeout. */
  async capture(graceMs = 0): Promise<EncodedPicture> {
    const { camera, clock } = this;
    const askedAt = clock.monotonic();
    for (let bad = 1; ; bad++) {
      const { frame, at } = await this.nextFrame(askedAt, camera.timeout * 1000 + graceMs);
      try {
        return { ...(await encode(frame, camera)), age: clock.monotonic() - at };
      } catch (error) {
        if (bad < MOST_BAD_FRAMES && clock.monotonic() < askedAt + camera.timeout * 1000) continue;
        throw this.fault(`its picture cannot be used: ${(error as Error).message}`);
      }
    }
  }

  /** The first that was taken after `askedAt`, with that time on the monotonic clock. */
  private nextFrame(askedAt: number, waitMs: number): Promise<{ frame: Frame; at: number }> {
    const { ros, camera, clock } = this;
    const type = imageTypeOf(camera);
    const stamps = new Stamps();
    const deadline = clock.monotonic() + waitMs;
    let trouble: string | undefined;
    return new Promise((resolve, reject) => {
      const subscription = new ImageSubscription(ros, type, camera.topic, (frame) => {
        const age = camera.trustStamps ? stamps.ageOf(frame.header.stamp, ros.now()) : 0;
        const at = clock.monotonic() - (age ?? Infinity);
        trouble = stamps.trouble ?? "its pictures are from before the request";
        if (at < askedAt) return;
        end();
        resolve({ frame, at });
      });
      const watch = setInterval(() => {
        if (clock.monotonic() < deadline) return subscription.followPublishers();
        const silence = subscription.hasPublisher
          ? `no picture arrived within ${camera.timeout} s`
          : `nothing publishes it as ${type.name}`;
        end();
        reject(this.fault(trouble ?? silence));
      }, WATCH_MS);
      const end = () => {
        clearInterval(watch);
        subscription.close();
      };
    });
  }

  private fault(cause: string): Refusal {
    const topic = this.ros.node.resolveTopicName(this.camera.topic);
    return new Refusal("sensor_fault", `${topic}: ${cause}`);
  }
}
