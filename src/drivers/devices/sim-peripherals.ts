import { packagePath } from "../../config/paths.js";
import type { Config } from "../../config/schema.js";
import type { Clock } from "../../protocol/clock.js";
import { Refusal } from "../../protocol/problem.js";
import type { Peripherals } from "../driver.js";
import { armLimitsOf } from "../urdf/arm-limits.js";
import { readUrdfFile } from "../urdf/urdf-file.js";
import { Arm } from "./arm.js";
import { SimArm } from "./sim-arm.js";

export const SIM_URDF = packagePath("urdf/sim.urdf");

export function simPeripherals(config: Config, clock: Clock): Peripherals {
  let arm: Arm | undefined;
  if (config.arm) {
    const limits = armLimitsOf(readUrdfFile(config.urdfFile ?? SIM_URDF), config.arm);
    arm = new Arm(config.arm, limits, new SimArm(config.arm, limits, clock), clock);
  }
  return {
    armLimits: arm?.limits,
    get joints() {
      return arm?.positions ?? null;
    },
    async run(step, signal) {
      if (step.kind === "arm" && arm) return arm.move(step, signal);
      throw new Refusal("unavailable", "this tool needs a ROS robot, and this one is simulated");
    },
  };
}
