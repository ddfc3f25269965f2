import type { Config } from "../../config/schema.js";
import type { Clock } from "../../protocol/clock.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import type { Peripherals } from "../driver.js";
import { Canceller } from "../ros2/canceller.js";
import type { RosNode } from "../ros2/ros-node.js";
import type { RosSensors } from "../ros2/ros-sensors.js";
import { armLimitsOf } from "../urdf/arm-limits.js";
import type { RobotDescription } from "../urdf/description.js";
import { actionsOf } from "./actions.js";
import { Arm, type JointSource } from "./arm.js";
import { RosArm } from "./ros-arm.js";
import { bindRosTools } from "./ros-tools.js";
import { SIM_URDF } from "./sim-peripherals.js";
import { StowCheck } from "./stow-check.js";

type BaseFrames = Pick<RosSensors, "frames" | "fixedOnBase">;

export function rosStowCheck(
  { arm, base }: Required<Pick<Config, "arm" | "base">>,
  joints: JointSource,
  description: RobotDescription,
  sensors: BaseFrames,
  clock: Clock,
): StowCheck {
  return new StowCheck({
    arm,
    footprint: base.footprint,
    clock,
    joints,
    urdf: () => description.urdf(),
    baseFrame: () => sensors.frames?.base,
    locate: (link) => sensors.fixedOnBase(link),
  });
}

export function rosPeripherals(
  ros: RosNode,
  config: Config,
  description: RobotDescription,
  clock: Clock,
  sensors: BaseFrames,
): Peripherals {
  const tools = bindRosTools(ros, config.tools, clock);
  const cancellers = new Map(
    Object.entries(config.tools)
      .filter(([, { device, ros: binding }]) => device === "base" || binding?.relayedTo)
      .map(([name, tool]) => [name, actionsOf(tool).map((action) => new Canceller(ros, action))]),
  );
  let arm: Arm | undefined;
  let overhang: Peripherals["overhang"];
  if (config.arm) {
    const settings = config.arm;
    const hardware = new RosArm(ros, settings, clock);
    const stowCheck = rosStowCheck(
      { arm: settings, base: config.base },
      hardware,
      description,
      sensors,
      clock,
    );
    // A config that began as the `sim` profile may still name the simulator's arm, which no real
    // robot has. It is there only once `sim-node` has published its joints.
    const isAbsent = () =>
      config.urdfFile === SIM_URDF && !settings.joints.some((joint) => hardware.read(joint));
    overhang = (joints) => (isAbsent() ? undefined : stowCheck.overhang(joints));
    const describe = () => {
      arm = new Arm(settings, armLimitsOf(description.urdf(), settings), hardware, clock);
    };
    if (config.urdfFile) describe();
    description.on("changed", () => {
      try {
        describe();
      } catch (error) {
        arm = undefined;
        console.error(`interlock: the arm cannot be used: ${problemOf(error).reason}`);
      }
    });
  }
  return {
    get armLimits() {
      return arm?.limits;
    },
    get joints() {
      return arm?.positions ?? null;
    },
    overhang,
    async run(step, signal) {
      signal.throwIfAborted();
      const running =
        step.kind === "arm" ? arm?.move(step, signal) : tools.get(step.tool)?.(step.args, signal);
      if (!running) throw new Refusal("unavailable", "the robot has no such device");
      return running;
    },
    cancel(step) {
      if (step.kind === "ros") for (const one of cancellers.get(step.tool) ?? []) one.cancelAll();
    },
  };
}
