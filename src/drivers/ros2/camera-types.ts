// The messages of cameras and detectors, read straight from the wire. Pixels are not copied.
import type { CdrReader } from "./cdr.js";
import type { Header, Vector } from "./messages.js";
import { header, vector, type WireType } from "./wire-types.js";

export { DEPTH_IMAGE as IMAGE, type DepthImage as ImageMessage } from "./depth-messages.js";

export interface CompressedImageMessage {
  header: Header;
  format: string;
  data: Buffer;
}

export interface DetectionMessage {
  /** Each class that it may be. `position` is all zeros unless the detector has depth. */
  results: { class_id: string; score: number; position: Vector }[];
  box?: { x: number; y: number; width: number; height: number };
  centre?: Vector;
  id: string;
}

export interface DetectionsMessage {
  header: Header;
  detections: DetectionMessage[];
}

export const COMPRESSED_IMAGE: WireType<CompressedImageMessage> = {
  name: "sensor_msgs/msg/CompressedImage",
  read: (wire) => ({ header: header(wire), format: wire.string(), data: wire.uint8s() }),
};

function hypothesis(wire: CdrReader): DetectionMessage["results"][number] {
  const result = { class_id: wire.string(), score: wire.float64(), position: vector(wire) };
  wire.skip(8, 4 + 36); // The orientation and the covariance.
  return result;
}

function detectionArray(
  name: string,
  bounds: (wire: CdrReader) => Pick<DetectionMessage, "box" | "centre">,
): WireType<DetectionsMessage> {
  const detection = (wire: CdrReader): DetectionMessage => {
    header(wire);
    return { results: wire.list(() => hypothesis(wire)), ...bounds(wire), id: wire.string() };
  };
  return {
    name: `vision_msgs/msg/${name}`,
    read: (wire) => ({ header: header(wire), detections: wire.list(() => detection(wire)) }),
  };
}

/** As vision_msgs has had them since Humble. */
export const DETECTIONS = {
  Detection2DArray: detectionArray("Detection2DArray", (wire) => {
    const centre = { x: wire.float64(), y: wire.float64() };
    wire.skip(8); // The box's angle.
    return { box: { ...centre, width: wire.float64(), height: wire.float64() } };
  }),
  Detection3DArray: detectionArray("Detection3DArray", (wire) => {
    const centre = vector(wire);
    wire.skip(8, 4 + 3); // The box's orientation and size.
    return { centre };
  }),
};
