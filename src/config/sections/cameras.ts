import * as z from "zod";
import { nameSchema } from "../../protocol/envelope.js";
import { rosName } from "./robot.js";

const MOST_CAMERAS = 16;
const seconds = z.number().positive().max(30);

const detectorSchema = z.strictObject({
  topic: rosName.describe("A detector's vision_msgs topic"),
  type: z
    .enum(["Detection2DArray", "Detection3DArray"])
    .default("Detection2DArray")
    .describe("The topic's message type"),
  minScore: z
    .number()
    .min(0)
    .max(1)
    .default(0.5)
    .describe("Detections with a lower score are left out"),
  labels: z
    .array(z.string().min(1).max(64))
    .default([])
    .describe("Class names in order, for a detector that gives numbers"),
  timeout: seconds.default(2).describe("Seconds after which its last message is stale"),
  depth: z
    .strictObject({
      topic: rosName.describe("A depth Image that is aligned to the detector's image"),
      info: rosName.describe("The CameraInfo of the detector's image"),
    })
    .optional()
    .describe("Gives a position to each box that comes without one"),
});

const cameraSchema = z.strictObject({
  topic: rosName.default("camera/image_raw").describe("Its Image or CompressedImage topic"),
  type: z
    .enum(["Image", "CompressedImage"])
    .optional()
    .describe("By default CompressedImage if the topic ends in /compressed, and otherwise Image"),
  timeout: seconds.default(2).describe("Seconds that a snapshot waits for a fresh picture"),
  trustStamps: z
    .boolean()
    .default(true)
    .describe("If false, a picture counts as taken when it arrives"),
  rotate: z
    .literal([0, 90, 180, 270])
    .default(0)
    .describe("Degrees to rotate the picture clockwise"),
  maxSide: z
    .int()
    .min(64)
    .max(4096)
    .default(1280)
    .describe("The longest side of a picture, in pixels. A larger one is scaled down"),
  quality: z.int().min(10).max(100).default(80).describe("The JPEG quality"),
  detections: detectorSchema.optional().describe("What `observe` lists for this camera"),
});

export type CameraConfig = z.output<typeof cameraSchema>;
export type DetectorConfig = z.output<typeof detectorSchema>;

export const cameraSections = {
  cameras: z
    .record(nameSchema, cameraSchema)
    .refine((all) => Object.keys(all).length <= MOST_CAMERAS, `at most ${MOST_CAMERAS} cameras`)
    .default({})
    .describe("Cameras by name. The first is the one that `snapshot` and `look` take by default."),
};
