import { COMPRESSED_IMAGE, DETECTIONS, IMAGE } from "../drivers/ros2/camera-types.js";
import type { Survey } from "./survey.js";

/** Topics that carry no picture for people, or a processed copy of one. */
const NOT_A_VIEW =
  /depth|disparity|infra|\/ir\/|mask|segment|debug|dbg|overlay|theora|zstd|ffmpeg/i;
const COMPRESSED = /\/compressed$/;
const MOST_PROPOSED = 8;

interface ProposedCamera {
  topic: string;
  type?: "CompressedImage";
  detections?: { topic: string; type: string };
}

const folderOf = (topic: string) => topic.replace(COMPRESSED, "").replace(/\/[^/]*$/, "");

/** One camera for each namespace of images. It takes the compressed topic, which is far lighter. */
export function proposeCameras(survey: Pick<Survey, "topicsOf">) {
  const compressed = survey.topicsOf([COMPRESSED_IMAGE.name]);
  const all = [...compressed, ...survey.topicsOf([IMAGE.name])];
  const cameras = new Map<string, ProposedCamera>();
  for (const topic of all.filter((name) => !NOT_A_VIEW.test(name))) {
    const parts = new Set(folderOf(topic).split("/").filter(Boolean));
    const name = [...parts].join("_").replace(/^_+/, "").slice(0, 64) || "camera";
    if (cameras.has(name) || cameras.size === MOST_PROPOSED) continue;
    const needsType = compressed.includes(topic) && !COMPRESSED.test(topic);
    cameras.set(name, { topic, ...(needsType && { type: "CompressedImage" as const }) });
  }
  const chosen = [...cameras.values()];
  const notes = [...cameras].map(([name, { topic }]) => `the camera ${name} is ${topic}`);
  const unused = all.filter((topic) => !chosen.some((camera) => camera.topic.startsWith(topic)));
  if (unused.length > 0) notes.push(`cameras leaves out ${unused.slice(0, 8).join(", ")}`);

  // The graph does not say which camera a detector reads. Those with positions come first.
  for (const type of ["Detection3DArray", "Detection2DArray"] as const) {
    for (const topic of survey.topicsOf([DETECTIONS[type].name])) {
      const free = chosen.filter(({ detections }) => !detections);
      const root = `/${topic.split("/")[1]}/`;
      const camera = free.find((one) => one.topic.startsWith(root)) ?? free[0];
      if (camera) camera.detections = { topic, type };
      notes.push(
        camera
          ? `${topic} is taken for the detector of ${camera.topic}: move it if it is another's`
          : `the detector ${topic} is left out, since no camera is without one`,
      );
    }
  }
  return { cameras: Object.fromEntries(cameras), notes };
}
