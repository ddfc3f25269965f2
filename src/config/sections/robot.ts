import { z } from "zod";
import { nameSchema } from "../../protocol/envelope.js";
import { sides } from "../../protocol/sensors.js";

export const rosName = z
  .string()
  .regex(/^(~\/|\/)?[A-Za-z_]\w*(\/[A-Za-z_]\w*)*$/, "expected a ROS name, such as base/cmd_vel");

const hazardFields = z.strictObject({
  kind: z
    .enum(["stop", "bumper", "cliff", "limit"])
    .describe("A hardware stop, a bumper, a cliff sensor, or a way that the base refuses to go"),
  side: z
    .enum(sides)
    .optional()
    .describe(
      "The side that it is about; without it, only a jog moves the base off a bumper or a cliff",
    ),
  topic: rosName.describe("Its topic"),
  fallbackTopic: rosName.optional().describe("Read in its place while nothing publishes it"),
  type: z.string().default("std_msgs/msg/Bool").describe("The topic's message type"),
  field: z
    .string()
    .default("data")
    .describe("The field to read; dots lead into messages and lists"),
  activeWhen: z
    .array(z.union([z.boolean(), z.number(), z.string()]))
    .min(1)
    .default([true])
    .describe("The field's values that mean danger"),
  timeout: z.number().positive().optional().describe("Seconds of silence that count as danger"),
});

const hazardSchema = hazardFields.refine(({ kind, side }) => kind !== "limit" || side, {
  path: ["side"],
  error: "a limit needs one: the side towards which the base refuses to move",
});

const depthTopicsSchema = z
  .strictObject({
    points: rosName.optional().describe("A PointCloud2 topic"),
    image: rosName.optional().describe("Or a rectified depth Image topic, in 16UC1 or 32FC1"),
    info: rosName.optional().describe("The image's CameraInfo topic; `camera_info` beside it"),
  })
  .refine(({ points, image }) => !points !== !image, "expected either points or image");

const nav2Schema = z.strictObject({
  action: rosName.default("navigate_to_pose").describe("The NavigateToPose action"),
  cmdVel: rosName
    .default("nav2_cmd_vel")
    .describe("Where Nav2 publishes every velocity, recoveries included, for the guard to pass on"),
  tolerance: z.number().positive().default(0.3).describe("Metres from a goal that count as there"),
  yawTolerance: z.number().positive().default(0.3).describe("Radians, for a goal with a yaw"),
  timeout: z.number().positive().max(86_400).default(900).describe("Seconds that a goal may take"),
});

const rosSchema = z.strictObject({
  cmdVel: rosName.default("cmd_vel").describe("The base's velocity topic, or a twist_mux input"),
  cmdVelType: z
    .enum(["auto", "Twist", "TwistStamped"])
    .default("auto")
    .describe("`auto` takes the type that the topic's subscriber uses"),
  scans: z
    .record(z.string(), rosName)
    .default({})
    .describe("LaserScan topics, by the names in base.lidars; `scan` for one that is not listed"),
  depth: z
    .record(z.string(), depthTopicsSchema)
    .default({})
    .describe("Topics, by the names in base.depthSensors"),
  ranges: z
    .record(z.string(), rosName)
    .default({})
    .describe("Range topics, by the names in base.rangeSensors"),
  odometry: rosName
    .default("odom")
    .describe("The Odometry topic; its child frame is the base's centre of rotation"),
  battery: rosName.default("battery_state").describe("The BatteryState topic"),
  batteryFull: z
    .literal([1, 100])
    .optional()
    .describe("The `percentage` of a full battery; 1, until a far higher value is seen"),
  map: rosName.default("map").describe("The OccupancyGrid topic, read if base.frame is `map`"),
  mapFrame: z.string().min(1).default("map").describe("The map's frame in TF"),
  hazards: z.record(nameSchema, hazardSchema).default({}).describe("Inputs that stop the base"),
  nav2: nav2Schema.optional().describe("If present, even as `{}`, `go_to` goes through Nav2"),
  allowRelease: z
    .boolean()
    .default(false)
    .describe("Let anything on the ROS graph release the stop, through ~/release"),
  useSimTime: z.boolean().default(false).describe("Read stamps against /clock, as use_sim_time"),
});

export type RosConfig = z.output<typeof rosSchema>;
export type HazardConfig = z.output<typeof hazardSchema>;
export type Nav2Config = z.output<typeof nav2Schema>;

export const robotSections = {
  robot: z.strictObject({
    id: nameSchema.describe("Its name in MQTT topics"),
    driver: z.enum(["sim", "ros2"]).describe("The built-in simulator, or a ROS 2 robot"),
    watchOnly: z.boolean().default(false).describe("Run everything, but send the robot nothing"),
  }),
  ros: rosSchema.prefault({}),
};
