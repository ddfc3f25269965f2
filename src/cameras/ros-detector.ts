import type { DetectorConfig } from "../config/sections/cameras.js";
import {
  DETECTIONS,
  type DetectionsMessage,
  IMAGE,
  type ImageMessage,
} from "../drivers/ros2/camera-types.js";
import { CAMERA_INFO, type Lens } from "../drivers/ros2/depth-messages.js";
import type { Header, Transform } from "../drivers/ros2/messages.js";
import { framesOf } from "../drivers/ros2/readings.js";
import { millisecondsOf, type RosNode } from "../drivers/ros2/ros-node.js";
import { Stamps } from "../drivers/ros2/stamps.js";
import { Transforms } from "../drivers/ros2/transforms.js";
import { ODOMETRY } from "../drivers/ros2/wire-types.js";
import type { DetectorReport } from "../protocol/camera.js";
import type { Clock } from "../protocol/clock.js";
import { type DepthView, detectionsOf, requireDepth } from "./detector-reading.js";
import { ImageSubscription } from "./image-subscription.js";

/** A detector lags its camera, so a few depth images are kept: one for each tenth of a second. */
const DEPTH_EVERY_MS = 100;
const DEPTHS_KEPT = 10;
/** A depth image from further in time than this shows another scene. */
const DEPTH_WITHIN_MS = 250;

type Mounts = (frame: string) => Transform | undefined;

/** Returns the function that tells where a frame is on the base, which the odometry names. */
export function followMounts(ros: RosNode, odometryTopic: string, clock: Clock): Mounts {
  const transforms = new Transforms();
  let base: string | undefined;
  transforms.listen(ros, clock.monotonic);
  ros.subscribe(ODOMETRY, odometryTopic, "latest", (message) => {
    base = framesOf(message).base;
  });
  return (frame) => (base === undefined ? undefined : transforms.lookup(base, frame));
}

/** Reads a detector's topic, and gives each detection its position on the base where there is depth. */
export class RosDetector {
  /** Why the last message was dropped, or had to do without its depth. */
  trouble: string | undefined;
  private readonly stamps = new Stamps();
  private readonly depths: ImageMessage[] = [];
  private images: ImageSubscription<ImageMessage> | undefined;
  private lens: Lens | undefined;

  constructor(
    private readonly ros: RosNode,
    private readonly detector: DetectorConfig,
    private readonly mountOf: Mounts,
    private readonly report: (report: Omit<DetectorReport, "camera">) => void,
  ) {}

  start(): void {
    const { ros } = this;
    const { type, topic, depth } = this.detector;
    ros.subscribe(DETECTIONS[type], topic, "latest", (message) => this.hear(message));
    if (!depth) return;
    ros.subscribe(CAMERA_INFO, depth.info, "latest", (lens) => {
      this.lens = lens;
    });
    this.images = new ImageSubscription(ros, IMAGE, depth.topic, (image) => this.keep(image));
  }

  private keep(image: ImageMessage): void {
    const last = this.depths.at(-1);
    if (last && gapBetween(image.header, last.header) < DEPTH_EVERY_MS) return;
    if (this.depths.push(image) > DEPTHS_KEPT) this.depths.shift();
  }

  private hear({ header, detections }: DetectionsMessage): void {
    this.images?.followPublishers();
    const age = this.stamps.ageOf(header.stamp, this.ros.now());
    const isStale = age === undefined || age > this.detector.timeout * 1000;
    this.trouble = isStale ? (this.stamps.trouble ?? "its messages are too old") : undefined;
    if (isStale) return;
    const view = { mount: this.mountOf(header.frame_id), depth: this.depthAt(header) };
    this.report({ age, detections: detectionsOf(detections, this.detector, view) });
  }

  private depthAt(header: Header): DepthView | undefined {
    const { lens, detector } = this;
    if (!detector.depth) return undefined;
    const gapOf = (image: ImageMessage) => gapBetween(image.header, header);
    const [image] = this.depths.toSorted((a, b) => gapOf(a) - gapOf(b));
    try {
      if (!image || gapOf(image) > DEPTH_WITHIN_MS) throw new Error("none is of the same moment");
      requireDepth(image);
      if (!lens?.fx) throw new Error(`${detector.depth.info} gives no calibration`);
      const mount = this.mountOf(image.header.frame_id);
      if (!mount) throw new Error(`TF does not join "${image.header.frame_id}" to the base`);
      return { image, lens, mount };
    } catch (error) {
      this.trouble = `the depth images on ${detector.depth.topic}: ${(error as Error).message}`;
      return undefined;
    }
  }
}

const gapBetween = (a: Header, b: Header) =>
  Math.abs(millisecondsOf(a.stamp) - millisecondsOf(b.stamp));
