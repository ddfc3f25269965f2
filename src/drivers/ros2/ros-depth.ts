import { infoTopicOf } from "../../config/lookups.js";
import type { Config } from "../../config/schema.js";
import type { DepthReading, Rays } from "../../protocol/depth.js";
import { ViewMaker } from "../../safety/depth/view-maker.js";
import { CAMERA_INFO, DEPTH_IMAGE, type Lens, POINT_CLOUD } from "./depth-messages.js";
import { raysOfCloud, raysOfImage } from "./depth-rays.js";
import type { Header } from "./messages.js";
import type { RosNode } from "./ros-node.js";
import type { SensorMounts } from "./sensor-mounts.js";
import { AWAITS_ODOMETRY, type StampedTopics, type TopicTrouble } from "./stamped-topics.js";
import { frameOf } from "./transforms.js";

export interface DepthInputs {
  ros: RosNode;
  config: Pick<Config, "base" | "ros">;
  topics: StampedTopics;
  mounts: SensorMounts;
  /** Undefined until odometry has named it. */
  baseFrame(): string | undefined;
}

const { port1: nowhere } = new MessageChannel();
nowhere.close();

/**
 * Frees a message's bytes at once, by handing them to a closed port. Left to the garbage collector,
 * a stream of clouds causes a full collection every second.
 */
function release({ buffer }: Uint8Array): void {
  nowhere.postMessage(null, [buffer as ArrayBuffer]);
}

/** Subscribes to every depth sensor, and hands on each cloud or image as a view or a flaw. */
export function listenToDepth(inputs: DepthInputs, heard: (reading: DepthReading) => void): void {
  const { ros, config, topics, mounts } = inputs;
  for (const [sensor, settings] of Object.entries(config.base.depthSensors)) {
    const maker = new ViewMaker(settings, config.base);
    const take = (header: Header, at: number, rays: Rays | string): TopicTrouble | undefined => {
      const base = inputs.baseFrame();
      if (base === undefined) return AWAITS_ODOMETRY;
      const mount = mounts.spatial(frameOf(header.frame_id), base);
      if (typeof mount === "string") return { about: "mount", cause: mount };
      const view = typeof rays === "string" ? rays : maker.make(rays, mount);
      heard(typeof view === "string" ? { sensor, at, flaw: view } : { sensor, at, view });
      return undefined;
    };

    const { points, image, info } = config.ros.depth[sensor] ?? {};
    if (points) {
      topics.listen(POINT_CLOUD, points, (cloud, at) => {
        const dropped = take(cloud.header, at, raysOfCloud(cloud));
        release(cloud.data);
        return dropped;
      });
    }
    if (!image) continue;
    const infoTopic = info ?? infoTopicOf(image);
    const cause = `no CameraInfo has arrived on ${ros.node.resolveTopicName(infoTopic)}`;
    let lens: Lens | undefined;
    // Most drivers send it with each image, and some send it once, latched.
    for (const qos of ["latest", "latched"] as const) {
      ros.subscribe(CAMERA_INFO, infoTopic, qos, (message) => {
        lens = message;
      });
    }
    topics.listen(DEPTH_IMAGE, image, (picture, at) =>
      lens ? take(picture.header, at, raysOfImage(picture, lens)) : { about: "lens", cause },
    );
  }
}
