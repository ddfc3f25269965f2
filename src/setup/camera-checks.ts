import { setImmediate } from "node:timers/promises";
import { imageTypeOf, RosCamera } from "../cameras/ros-camera.js";
import { followMounts, RosDetector } from "../cameras/ros-detector.js";
import type { Config } from "../config/schema.js";
import type { CameraConfig, DetectorConfig } from "../config/sections/cameras.js";
import { DETECTIONS } from "../drivers/ros2/camera-types.js";
import { systemClock } from "../protocol/clock.js";
import { type Finding, failed, passed, warned } from "../protocol/finding.js";
import { problemOf } from "../protocol/problem.js";
import { attempt, type Survey } from "./survey.js";
import { checkPublished } from "./topic-checks.js";

/**
 * Listens to the detectors while the survey does. The function that it returns takes a picture with
 * each camera. Call that after the other checks, which the images could otherwise disturb.
 */
export function watchCameras(survey: Survey, { cameras, ros }: Config): () => Promise<Finding[]> {
  const all = Object.entries(cameras);
  const detectorChecks = all.flatMap(([name, { detections }]) =>
    detections ? [watchDetector(survey, name, detections, ros.odometry)] : [],
  );
  return async () => {
    const ofDetectors = detectorChecks.map((check) => check());
    const ofCameras = all.map(([name, camera]) => checkCamera(survey, name, camera));
    const findings = [...(await Promise.all(ofCameras)), ...ofDetectors];
    // Leave sharp's callback first. Closing ROS runs the event loop, which is unsafe from inside
    // it.
    await setImmediate();
    return findings;
  };
}

async function checkCamera(survey: Survey, id: string, camera: CameraConfig): Promise<Finding> {
  const [name, setting] = [`camera ${id}`, `cameras.${id}`];
  const { topic } = camera;
  const published = checkPublished(survey, {
    name,
    setting,
    topic,
    type: imageTypeOf(camera).name,
  });
  if (!published.ok) return published;
  try {
    const { width, height, jpeg } = await new RosCamera(survey.ros, camera, systemClock).capture();
    const picture = `${width} × ${height}, ${Math.ceil(jpeg.length / 1000)} kB`;
    return passed(name, `${published.detail}; a snapshot is ${picture}`);
  } catch (error) {
    const { reason } = problemOf(error);
    const fix = /stamps|clock/.test(reason)
      ? `correct its driver's clock, or set ${setting}.trustStamps to false`
      : `use its compressed topic or another encoding, or raise ${setting}.timeout`;
    return failed(name, reason, fix);
  }
}

function watchDetector(survey: Survey, id: string, config: DetectorConfig, odometry: string) {
  const [name, setting] = [`detector ${id}`, `cameras.${id}.detections`];
  const classes = new Set<string>();
  let [heard, isPlaced] = [0, false];
  const mounts = followMounts(survey.ros, odometry, systemClock);
  const detector = new RosDetector(survey.ros, config, mounts, ({ detections }) => {
    heard++;
    for (const detection of detections) classes.add(detection.class);
    isPlaced ||= detections.some(({ position }) => position);
  });
  const { cause } = attempt(() => detector.start());
  return (): Finding => {
    if (cause) return failed(name, cause, "install vision_msgs, as it says");
    const type = DETECTIONS[config.type].name;
    const published = checkPublished(survey, { name, setting, topic: config.topic, type });
    if (!published.ok) return published;
    if (detector.trouble) return failed(name, detector.trouble, `correct that, or ${setting}`);
    if (heard === 0) {
      const fix = "make it publish empty lists too, or `observe` cannot tell silence from nothing";
      return warned(name, `${published.detail}, but silent`, fix);
    }
    const seen = [...classes].slice(0, 8).join(", ") || "nothing just now";
    return passed(
      name,
      `${published.detail}; it sees ${seen}${isPlaced ? ", with positions" : ""}`,
    );
  };
}
