// Turns a vision_msgs message into detections. No I/O.
import type { DetectorConfig } from "../config/sections/cameras.js";
import type { DetectionMessage } from "../drivers/ros2/camera-types.js";
import type { Lens } from "../drivers/ros2/depth-messages.js";
import type { Transform, Vector } from "../drivers/ros2/messages.js";
import { apply } from "../drivers/ros2/transforms.js";
import type { Detection } from "../protocol/camera.js";
import { encodingOf, isFloat, type RawImage, valueReader } from "./pixels.js";

/** The strongest are kept, so that an observation stays short. */
const MOST_DETECTIONS = 32;
const LONGEST_NAME = 64;
/** Depth is read on a grid of this many points a side, over the middle third of a box. */
const SAMPLES = 7;

type Box = NonNullable<DetectionMessage["box"]>;

export interface DepthView {
  image: RawImage;
  lens: Lens;
  /** Where the depth image's optical frame is on the base. */
  mount: Transform;
}

/** `mount` is where the message's frame is on the base. Without it, its own positions are of no use. */
export function detectionsOf(
  messages: DetectionMessage[],
  { minScore, labels }: Pick<DetectorConfig, "minScore" | "labels">,
  { mount, depth }: { mount?: Transform; depth?: DepthView },
): Detection[] {
  return messages
    .flatMap((message) => {
      const [best] = message.results.filter(({ score }) => isUsable(score, minScore)).sort(byScore);
      return best ? { ...message, ...best } : [];
    })
    .sort(byScore)
    .slice(0, MOST_DETECTIONS)
    .map(({ class_id, score, id, position: stated, centre, box: anyBox }) => {
      const box = anyBox && allFinite(anyBox) ? anyBox : undefined;
      // An OAK-D gives metres in the hypothesis, and pixels in a 3D box. A 2D detector may put
      // pixels in the hypothesis, and then leaves z at zero.
      const own = [stated, centre].find((point) => point && hasDepth(point, !!anyBox));
      const position = own && mount ? apply(mount, own) : box && depth && pointBehind(box, depth);
      const name = (/^\d+$/.test(class_id) && labels[Number(class_id)]) || class_id;
      return {
        class: name.slice(0, LONGEST_NAME),
        score: Math.round(score * 1000) / 1000,
        ...(id && { id: id.slice(0, LONGEST_NAME) }),
        ...(box && { box: inWholePixels(box) }),
        ...(position && allFinite(position) && { position }),
      };
    });
}

const isUsable = (score: number, least: number) => Number.isFinite(score) && score >= least;
const byScore = (a: { score: number }, b: { score: number }) => b.score - a.score;
const allFinite = (numbers: Box | Vector) => Object.values(numbers).every(Number.isFinite);
const hasDepth = ({ x, y, z }: Vector, isFlat: boolean) => z !== 0 || (!isFlat && (x || y) !== 0);

function inWholePixels({ x, y, width, height }: Box): Box {
  const { round } = Math;
  return { x: round(x), y: round(y), width: round(width), height: round(height) };
}

/** Throws an Error that says why the image cannot give depths. */
export function requireDepth(image: RawImage): void {
  encodingOf(image);
  if (!/^(16uc1|mono16|32fc1)$/i.test(image.encoding)) {
    throw new Error(`its encoding, ${image.encoding}, is neither 16UC1 nor 32FC1`);
  }
}

/** Locates a box in 3-D by its median depth, since the box also includes some background. */
function pointBehind(box: Box, { image, lens, mount }: DepthView): Vector | undefined {
  const valueAt = valueReader(image);
  const metres = isFloat(image.encoding) ? 1 : 0.001;
  const offsets = Array.from({ length: SAMPLES }, (_, i) => (i / (SAMPLES - 1) - 0.5) / 3);
  // An aligned depth image may have fewer pixels than the detector's.
  const inside = (centre: number, size: number, from: number, to: number) =>
    offsets
      .map((offset) => Math.floor(((centre + offset * size) * to) / from))
      .filter((pixel) => pixel >= 0 && pixel < to);
  const columns = inside(box.x, box.width, lens.width, image.width);
  const depths = inside(box.y, box.height, lens.height, image.height)
    .flatMap((y) => columns.map((x) => valueAt(x, y) * metres))
    .filter((depth) => depth > 0 && depth < Infinity)
    .sort((a, b) => a - b);
  const z = depths[depths.length >> 1];
  if (z === undefined) return undefined;
  const { fx, fy, cx, cy } = lens;
  return apply(mount, { x: ((box.x - cx) / fx) * z, y: ((box.y - cy) / fy) * z, z });
}
