import type { CameraConfig } from "../config/sections/cameras.js";
import { NODE_NAME, RosNode } from "../drivers/ros2/ros-node.js";
import { systemClock as clock } from "../protocol/clock.js";
import { problemOf } from "../protocol/problem.js";
import type { Configure, FromCameras, Source } from "./messages.js";
import { RosCamera } from "./ros-camera.js";
import { followMounts, RosDetector } from "./ros-detector.js";

/** A new node may miss the first answers of its peers, and Fast DDS announces again only after 3 s. */
const DISCOVERY_MS = 4000;

export async function openRosSource(
  { config, rosArguments }: Configure,
  tell: (message: FromCameras) => void,
): Promise<Source> {
  const { useSimTime, odometry } = config.ros;
  const name = `${NODE_NAME}_cameras`;
  const ros = await RosNode.open({ clock, rosArguments, useSimTime, name, auxiliary: true });
  let mounts: ReturnType<typeof followMounts> | undefined;
  for (const [camera, { detections }] of Object.entries(config.cameras)) {
    if (!detections) continue;
    try {
      mounts ??= followMounts(ros, odometry, clock);
      new RosDetector(ros, detections, mounts, (report) =>
        tell({ type: "detected", report: { camera, ...report } }),
      ).start();
    } catch (error) {
      tell({ type: "failed", camera, problem: problemOf(error) });
    }
  }
  ros.spin();
  const discoveredAt = clock.monotonic() + DISCOVERY_MS;
  return ({ camera }) =>
    new RosCamera(ros, config.cameras[camera] as CameraConfig, clock).capture(
      Math.max(0, discoveredAt - clock.monotonic()),
    );
}
