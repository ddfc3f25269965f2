import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { YamlFile } from "../config/yaml-file.js";
import { Refusal } from "../protocol/problem.js";
import { FREE, type GridMap, OCCUPIED, UNKNOWN } from "../protocol/sensors.js";

const mapSchema = z.object({
  image: z.string(),
  resolution: z.number().positive(),
  origin: z.tuple([z.number(), z.number(), z.number()]),
  negate: z.union([z.literal([0, 1]), z.boolean()]),
  occupied_thresh: z.number(),
  free_thresh: z.number(),
});

/** Reads a map as ROS's map_server saves it: a YAML file and a binary PGM. */
export function readMapFile(file: string): GridMap {
  const { image, resolution, origin, negate, ...limits } = new YamlFile(file).read(mapSchema);
  const bytes = readFileSync(resolve(dirname(file), image));
  const header = /^P5(?:\s|#.*)+(\d+)\s+(\d+)\s+255\s/.exec(bytes.toString("latin1", 0, 1024));
  if (!header) throw new Refusal("invalid_args", `${image}: expected a binary 8-bit PGM`);
  const [width, height] = [Number(header[1]), Number(header[2])];
  const cells = new Uint8Array(width * height).map((_, i) => {
    const grey =
      bytes[header[0].length + (height - 1 - Math.floor(i / width)) * width + (i % width)] ?? 0;
    const occupancy = negate ? grey / 255 : 1 - grey / 255;
    return occupancy > limits.occupied_thresh
      ? OCCUPIED
      : occupancy < limits.free_thresh
        ? FREE
        : UNKNOWN;
  });
  return {
    resolution,
    origin: { x: origin[0], y: origin[1], yaw: origin[2] },
    width,
    height,
    cells,
  };
}
