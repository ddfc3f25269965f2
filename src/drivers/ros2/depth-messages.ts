// Clouds, depth images and ranges, read straight from the wire. No pixel or point is copied.
import type { CdrReader } from "./cdr.js";
import type { Header } from "./messages.js";
import { header, type WireType } from "./wire-types.js";

/** More fields than any driver has. Each would otherwise cost an object. */
const MOST_FIELDS = 256;

export interface PointField {
  name: string;
  offset: number;
  datatype: number;
}

export interface PointCloud {
  header: Header;
  height: number;
  width: number;
  fields: PointField[];
  isBigEndian: boolean;
  pointStep: number;
  rowStep: number;
  data: Uint8Array;
}

export interface DepthImage {
  header: Header;
  height: number;
  width: number;
  encoding: string;
  isBigEndian: boolean;
  step: number;
  data: Uint8Array;
}

/** The pinhole model of the image as it is published, after any binning and cropping. */
export interface Lens {
  width: number;
  height: number;
  fx: number;
  fy: number;
  cx: number;
  cy: number;
}

export interface RangeMessage {
  header: Header;
  fieldOfView: number;
  rangeMin: number;
  rangeMax: number;
  range: number;
}

function fields(wire: CdrReader): PointField[] {
  const length = wire.uint32();
  if (length > MOST_FIELDS) throw new RangeError(`it has ${length} fields`);
  return Array.from({ length }, () => {
    const field = { name: wire.string(), offset: wire.uint32(), datatype: wire.uint8() };
    wire.skip(4); // The count.
    return field;
  });
}

export const POINT_CLOUD: WireType<PointCloud> = {
  name: "sensor_msgs/msg/PointCloud2",
  read: (wire) => ({
    header: header(wire),
    height: wire.uint32(),
    width: wire.uint32(),
    fields: fields(wire),
    isBigEndian: wire.uint8() !== 0,
    pointStep: wire.uint32(),
    rowStep: wire.uint32(),
    data: wire.uint8s(),
  }),
};

export const DEPTH_IMAGE: WireType<DepthImage> = {
  name: "sensor_msgs/msg/Image",
  read: (wire) => ({
    header: header(wire),
    height: wire.uint32(),
    width: wire.uint32(),
    encoding: wire.string(),
    isBigEndian: wire.uint8() !== 0,
    step: wire.uint32(),
    data: wire.uint8s(),
  }),
};

export const CAMERA_INFO: WireType<Lens> = {
  name: "sensor_msgs/msg/CameraInfo",
  read(wire) {
    const matrix = (length: number) => Array.from({ length }, () => wire.float64());
    header(wire);
    const [height, width] = [wire.uint32(), wire.uint32()];
    wire.string(); // The distortion's model, and then its numbers.
    wire.list(() => wire.float64());
    const [k, , p] = [matrix(9), matrix(9), matrix(12)];
    // P describes the rectified image. Some drivers fill in only K.
    const [fx = 0, cx = 0, fy = 0, cy = 0] = p[0]
      ? [p[0], p[2], p[5], p[6]]
      : [k[0], k[2], k[4], k[5]];
    const [binX, binY] = [wire.uint32() || 1, wire.uint32() || 1];
    const [left, top] = [wire.uint32(), wire.uint32()];
    const [rows, columns] = [wire.uint32() || height, wire.uint32() || width];
    return {
      ...{ width: Math.floor(columns / binX), height: Math.floor(rows / binY) },
      ...{ fx: fx / binX, fy: fy / binY, cx: (cx - left) / binX, cy: (cy - top) / binY },
    };
  },
};

/** Since Iron a variance follows, which is not read. */
export const RANGE: WireType<RangeMessage> = {
  name: "sensor_msgs/msg/Range",
  read(wire) {
    const first = header(wire);
    wire.skip(1); // Ultrasound or infrared.
    return {
      header: first,
      fieldOfView: wire.float32(),
      rangeMin: wire.float32(),
      rangeMax: wire.float32(),
      range: wire.float32(),
    };
  },
};
