import { z } from "zod";
import { baseSchema } from "../../protocol/profile.js";
import { placeSchema, siteNameSchema, zoneSchema } from "../../protocol/site.js";

const positive = z.number().positive();

const simSchema = z.strictObject({
  worldFile: z.string().optional().describe("A ROS map file; an empty floor without one"),
  start: z
    .strictObject({ x: z.number(), y: z.number(), yaw: z.number() })
    .default({ x: 0, y: 0, yaw: 0 }),
  lidar: z
    .strictObject({
      beams: z.int().min(8).max(8192).default(360),
      fieldOfView: positive.max(360).default(360).describe("Degrees"),
      range: positive.default(12).describe("Metres"),
      rate: positive.max(100).default(20).describe("Scans a second"),
    })
    .prefault({}),
});

export const baseSections = {
  base: baseSchema,
  sim: simSchema.prefault({}),
  places: z.record(siteNameSchema, placeSchema).default({}),
  zones: z.record(siteNameSchema, zoneSchema).default({}),
};
