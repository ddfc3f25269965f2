// Apart from the schemas, so that the motion process can use these without loading zod.
import type { CameraConfig } from "./sections/cameras.js";
import type { OwnTool } from "./sections/own-tools.js";
import type { RosConfig } from "./sections/robot.js";

export const scanTopicOf = (ros: RosConfig, lidar: string) => ros.scans[lidar] ?? "scan";

/** Drivers publish an image's CameraInfo beside it. */
export const infoTopicOf = (image: string) => image.replace(/[^/]*$/, "camera_info");

export const isCompressed = ({ type, topic }: CameraConfig) =>
  type ? type === "CompressedImage" : topic.endsWith("/compressed");

export function timeoutOf({ timeout, ros }: OwnTool): number {
  return timeout ?? (ros?.action ? 120 : 10);
}
