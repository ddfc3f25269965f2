import { z } from "zod";
import { baseSchema } from "../../protocol/profile.js";
import { byName, placeSchema, zoneSchema } from "../../protocol/site.js";

const positive = z.number().positive();

const poseSchema = z
  .strictObject({ x: z.number(), y: z.number(), yaw: z.number() })
  .default({ x: 0, y: 0, yaw: 0 });

const simSchema = z.strictObject({
  worldFile: z.string().optional().describe("A ROS map file; an empty floor without one"),
  start: poseSchema.describe("Where the robot starts"),
  latency: z.number().min(0).max(1).default(0).describe("Seconds until a command takes effect"),
  lidar: z
    .strictObject({
      beams: z.int().min(8).max(8192).default(360).describe("Beams in one scan"),
      fieldOfView: positive.min(10).max(360).default(360).describe("Degrees"),
      range: positive.default(12).describe("Metres"),
      rangeMin: positive.default(0.05).describe("Metres within which it gives no return"),
      noise: positive.default(0.001).describe("The largest error of a range, in metres"),
      rate: positive.min(1).max(100).default(20).describe("Scans a second"),
      mount: poseSchema.describe("Where it sits on the base"),
    })
    .prefault({}),
});

export const baseSections = {
  base: baseSchema,
  sim: simSchema.prefault({}),
  places: byName(placeSchema).default({}).describe("Destinations for go_to"),
  zones: byName(zoneSchema).default({}).describe("Geofences and named areas"),
};
