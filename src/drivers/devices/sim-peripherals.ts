import { packagePath } from "../../config/paths.js";
import type { Config } from "../../config/schema.js";
import type { Clock } from "../../protocol/clock.js";
import { Refusal } from "../../protocol/problem.js";
import type { Peripherals } from "../driver.js";
import { IDENTITY } from "../ros2/transforms.js";
import { armLimitsOf } from "../urdf/arm-limits.js";
import { readUrdfFile } from "../urdf/urdf-file.js";
import { Arm } from "./arm.js";
import { SimArm } from "./sim-arm.js";
import { StowCheck } from "./stow-check.js";

export const SIM_URDF = packagePath("urdf/sim.urdf");

export function simPeripherals(config: Config, clock: Clock): Peripherals {
  let arm: Arm | undefined;
  let stowCheck: StowCheck | undefined;
  if (config.arm) {
    const urdf = readUrdfFile(config.urdfFile ?? SIM_URDF);
    const limits = armLimitsOf(urdf, config.arm);
    const hardware = new SimArm(config.arm, limits, clock);
    arm = new Arm(config.arm, limits, hardware, clock);
    stowCheck = new StowCheck({
      arm: config.arm,
      footprint: config.base.footprint,
      clock,
      joints: hardware,
      urdf: () => urdf,
      baseFrame: () => "base_link",
      // An arm whose URDF lacks the base stands at its centre.
      locate: () => IDENTITY,
    });
  }
  return {
    armLimits: arm?.limits,
    overhang: (joints) => stowCheck?.overhang(joints),
    get joints() {
      return arm?.positions ?? null;
    },
    async run(step, signal) {
      if (step.kind === "arm" && arm) return arm.move(step, signal);
      throw new Refusal("unavailable", "this tool needs a ROS robot, and this one is simulated");
    },
  };
}
