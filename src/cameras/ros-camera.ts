import { setTimeout as pause } from "node:timers/promises";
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

const POLL_MS = 4;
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
    const { ros, camera, clock } = this;
    const askedAt = clock.monotonic();
    const deadline = askedAt + camera.timeout * 1000 + graceMs;
    const stamps = new Stamps();
    let fresh: { frame: Frame; at: number } | undefined;
    let trouble: string | undefined;
    const subscription = new ImageSubscription(ros, imageTypeOf(camera), camera.topic, (frame) => {
      const age = camera.trustStamps ? stamps.ageOf(frame.header.stamp, ros.now()) : 0;
      const at = clock.monotonic() - (age ?? Infinity);
      if (at >= askedAt) fresh = { frame, at };
      else trouble = stamps.trouble ?? "its pictures are from before the request";
    });
    try {
      for (let bad = 0; bad < MOST_BAD_FRAMES && clock.monotonic() < deadline; ) {
        await pause(POLL_MS);
        subscription.followPublishers();
        if (!fresh) continue;
        const { frame, at } = fresh;
        fresh = undefined;
        try {
          return { ...(await encode(frame, camera)), age: clock.monotonic() - at };
        } catch (error) {
          trouble = `its picture cannot be used: ${(error as Error).message}`;
          bad++;
        }
      }
      const silence = subscription.hasPublisher
        ? `no picture arrived within ${camera.timeout} s`
        : `nothing publishes it as ${imageTypeOf(camera).name}`;
      const topic = ros.node.resolveTopicName(camera.topic);
      throw new Refusal("sensor_fault", `${topic}: ${trouble ?? silence}`);
    } finally {
      subscription.close();
    }
  }
}
