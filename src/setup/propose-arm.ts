import { armLimitsOf } from "../drivers/urdf/arm-limits.js";
import type { Urdf } from "../drivers/urdf/urdf.js";
import type { ArmController } from "./arm-controllers.js";
import { attempt } from "./survey.js";

type Candidate = Pick<ArmController, "action" | "joints" | "isInactive">;

/** The `arm` section for the active controller with the most joints: a gripper's has fewer. */
export function proposeArm(
  controllers: Candidate[],
  readUrdf: () => Urdf,
): { arm?: { action: string; joints: string[] }; notes: string[] } {
  const notes = controllers
    .filter(({ isInactive }) => isInactive)
    .map(({ action }) => `${action} is left out: its controller is inactive`);
  const [chosen, ...others] = controllers
    .filter(({ isInactive }) => !isInactive)
    .sort((a, b) => (b.joints?.length ?? 0) - (a.joints?.length ?? 0));
  if (!chosen) return { notes };
  const { action } = chosen;
  const { value: joints, cause } = attempt(() => jointsOf(chosen, readUrdf()));
  if (!joints?.length) {
    notes.push(`${action} is left out: ${cause ?? "the URDF has no joint with limits"}`);
    return { notes };
  }
  if (others.length > 0) {
    const names = others.map((other) => other.action).join(" or ");
    notes.push(`arm.action is ${action}, but could be ${names}`);
  }
  if (!chosen.joints) notes.push(`arm.joints must be exactly those that ${action} drives`);
  return { arm: { action, joints }, notes };
}

/** Where the controller does not name them, they are guessed: wheels are the continuous ones. */
function jointsOf(controller: Candidate, urdf: Urdf): string[] {
  const limitsOf = (joints: string[]) => armLimitsOf(urdf, { joints, velocities: {}, poses: {} });
  if (controller.joints) return Object.keys(limitsOf(controller.joints));
  return [...urdf.joints.values()]
    .filter((joint) => attempt(() => limitsOf([joint.name])).value && joint.type() !== "continuous")
    .map(({ name }) => name);
}
