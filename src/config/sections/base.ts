import * as z from "zod";
import { baseSchema } from "../../protocol/profile.js";
import { byName, placeSchema, zoneSchema } from "../../protocol/site.js";

const positive = z.number().positive();
const share = z.number().min(0).max(1);

const poseSchema = z
  .strictObject({ x: z.number(), y: z.number(), yaw: z.number() })
  .default({ x: 0, y: 0, yaw: 0 });

const simSchema = z.strictObject({
  worldFile: z
    .string()
    .optional()
    .describe("A ROS map file for the simulated world. Without one, the floor is empty"),
  start: poseSchema.describe("Where the robot starts"),
  latency: z.number().min(0).max(1).default(0).describe("Seconds until a command takes effect"),
  steeringTime: positive
    .default(0.4)
    .describe("Seconds that a car needs to steer from lock to lock"),
  seed: z.int().default(1).describe("The same seed gives the same noise and the same walks"),
  deadBand: z
    .strictObject({
      speed: z.number().min(0).default(0).describe("m/s below which the motors do not turn"),
      turnSpeed: z.number().min(0).default(0).describe("rad/s below which the motors do not turn"),
    })
    .prefault({}),
  drift: z
    .number()
    .min(0)
    .max(0.2)
    .default(0)
    .describe("Odometry's error, as a share of the motion"),
  localizationNoise: z
    .number()
    .min(0)
    .max(0.1)
    .default(0)
    .describe("The largest error of the pose on the map, in metres"),
  people: z
    .array(
      z.strictObject({
        route: z
          .array(z.tuple([z.number(), z.number()]))
          .min(1)
          .max(256)
          .describe(
            "The points that the person walks between, there and back. With one point, the person stands still",
          ),
        speed: positive.max(3).default(1).describe("The walking speed, in m/s"),
        pause: z
          .number()
          .min(0)
          .default(3)
          .describe("The most seconds that the person stands at a point"),
      }),
    )
    .max(32)
    .default([])
    .describe("Simulated people. They walk around the robot, and never into it"),
  battery: z
    .strictObject({
      start: share.default(1).describe("The charge at the start, from 0 to 1"),
      drainPerSecond: share.default(0.00002).describe("The charge that is lost each second"),
      drainPerMetre: share
        .default(0.0002)
        .describe("The further charge that is lost for each metre driven"),
      chargePerSecond: share
        .default(0.002)
        .describe("The charge that is gained each second at `charging.place`"),
      floor: share
        .optional()
        .describe(
          "The charge below which it does not drain. The default is 0 with a charger, and 0.3 without",
        ),
    })
    .prefault({}),
  lidar: z
    .strictObject({
      beams: z.int().min(8).max(8192).default(360).describe("Beams in one scan"),
      fieldOfView: positive.min(10).max(360).default(360).describe("The field of view, in degrees"),
      range: positive.default(12).describe("The longest range, in metres"),
      rangeMin: z
        .number()
        .min(0)
        .default(0.05)
        .describe("The `range_min` that the lidar reports, in metres"),
      blindZone: z
        .number()
        .min(0)
        .default(0)
        .describe("Metres within which the lidar is really blind, whatever its `range_min` says"),
      noise: positive.default(0.001).describe("The largest error of a range, in metres"),
      lostBeams: z.number().min(0).max(1).default(0).describe("The share of beams that are lost"),
      rate: positive.min(1).max(100).default(20).describe("Scans a second"),
      delay: z.number().min(0).max(1).default(0).describe("Seconds until a scan arrives"),
      mount: poseSchema.describe("The lidar's pose on the base"),
    })
    .prefault({}),
});

export type SimConfig = z.output<typeof simSchema>;

export const baseSections = {
  base: baseSchema,
  sim: simSchema.prefault({}),
  places: byName(placeSchema).default({}).describe("Destinations for go_to"),
  zones: byName(zoneSchema).default({}).describe("Geofences and named areas"),
};
