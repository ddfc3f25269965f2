// Turns the encodings of a sensor_msgs/Image into packed 8-bit grey or RGB.
import type { ImageMessage } from "../drivers/ros2/camera-types.js";

/** An 8K frame has 33 million. */
export const MAX_PIXELS = 40_000_000;

export type RawImage = Omit<ImageMessage, "header">;

export interface Pixels {
  width: number;
  height: number;
  channels: 1 | 3;
  data: Uint8Array | Uint8ClampedArray;
}

interface Encoding {
  /** Bytes for each pixel of a row. */
  bytes: number;
  /** Rows of data for each row of the image, where colour follows in a plane of its own. */
  rows?: number;
  /** The width must be even, because two pixels share a colour. */
  paired?: boolean;
  decode(image: RawImage): Pixels;
}

/** Throws an Error that names what is wrong with the image. */
export function pixelsOf(image: RawImage): Pixels {
  return encodingOf(image).decode(image);
}

/** Checks the image's sizes against each other, before anything is allocated for it. */
export function encodingOf({ width, height, encoding: name, step, data }: RawImage): Encoding {
  const encoding = ENCODINGS.get(name.toLowerCase());
  if (!encoding) throw new Error(`its encoding, "${name.slice(0, 40)}", is not supported`);
  const size = `${width} × ${height}`;
  if (width < 2 || height < 2) throw new Error(`it has only ${size} pixels`);
  if (width * height > MAX_PIXELS) throw new Error(`${size} is over ${MAX_PIXELS} pixels`);
  if (encoding.paired && width % 2 === 1) throw new Error(`${name} needs an even width`);
  if (step < width * encoding.bytes) {
    throw new Error(`its step of ${step} bytes is too short for ${width} pixels of ${name}`);
  }
  const needed = step * Math.ceil(height * (encoding.rows ?? 1));
  if (data.length < needed) {
    throw new Error(`it has ${data.length} bytes, and ${size} of ${name} needs ${needed}`);
  }
  return encoding;
}

/** The value of a pixel of an image with one channel of 16-bit integers or of floats. */
export function valueReader({ data, step, encoding, isBigEndian }: RawImage) {
  const view = new DataView(data.buffer, data.byteOffset, data.length);
  return isFloat(encoding)
    ? (x: number, y: number) => view.getFloat32(y * step + 4 * x, !isBigEndian)
    : (x: number, y: number) => view.getUint16(y * step + 2 * x, !isBigEndian);
}

export const isFloat = (encoding: string) => encoding.toLowerCase() === "32fc1";

/** `order` gives the place of each output channel in a pixel. Of a 16-bit sample the high byte is kept. */
function interleaved(samples: number, order: number[], sampleBytes = 1): Encoding {
  const bytes = samples * sampleBytes;
  const channels = order.length as 1 | 3;
  return {
    bytes,
    decode({ width, height, step, data, isBigEndian }) {
      const out = new Uint8Array(width * height * channels);
      const high = isBigEndian ? 0 : sampleBytes - 1;
      for (const [channel, place] of order.entries()) {
        for (let y = 0, to = channel; y < height; y++) {
          let from = y * step + place * sampleBytes + high;
          for (let x = 0; x < width; x++, from += bytes, to += channels) {
            out[to] = data[from] as number;
          }
        }
      }
      return { width, height, channels, data: out };
    },
  };
}

/** Depth and thermal images use a small part of their range, so it is stretched from black to white. */
function stretched(bytes: number): Encoding {
  return {
    bytes,
    decode(image) {
      const { width, height } = image;
      const valueAt = valueReader(image);
      const values = new Float32Array(width * height);
      let [least, most] = [Infinity, -Infinity];
      for (let i = 0; i < values.length; i++) {
        const value = valueAt(i % width, Math.floor(i / width));
        // Zero, NaN and infinity all stand for no reading.
        const isReading = value !== 0 && Number.isFinite(value);
        values[i] = isReading ? value : NaN;
        if (isReading && value < least) least = value;
        if (isReading && value > most) most = value;
      }
      const scale = 255 / (most - least || 1);
      const data = new Uint8ClampedArray(values.map((value) => (value - least) * scale));
      return { width, height, channels: 1, data };
    },
  };
}

/** Where a row's brightness and colour begin, and how far apart their samples are. */
type YuvRow = [y: number, yStride: number, u: number, v: number, colourStride: number];

/** BT.601 with the limited range that USB cameras send. */
function yuv(bytes: number, rows: number, rowAt: (row: number, image: RawImage) => YuvRow) {
  const decode = (image: RawImage): Pixels => {
    const { width, height, data } = image;
    const out = new Uint8ClampedArray(width * height * 3);
    for (let row = 0, to = 0; row < height; row++) {
      const [yAt, yStride, uAt, vAt, colourStride] = rowAt(row, image);
      for (let x = 0; x < width; x++) {
        const light = 1.164 * ((data[yAt + x * yStride] as number) - 16);
        const u = (data[uAt + (x >> 1) * colourStride] as number) - 128;
        const v = (data[vAt + (x >> 1) * colourStride] as number) - 128;
        out[to++] = light + 1.596 * v;
        out[to++] = light - 0.392 * u - 0.813 * v;
        out[to++] = light + 2.017 * u;
      }
    }
    return { width, height, channels: 3, data: out };
  };
  return { bytes, rows, paired: true, decode };
}

const packedYuv = (y: number, u: number, v: number) =>
  yuv(2, 1, (row, { step }) => [row * step + y, 2, row * step + u, row * step + v, 4]);

const planarYuv = (u: number, v: number) =>
  yuv(1, 1.5, (row, { step, height }) => {
    const colour = (height + (row >> 1)) * step;
    return [row * step, 1, colour + u, colour + v, 2];
  });

/** Each 2 × 2 cell of the sensor becomes one pixel, so the picture has half the width and height. */
function bayer(pattern: string, bytes: number): Encoding {
  return {
    bytes,
    decode({ width: columns, height: rows, step, data, isBigEndian }) {
      const [width, height] = [columns >> 1, rows >> 1];
      const out = new Uint8Array(width * height * 3);
      for (const [channel, colour] of [..."rgb"].entries()) {
        const place = pattern.indexOf(colour);
        const first = (place >> 1) * step + (place & 1) * bytes + (isBigEndian ? 0 : bytes - 1);
        for (let y = 0, to = channel; y < height; y++) {
          for (let x = 0; x < width; x++, to += 3) {
            out[to] = data[first + 2 * (y * step + x * bytes)] as number;
          }
        }
      }
      return { width, height, channels: 3, data: out };
    },
  };
}

const RGB = [0, 1, 2];
const BGR = [2, 1, 0];

const ENCODINGS = new Map<string, Encoding>([
  ...Object.entries({
    rgb8: interleaved(3, RGB),
    rgba8: interleaved(4, RGB),
    rgb16: interleaved(3, RGB, 2),
    rgba16: interleaved(4, RGB, 2),
    bgr8: interleaved(3, BGR),
    bgra8: interleaved(4, BGR),
    bgr16: interleaved(3, BGR, 2),
    bgra16: interleaved(4, BGR, 2),
    // OpenCV's own types, which name no order of colours. Its own is BGR.
    "8uc3": interleaved(3, BGR),
    "8uc4": interleaved(4, BGR),
    "8uc1": interleaved(1, [0]),
    mono8: interleaved(1, [0]),
    mono16: stretched(2),
    "16uc1": stretched(2),
    "32fc1": stretched(4),
    yuv422: packedYuv(1, 0, 2),
    uyvy: packedYuv(1, 0, 2),
    yuv422_yuy2: packedYuv(0, 1, 3),
    yuyv: packedYuv(0, 1, 3),
    nv12: planarYuv(0, 1),
    nv21: planarYuv(1, 0),
  }),
  ...["rggb", "bggr", "gbrg", "grbg"].flatMap((pattern): [string, Encoding][] => [
    [`bayer_${pattern}8`, bayer(pattern, 1)],
    [`bayer_${pattern}16`, bayer(pattern, 2)],
  ]),
]);
