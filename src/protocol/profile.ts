import { z } from "zod";
import { polygonSchema } from "./site.js";

const positive = z.number().positive();

const lidarSchema = z.strictObject({
  noReturn: z.enum(["free", "unknown"]).describe("What a beam with no return means"),
  timeout: positive.max(2).default(0.3).describe("Seconds after which its last scan is stale"),
});

/** The `base` section: what the controller and the guard know about the machine. */
export const baseSchema = z.strictObject({
  footprint: polygonSchema.describe("The outline, in metres from the centre of rotation"),
  maxSpeed: positive.describe("m/s"),
  maxTurnSpeed: positive.describe("rad/s"),
  acceleration: positive.describe("m/s², the least that the base achieves when it brakes"),
  turnAcceleration: positive.describe("rad/s², likewise"),
  maxDriveDistance: positive.default(10).describe("The longest single drive, in metres"),
  brakeLatency: positive.default(0.1).describe("Seconds from a zero command until it brakes"),
  margin: positive.default(0.05).describe("Metres kept clear around the footprint"),
  goalTolerance: positive.default(0.1).describe("Metres from a goal that count as there"),
  frame: z.enum(["map", "odom"]).default("odom").describe("The frame of places and zones"),
  mapFile: z.string().optional().describe("A ROS map file that path search starts from"),
  lidars: z.record(z.string(), lidarSchema),
});

export type BaseProfile = z.infer<typeof baseSchema>;
