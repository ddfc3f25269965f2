import * as z from "zod";
import { contains, reachOf } from "../geometry/polygon.js";
import { depthSensorSchema, rangeSensorSchema } from "./depth-profile.js";
import { polygonSchema } from "./site.js";

const positive = z.number().positive();

export const MAX_MASKS = 16;

const lidarSchema = z.strictObject({
  noReturn: z.enum(["free", "unknown"]).describe("What a beam with no return means"),
  unfiltered: z
    .boolean()
    .default(false)
    .describe(
      "Set this if no filter blanks the scan. `noReturn` then also applies to bearings that have never had a return",
    ),
  timeout: positive.max(2).default(0.3).describe("Seconds after which its last scan is stale"),
  emptyScanSpeed: positive
    .optional()
    .describe(
      "The speed in m/s that is allowed while a scan has no return at all. By default such a scan is a fault",
    ),
});

const baseFields = z.strictObject({
  kind: z
    .enum(["differential", "omni", "ackermann"])
    .default("differential")
    .describe("Whether the base turns on the spot, also moves sideways, or steers like a car"),
  turningRadius: positive
    .max(20)
    .optional()
    .describe(
      "For `ackermann`: the smallest turning radius in metres, at the middle of the rear axle",
    ),
  footprint: polygonSchema
    .refine((outline) => contains(outline, [0, 0]), "expected an outline around (0, 0)")
    .refine((outline) => reachOf(outline) <= 5, "expected metres: no corner over 5 from (0, 0)")
    .describe("The base's outline as [x, y] corners, in metres from the centre of rotation"),
  masks: z
    .array(polygonSchema)
    .max(MAX_MASKS)
    .default([])
    .describe(
      "Polygons in which sensor returns come from the robot's own parts, such as a cable or a mast",
    ),
  maxSpeed: positive.max(5).describe("The top speed, in m/s"),
  maxSidewaysSpeed: positive
    .optional()
    .describe("For `omni`: the top sideways speed in m/s, if it is less than `maxSpeed`"),
  maxTurnSpeed: positive.max(10).describe("The top turn rate, in rad/s"),
  acceleration: positive.describe("The weakest deceleration that the base achieves, in m/s²"),
  turnAcceleration: positive.describe(
    "The weakest angular deceleration that it achieves, in rad/s²",
  ),
  maxDriveDistance: positive.default(10).describe("The longest single drive, in metres"),
  brakeLatency: positive
    .default(0.1)
    .describe("Seconds from a zero command until the base begins to brake"),
  margin: z
    .number()
    .min(0.01)
    .max(1)
    .default(0.05)
    .describe("Metres kept clear around the footprint"),
  goalTolerance: positive.default(0.1).describe("The goal tolerance, in metres"),
  frame: z.enum(["map", "odom"]).default("odom").describe("The frame of places and zones"),
  mapFile: z.string().optional().describe("A ROS map file that path search starts from"),
  lidars: z
    .record(z.string(), lidarSchema)
    .default({})
    .describe("Every 2-D lidar, by a name of your choice"),
  depthSensors: z
    .record(z.string(), depthSensorSchema)
    .default({})
    .describe("Every depth camera and 3-D lidar, by a name of your choice"),
  rangeSensors: z
    .record(z.string(), rangeSensorSchema)
    .default({})
    .describe("Every sonar and infrared range sensor, by a name of your choice"),
  frameHeight: z
    .number()
    .min(0)
    .max(2)
    .default(0)
    .describe("Metres from the floor up to odometry's child frame, for depth and range sensors"),
  odometryTimeout: positive.max(2).default(0.3).describe("Seconds after which odometry is stale"),
  localizationTimeout: positive
    .default(3)
    .describe("Seconds after which the transform from map to odometry is stale"),
  stallTimeout: positive
    .default(2)
    .describe("Seconds of commanded motion with no movement, after which a step ends as `stalled`"),
  memory: z
    .strictObject({
      seconds: positive
        .default(30)
        .describe("Seconds for which space stays known free after it was seen"),
      distance: positive.default(3).describe("Metres of travel for which space stays known free"),
    })
    .prefault({}),
  creep: z
    .strictObject({
      speed: positive
        .max(0.2)
        .describe("The top speed in m/s of any part of the robot that moves into unseen space"),
      distance: positive.max(2).describe("Metres of such motion in one step"),
    })
    .optional()
    .describe("Allows slow motion into unseen space. Such a step always needs a person's approval"),
  battery: z
    .strictObject({
      low: z
        .number()
        .min(0)
        .max(1)
        .default(0.1)
        .describe(
          "The charge, from 0 to 1, below which the robot may only be jogged or go to one of `homes`",
        ),
      homes: z
        .array(z.string())
        .default(["dock"])
        .describe("The places to which it may go on a low battery"),
    })
    .prefault({}),
});

/** The `base` section: what the controller and the guard know about the machine. */
export const baseSchema = baseFields
  .refine((base) => base.kind !== "ackermann" || base.turningRadius !== undefined, {
    path: ["turningRadius"],
    error: "an ackermann base needs one: its wheelbase / tan(its greatest steering angle)",
  })
  .refine((base) => base.kind === "ackermann" || base.turningRadius === undefined, {
    path: ["turningRadius"],
    error: "only a base of the kind ackermann has one",
  })
  .refine((base) => base.kind === "omni" || base.maxSidewaysSpeed === undefined, {
    path: ["maxSidewaysSpeed"],
    error: "only a base of the kind omni has one",
  });

export type LidarSettings = z.infer<typeof lidarSchema>;
export type BaseProfile = z.infer<typeof baseSchema>;
/** How a base can move. Only a car has a turning radius. */
export type Kinematics = Pick<BaseProfile, "kind" | "turningRadius">;
