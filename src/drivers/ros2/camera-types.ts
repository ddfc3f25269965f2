// The messages of cameras and detectors, read straight from the wire. Pixels are not copied.
import type { CdrReader } from "./cdr.js";
import type { Header, Vector } from "./messages.js";
import { header, vector, type WireType } from "./wire-types.js";

export interface ImageMessage {
  header: Header;
  height: number;
  width: number;
  encoding: string;
  is_bigendian: number;
  /** Bytes in a row, with its padding. */
  step: number;
  data: Buffer;
}

export interface CompressedImageMessage {
  header: Header;
  format: string;
  data: Buffer;
}

/** The size of an image, and its pinhole model in pixels. */
export interface Pinhole {
  height: number;
  width: number;
  fx: number;
  fy: number;
  cx: number;
  cy: number;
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

export const IMAGE: WireType<ImageMessage> = {
  name: "sensor_msgs/msg/Image",
  read: (wire) => ({
    header: header(wire),
    height: wire.uint32(),
    width: wire.uint32(),
    encoding: wire.string(),
    is_bigendian: wire.uint8(),
    step: wire.uint32(),
    data: wire.uint8s(),
  }),
};

export const COMPRESSED_IMAGE: WireType<CompressedImageMessage> = {
  name: "sensor_msgs/msg/CompressedImage",
  read: (wire) => ({ header: header(wire), format: wire.string(), data: wire.uint8s() }),
};

export const PINHOLE: WireType<Pinhole> = {
  name: "sensor_msgs/msg/CameraInfo",
  read(wire) {
    header(wire);
    const size = { height: wire.uint32(), width: wire.uint32() };
    wire.string();
    wire.list(() => wire.float64()); // The distortion.
    const [fx = 0, , cx = 0, , fy = 0, cy = 0] = Array.from({ length: 6 }, () => wire.float64());
    return { ...size, fx, fy, cx, cy };
  },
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
