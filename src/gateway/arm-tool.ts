import type { ArmConfig } from "../config/sections/devices.js";
import { Refusal } from "../protocol/problem.js";
import type { ArmMove, JointLimits, Robot } from "../protocol/robot.js";
import { type ArmLimits, checkArmMove, unitOf } from "../safety/arm-limits.js";
import { objectSchema, type Tool } from "./tool.js";

/** The lowest speed accepted. A slower move could occupy the arm for a quarter of an hour. */
const SLOWEST = 0.01;

type ArmArgs = Partial<ArmMove> & { pose?: string };

export function armTool(arm: ArmConfig, robot: Pick<Robot, "armLimits">): Tool<ArmArgs> {
  const poses = Object.keys(arm.poses);
  return {
    name: "arm_move",
    description: "Move the arm to a named pose, or some of its joints to given positions.",
    risk: "normal",
    device: "arm",
    repeatable: true,
    warning: "The arm's path is not checked for obstacles.",
    schema: () =>
      objectSchema({
        ...(poses.length > 0 && { pose: { type: "string", enum: poses } }),
        joints: objectSchema(
          Object.fromEntries(arm.joints.map((name) => [name, rangeOf(robot.armLimits?.[name])])),
        ),
        speed: { type: "number", minimum: SLOWEST, description: "rad/s, or m/s for a slide" },
      }),
    prepare({ pose, joints: given, speed }) {
      const joints = pose === undefined ? given : arm.poses[pose];
      if (!joints || Object.keys(joints).length === 0 || (pose !== undefined && given)) {
        throw new Refusal("invalid_args", "arm_move: expected either pose, or at least one joint");
      }
      const limits = robot.armLimits;
      if (!limits) {
        throw new Refusal("unavailable", `the arm's limits are not known: run "interlock doctor"`);
      }
      checkArmMove({ joints, speed }, limits);
      const target = pose ? `${pose} (${inWords(joints, limits)})` : inWords(joints, limits);
      const units = new Set(Object.keys(joints).map((name) => unitOf(limits[name] as JointLimits)));
      const pace = speed
        ? `${speed} ${[...units].join("/s or ")}/s`
        : `${Math.round(arm.speedShare * 100)}% of its top speed`;
      return {
        summary: `Move the arm to ${target} at up to ${pace}`,
        step: { kind: "arm", joints, speed },
      };
    },
  };
}

function rangeOf(joint: JointLimits | undefined) {
  if (!joint) return { type: "number" };
  const description = `${unitOf(joint)}, at up to ${joint.velocity} ${unitOf(joint)}/s`;
  return { type: "number", minimum: joint.lower, maximum: joint.upper, description };
}

function inWords(joints: ArmMove["joints"], limits: ArmLimits): string {
  const words = Object.entries(joints).map(([name, position]) =>
    limits[name]?.type === "prismatic"
      ? `${name} ${Number((position * 1000).toFixed(1))} mm`
      : `${name} ${Number(((position * 180) / Math.PI).toFixed(1))}°`,
  );
  return words.join(", ");
}
