import { readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import * as z from "zod";
import { YamlFile } from "../../config/yaml-file.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import { FREE, type GridMap, OCCUPIED, UNKNOWN } from "../../protocol/sensors.js";
import { decodeImage, type MapImage, MOST_PIXELS } from "./map-image.js";

const MOST_BYTES = 4 * MOST_PIXELS;
const share = z.number().min(0).max(1);

const mapSchema = z
  .object({
    image: z.string().min(1),
    mode: z
      .string()
      .toLowerCase()
      .pipe(z.enum(["trinary", "scale", "raw"]))
      .default("trinary"),
    resolution: z.number().min(0.001).max(10),
    origin: z.tuple([z.number(), z.number(), z.number()]),
    negate: z.literal([0, 1, false, true]).default(0),
    occupied_thresh: share,
    free_thresh: share,
  })
  .refine((map) => map.free_thresh <= map.occupied_thresh, {
    path: ["free_thresh"],
    message: "expected at most occupied_thresh",
  });

type MapSettings = z.infer<typeof mapSchema>;

/** Reads a map as ROS's map_server does: a YAML file that names an image. */
export function readMapFile(file: string): GridMap {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw new Refusal("not_found", `the map ${file} is not a file`);
  if (/\.(pgm|png)$/i.test(file))
    throw new Refusal("invalid_args", `${file}: expected the map's YAML file, not its image`);
  const settings = new YamlFile(file).read(mapSchema);
  const image = readImage(resolve(dirname(file), settings.image));
  const { width, height } = image;
  const cells = new Uint8Array(width * height);
  for (let row = 0; row < height; row++) {
    const first = (height - 1 - row) * width;
    for (let column = 0; column < width; column++)
      cells[row * width + column] = classify(image, first + column, settings);
  }
  const [x, y, yaw] = settings.origin;
  return { resolution: settings.resolution, origin: { x, y, yaw }, width, height, cells };
}

function readImage(file: string): MapImage {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile()) throw new Error("the map's image is not a file");
    if (stats.size > MOST_BYTES) throw new Error(`it is larger than ${MOST_BYTES} bytes`);
    return decodeImage(readFileSync(file));
  } catch (error) {
    throw new Refusal("invalid_args", `${file}: ${problemOf(error).reason}`);
  }
}

function classify(image: MapImage, pixel: number, settings: MapSettings): number {
  if (image.opacity && image.opacity(pixel) < 1) return UNKNOWN;
  const shade = image.shade(pixel);
  let occupancy = settings.negate ? shade : 1 - shade;
  // A raw pixel is the occupancy in percent, and anything above 100 is unknown.
  if (settings.mode === "raw") occupancy = Math.round(shade * 255) / 100;
  if (occupancy > 1) return UNKNOWN;
  if (occupancy > settings.occupied_thresh) return OCCUPIED;
  return occupancy < settings.free_thresh ? FREE : UNKNOWN;
}
