import * as z from "zod";
import { nameSchema } from "../../protocol/envelope.js";
import { ownToolSchema } from "../own-tool-checks.js";

const positive = z.number().positive();

export const builtInTools = [
  "drive",
  "turn",
  "go_to",
  "arm_move",
  "observe",
  "describe",
  "cancel",
  "stop",
];

const armSchema = z
  .strictObject({
    joints: z
      .array(z.string().min(1))
      .min(1)
      .max(64)
      .describe("Every joint that the arm's controller drives"),
    action: z
      .string()
      .default("arm_controller/follow_joint_trajectory")
      .describe("The controller's FollowJointTrajectory action"),
    jointStates: z.string().default("joint_states").describe("The JointState topic"),
    poses: z
      .record(nameSchema, z.record(z.string(), z.number()))
      .default({})
      .describe("Named positions by joint, in radians or metres"),
    speedShare: positive
      .max(1)
      .default(0.25)
      .describe("The share of each joint's velocity limit that a move without `speed` uses"),
    velocities: z
      .record(z.string(), positive)
      .default({})
      .describe("Velocity limits by joint, where the URDF's is missing or too high"),
    tolerance: positive
      .default(0.02)
      .describe("The goal tolerance of a revolute joint, in radians"),
    slideTolerance: positive
      .default(0.005)
      .describe("The goal tolerance of a prismatic joint, in metres"),
    timeout: positive.max(2).default(0.5).describe("Seconds after which joint states are stale"),
    linkRadius: positive
      .max(1)
      .default(0.1)
      .describe(
        "The radius in metres that is assumed for a link whose size the URDF does not give, such as a mesh",
      ),
    mount: z
      .strictObject({ x: z.number(), y: z.number(), yaw: z.number() })
      .optional()
      .describe("Where the URDF's root link is on the base, for a URDF of the arm alone"),
    whileDriving: z.boolean().default(false).describe("Let the arm and the base move at once"),
  })
  .superRefine(({ joints, poses, velocities }, context) => {
    const fault = (path: string[], message: string) =>
      context.addIssue({ code: "custom", path, message });
    const requireJoints = (path: string[], values: object) => {
      for (const joint of Object.keys(values).filter((name) => !joints.includes(name))) {
        fault([...path, joint], `not one of arm.joints (${joints.join(", ")})`);
      }
    };
    if (new Set(joints).size < joints.length) fault(["joints"], "a joint is listed twice");
    requireJoints(["velocities"], velocities);
    for (const [name, pose] of Object.entries(poses)) {
      requireJoints(["poses", name], pose);
      if (Object.keys(pose).length === 0) fault(["poses", name], "expected at least one joint");
    }
  });

export type ArmConfig = z.output<typeof armSchema>;

export const deviceSections = {
  urdfFile: z
    .string()
    .optional()
    .describe("The robot's URDF or xacro; without it, the robot_description topic is read"),
  arm: armSchema.optional().describe("The arm that `arm_move` moves"),
  tools: z
    .record(nameSchema, ownToolSchema)
    .superRefine((tools, context) => {
      for (const name of builtInTools.filter((builtIn) => builtIn in tools)) {
        context.addIssue({ code: "custom", path: [name], message: "a built-in tool's name" });
      }
    })
    .default({})
    .describe("Your own tools, by name"),
};
