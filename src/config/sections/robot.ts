import * as z from "zod";
import { nameSchema } from "../../protocol/envelope.js";
import { sides } from "../../protocol/sensors.js";

export const rosName = z
  .string()
  .regex(/^(~\/|\/)?[A-Za-z_]\w*(\/[A-Za-z_]\w*)*$/, "expected a ROS name, such as base/cmd_vel");

const hazardFields = z.strictObject({
  kind: z
    .enum(["stop", "bumper", "cliff", "limit"])
    .describe(
      "A hardware e-stop, a bumper, a cliff sensor, or a direction in which the base itself refuses to move",
    ),
  side: z
    .enum(sides)
    .optional()
    .describe(
      "The side of the base that it watches. Without it, only a jog moves the base while a bumper or cliff is active",
    ),
  topic: rosName.describe("The topic to read"),
  fallbackTopic: rosName.optional().describe("A topic to read while `topic` has no publisher"),
  type: z.string().default("std_msgs/msg/Bool").describe("The topic's message type"),
  field: z
    .string()
    .default("data")
    .describe("The field to read. Use dots for nested messages and lists, as in `detections.type`"),
  activeWhen: z
    .array(z.union([z.boolean(), z.number(), z.string()]))
    .min(1)
    .default([true])
    .describe("The field's values that mean that the hazard is active"),
  timeout: z
    .number()
    .positive()
    .optional()
    .describe("Seconds of silence after which the hazard counts as active"),
});

const hazardSchema = hazardFields.refine(({ kind, side }) => kind !== "limit" || side, {
  path: ["side"],
  error: "a limit needs one: the side towards which the base refuses to move",
});

const depthTopicsSchema = z
  .strictObject({
    points: rosName.optional().describe("A PointCloud2 topic"),
    image: rosName
      .optional()
      .describe("A rectified depth Image topic, in 16UC1 or 32FC1, instead of `points`"),
    info: rosName
      .optional()
      .describe(
        "The image's CameraInfo topic. The default is `camera_info` in the image's namespace",
      ),
  })
  .refine(({ points, image }) => !points !== !image, "expected either points or image");

const nav2Schema = z.strictObject({
  action: rosName.default("navigate_to_pose").describe("The NavigateToPose action"),
  cmdVel: rosName
    .default("nav2_cmd_vel")
    .describe("Where Nav2 publishes every velocity, recoveries included, for the guard to pass on"),
  tolerance: z.number().positive().default(0.3).describe("The goal tolerance, in metres"),
  yawTolerance: z
    .number()
    .positive()
    .default(0.3)
    .describe("The tolerance in radians, for a goal with a yaw"),
  timeout: z.number().positive().max(86_400).default(900).describe("Seconds that a goal may take"),
});

const rosSchema = z.strictObject({
  cmdVel: rosName.default("cmd_vel").describe("The base's velocity topic, or a twist_mux input"),
  cmdVelType: z
    .enum(["auto", "Twist", "TwistStamped"])
    .default("auto")
    .describe("The message type. `auto` takes the type of the topic's subscriber"),
  scans: z
    .record(z.string(), rosName)
    .default({})
    .describe("The LaserScan topic of each lidar in `base.lidars`. The default is `scan`"),
  depth: z
    .record(z.string(), depthTopicsSchema)
    .default({})
    .describe("The topics of each sensor in `base.depthSensors`"),
  ranges: z
    .record(z.string(), rosName)
    .default({})
    .describe("The Range topic of each sensor in `base.rangeSensors`"),
  odometry: rosName
    .default("odom")
    .describe("The Odometry topic; its child frame is the base's centre of rotation"),
  battery: rosName.default("battery_state").describe("The BatteryState topic"),
  batteryFull: z
    .literal([1, 100])
    .optional()
    .describe(
      "The `percentage` value of a full battery. By default it is 1, until a much higher value arrives",
    ),
  map: rosName.default("map").describe("The OccupancyGrid topic, read if base.frame is `map`"),
  mapFrame: z.string().min(1).default("map").describe("The map's frame in TF"),
  hazards: z
    .record(nameSchema, hazardSchema)
    .default({})
    .describe("E-stops, bumpers and cliff sensors, by name"),
  nav2: nav2Schema.optional().describe("If present, even as `{}`, `go_to` goes through Nav2"),
  allowRelease: z
    .boolean()
    .default(false)
    .describe("Let anything on the ROS graph release the stop, through ~/release"),
  useSimTime: z
    .boolean()
    .default(false)
    .describe("Compare stamps with /clock, as `use_sim_time` does"),
});

export type RosConfig = z.output<typeof rosSchema>;
export type HazardConfig = z.output<typeof hazardSchema>;
export type Nav2Config = z.output<typeof nav2Schema>;

export const robotSections = {
  robot: z.strictObject({
    id: nameSchema.describe("The robot's name in MQTT topics"),
    driver: z.enum(["sim", "ros2"]).describe("The built-in simulator, or a ROS 2 robot"),
    watchOnly: z
      .boolean()
      .default(false)
      .describe("Read the sensors and handle requests, but send the robot nothing"),
  }),
  ros: rosSchema.prefault({}),
};
