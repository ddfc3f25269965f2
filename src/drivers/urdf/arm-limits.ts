import type { ArmConfig } from "../../config/sections/devices.js";
import { Refusal } from "../../protocol/problem.js";
import type { JointLimits } from "../../protocol/robot.js";
import { type ArmLimits, checkArmMove } from "../../safety/arm-limits.js";
import type { Urdf } from "./urdf.js";

/** A continuous joint has no limits, but one turn either way reaches every angle. */
const ONE_TURN = { lower: -2 * Math.PI, upper: 2 * Math.PI };

/** It refuses a joint whose limits are not known, rather than guess them. */
export function armLimitsOf(
  urdf: Urdf,
  arm: Pick<ArmConfig, "joints" | "velocities" | "poses">,
): ArmLimits {
  const limitsOf = (name: string): JointLimits => {
    const refusal = (cause: string) => urdf.refusal(`the arm's joint "${name}" ${cause}`);
    const joint = urdf.joints.get(name);
    if (!joint) throw refusal("is not there");
    const type = joint.type();
    if (type !== "revolute" && type !== "continuous" && type !== "prismatic") {
      throw refusal(`is ${type}`);
    }
    if (joint.leader) throw refusal(`follows "${joint.leader}", so leave it out of arm.joints`);
    const range = type === "continuous" ? ONE_TURN : joint.range();
    if (range.lower === range.upper) throw refusal("has no range: its limits are equal");
    const velocity = Math.min(...[joint.velocity(), arm.velocities[name]].flatMap((v) => v ?? []));
    if (!Number.isFinite(velocity)) throw refusal("has no velocity limit: set arm.velocities");
    return { type, ...range, velocity };
  };
  const limits = Object.fromEntries(arm.joints.map((name) => [name, limitsOf(name)]));
  for (const [name, joints] of Object.entries(arm.poses)) {
    try {
      checkArmMove({ joints }, limits);
    } catch (error) {
      throw new Refusal("out_of_range", `arm.poses.${name}: ${(error as Error).message}`);
    }
  }
  return limits;
}
