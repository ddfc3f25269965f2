// Takes an even sample of a cloud or a depth image, so that a large one costs no more to judge.
// Each function returns the rays, or what is wrong, as the end of a sentence about the reading.
import { HIT, MISS, type Rays, TOO_CLOSE } from "../../protocol/depth.js";
import type { DepthImage, Lens, PointCloud } from "./depth-messages.js";

/** Every fourth pixel each way of 640 × 480, which is about every half degree. */
const MOST_RAYS = 19_200;
/** A 3-D lidar's rays cover a whole turn, so a cloud this small is not thinned at all. */
const SMALL_CLOUD = 40_000;
/** Twice a 1920 × 1080 camera's. */
const MOST_POINTS = 2 ** 22;
/** By PointField's datatype. */
const FLOAT_BYTES: Record<number, number> = { 7: 4, 8: 8 };
/** By encoding. Integers are millimetres, and floats are metres. */
const PIXEL_BYTES = new Map([
  ["16UC1", 2],
  ["mono16", 2],
  ["32FC1", 4],
]);
/** Stereo cameras give their largest number where they found no match. */
const SATURATED = 0xffff;
/** A lens that is said to see wider than 160° each way is described wrongly. */
const WIDEST = Math.tan((80 * Math.PI) / 180);
const GOLDEN = (Math.sqrt(5) - 1) / 2;

export const isDepthEncoding = (encoding: string) => PIXEL_BYTES.has(encoding);

const viewOf = (data: Uint8Array) => new DataView(data.buffer, data.byteOffset, data.length);

function sizeFlaw(width: number, height: number, size: number, step: number, data: Uint8Array) {
  const shape = `${width} × ${height}`;
  if (width * height > MOST_POINTS) return `has ${shape} points, and the most is ${MOST_POINTS}`;
  if (step < width * size) return `has rows of ${step} bytes, too short for ${width} points`;
  const needed = (height - 1) * step + width * size;
  if (width * height === 0 || data.length >= needed) return undefined;
  return `has ${data.length} bytes, where ${shape} points need ${needed}`;
}

export function raysOfCloud(cloud: PointCloud): Rays | string {
  const { width, height, pointStep, data } = cloud;
  const total = width * height;
  if (total === 0) return { ends: new Float32Array(), kinds: new Uint8Array() };
  // A single row needs no step, and a filter that drops points may leave the old one.
  const rowStep = height === 1 ? width * pointStep : cloud.rowStep;
  const fields = ["x", "y", "z"].flatMap((axis) => cloud.fields.find((f) => f.name === axis) ?? []);
  const size = FLOAT_BYTES[fields[0]?.datatype ?? 0];
  if (fields.length < 3 || !size || fields.some(({ datatype }) => FLOAT_BYTES[datatype] !== size)) {
    return "has no fields x, y and z that are all float32 or all float64";
  }
  if (fields.some(({ offset }) => offset + size > pointStep)) {
    return `has a field outside its points of ${pointStep} bytes`;
  }
  const flaw = sizeFlaw(width, height, pointStep, rowStep, data);
  if (flaw) return flaw;

  const [bytes, isLittle] = [viewOf(data), !cloud.isBigEndian];
  const read = (at: number) =>
    size === 4 ? bytes.getFloat32(at, isLittle) : bytes.getFloat64(at, isLittle);
  const [atX, atY, atZ] = fields.map(({ offset }) => offset) as [number, number, number];
  const samples = total <= SMALL_CLOUD ? total : MOST_RAYS;
  const stride = total / samples;
  const ends = new Float32Array(3 * samples);
  let count = 0;
  for (let sample = 0; sample < samples; sample++) {
    // An even stride could take the same few columns of every row, and miss a pole between them.
    const turns = sample * GOLDEN;
    const index = Math.floor(sample * stride + (turns - Math.floor(turns)) * Math.floor(stride));
    const row = Math.floor(index / width);
    const start = row * rowStep + (index - row * width) * pointStep;
    const x = read(start + atX);
    const y = read(start + atY);
    const z = read(start + atZ);
    // Drivers mark a point that they could not measure with NaN, or put it at the origin.
    if (!Number.isFinite(x + y + z) || (x === 0 && y === 0 && z === 0)) continue;
    ends[3 * count] = x;
    ends[3 * count + 1] = y;
    ends[3 * count + 2] = z;
    count++;
  }
  return { ends: ends.subarray(0, 3 * count), kinds: new Uint8Array(count).fill(HIT) };
}

/** The rays are in the optical frame: x to the right, y down and z ahead. */
export function raysOfImage(image: DepthImage, lens: Lens): Rays | string {
  const { width, height, encoding, step, data } = image;
  const size = PIXEL_BYTES.get(encoding);
  if (!size) return `is encoded as ${JSON.stringify(encoding.slice(0, 32))}, not 16UC1 or 32FC1`;
  const flaw = sizeFlaw(width, height, size, step, data) ?? lensFlaw(lens, image);
  if (flaw) return flaw;

  const [bytes, isLittle] = [viewOf(data), !image.isBigEndian];
  const depthAt = (at: number) => {
    if (size === 4) return bytes.getFloat32(at, isLittle);
    const millimetres = bytes.getUint16(at, isLittle);
    return millimetres === SATURATED ? 0 : millimetres / 1000;
  };
  const stride = Math.ceil(Math.sqrt((width * height) / MOST_RAYS));
  const most = Math.ceil(width / stride) * Math.ceil(height / stride);
  const [ends, kinds] = [new Float32Array(3 * most), new Uint8Array(most)];
  let count = 0;
  for (let top = 0, band = 0; top < height; top += stride, band++) {
    for (let left = 0, block = 0; left < width; left += stride, block++) {
      // Each block gives another of its pixels, so that no row or column is passed over.
      const u = Math.min(width - 1, left + (band % stride));
      const v = Math.min(height - 1, top + (block % stride));
      const depth = depthAt(v * step + u * size);
      const isHit = depth > 0 && depth < Infinity;
      const z = isHit ? depth : 1;
      ends[3 * count] = ((u - lens.cx) / lens.fx) * z;
      ends[3 * count + 1] = ((v - lens.cy) / lens.fy) * z;
      ends[3 * count + 2] = z;
      kinds[count++] = isHit ? HIT : depth === -Infinity ? TOO_CLOSE : MISS;
    }
  }
  return { ends, kinds };
}

function lensFlaw({ width, height, fx, fy, cx, cy }: Lens, image: DepthImage): string | undefined {
  if (width !== image.width || height !== image.height) {
    return `is ${image.width} × ${image.height}, but its CameraInfo is for ${width} × ${height}`;
  }
  const fits = (focal: number, centre: number, pixels: number) =>
    focal < Infinity && Math.max(Math.abs(centre), Math.abs(pixels - centre)) < WIDEST * focal;
  if (width * height > 0 && fits(fx, cx, width) && fits(fy, cy, height)) return undefined;
  return "has a CameraInfo that is not calibrated";
}
