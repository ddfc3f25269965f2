import { Refusal } from "./problem.js";

/** In radians, or in metres for a prismatic joint. */
export interface ArmJoint {
  type: "revolute" | "continuous" | "prismatic";
  lower: number;
  upper: number;
  velocity: number;
}

export type ArmLimits = Record<string, ArmJoint>;

/** The joints that it does not name hold their positions. */
export interface ArmMove {
  joints: Record<string, number>;
  /** The peak of any joint; a share of each joint's limit without it. */
  speed?: number;
}

export const unitOf = ({ type }: ArmJoint) => (type === "prismatic" ? "m" : "rad");

/** A controller checks neither limit, so the hub does, and the motion process again. */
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
