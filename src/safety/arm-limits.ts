import { Refusal } from "../protocol/problem.js";
import type { ArmMove, JointLimits } from "../protocol/robot.js";

export type ArmLimits = Record<string, JointLimits>;

export const unitOf = ({ type }: JointLimits) => (type === "prismatic" ? "m" : "rad");

/**
 * Throws a Refusal if a move breaks a joint's position or speed limit. A trajectory controller
 * checks neither by default, so the hub calls this, and the motion process calls it again.
 */
export function checkArmMove({ joints, speed = 0 }: ArmMove, limits: ArmLimits): void {
  for (const [name, position] of Object.entries(joints)) {
    const joint = Object.hasOwn(limits, name) && limits[name];
    if (!joint) throw new Refusal("invalid_args", `the arm has no joint "${name}"`);
    const { lower, upper, velocity } = joint;
    const unit = unitOf(joint);
    if (!(position >= lower && position <= upper)) {
      const range = `${lower} to ${upper} ${unit}`;
      throw new Refusal("out_of_range", `${name}: ${position} is outside ${range}`);
    }
    if (!(speed <= velocity)) {
      throw new Refusal("out_of_range", `${name}: its speed is at most ${velocity} ${unit}/s`);
    }
  }
}
