import sharp from "sharp";
import type { CameraConfig } from "../config/sections/cameras.js";
import type { CompressedImageMessage } from "../drivers/ros2/camera-types.js";
import { MAX_ATTACHMENT_BYTES } from "../protocol/attachment.js";
import type { EncodedPicture } from "../protocol/camera.js";
import { MAX_PIXELS, pixelsOf, type RawImage } from "./pixels.js";

// Only the JPEG and PNG decoders are enabled, because the data on a topic is not trusted.
sharp.block({ operation: ["VipsForeignLoad"] });
sharp.unblock({ operation: ["VipsForeignLoadJpegBuffer", "VipsForeignLoadPngBuffer"] });
// A cache would never be hit, and one thread leaves the other cores to the robot.
sharp.cache(false);
sharp.concurrency(1);

export type Frame = RawImage | Omit<CompressedImageMessage, "header">;
type Settings = Pick<CameraConfig, "rotate" | "maxSide" | "quality">;

/** An upright JPEG that fits an attachment, with no metadata. It throws what is wrong with the frame. */
export async function encode(
  frame: Frame,
  { rotate, maxSide, quality }: Settings,
): Promise<Omit<EncodedPicture, "age">> {
  const source = open(frame).rotate(rotate);
  for (let side = maxSide; ; ) {
    const { data, info } = await source
      .clone()
      .resize(side, side, { fit: "inside", withoutEnlargement: true })
      .jpeg({ quality })
      .toBuffer({ resolveWithObject: true })
      .catch((error: Error) => {
        throw new Error(causeOf(error, frame));
      });
    const { width, height } = info;
    if (data.length <= MAX_ATTACHMENT_BYTES) return { jpeg: data, width, height };
    const share = 0.9 * Math.sqrt(MAX_ATTACHMENT_BYTES / data.length);
    side = Math.floor(Math.max(width, height) * share);
  }
}

function open(frame: Frame) {
  if ("encoding" in frame) {
    const { data, ...raw } = pixelsOf(frame);
    return sharp(data, { raw });
  }
  if (frame.data.length === 0) throw new Error("it is empty");
  // USB cameras send JPEGs with stray bytes, which draw a warning and do no harm.
  return sharp(frame.data, { failOn: "error", limitInputPixels: MAX_PIXELS });
}

function causeOf({ message }: Error, frame: Frame): string {
  if (message.includes("pixel limit")) return `it is over ${MAX_PIXELS} pixels`;
  if ("format" in frame && message.includes("unsupported image format")) {
    return `it is neither JPEG nor PNG, and calls itself "${frame.format.slice(0, 60)}"`;
  }
  return `it is corrupt (${message.split("\n")[0]})`;
}
