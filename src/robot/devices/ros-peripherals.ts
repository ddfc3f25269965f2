import type { Config } from "../../config/schema.js";
import type { Clock } from "../../protocol/clock.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import type { Peripherals } from "../driver.js";
import type { RosNode } from "../ros2/ros-node.js";
import { armLimitsOf } from "../urdf/arm-limits.js";
import { parseUrdf, type Urdf } from "../urdf/urdf.js";
import { readUrdfFile } from "../urdf/urdf-file.js";
import { Arm } from "./arm.js";
import { RosArm } from "./ros-arm.js";
import { bindRosTools } from "./ros-tools.js";

export function rosPeripherals(ros: RosNode, config: Config, clock: Clock): Peripherals {
  const tools = bindRosTools(ros, config.tools, clock);
  let arm: Arm | undefined;
  if (config.arm) {
    const settings = config.arm;
    const hardware = new RosArm(ros, settings, clock);
    const describe = (urdf: Urdf) => {
      arm = new Arm(settings, armLimitsOf(urdf, settings), hardware, clock);
    };
    if (config.urdfFile) describe(readUrdfFile(config.urdfFile));
    else {
      onRobotDescription(ros, (text) => {
        try {
          describe(parseUrdf(text));
        } catch (error) {
          arm = undefined;
          console.error(`interlock: the arm cannot be used: ${problemOf(error).reason}`);
        }
      });
    }
  }
  return {
    get armLimits() {
      return arm?.limits;
    },
    get joints() {
      return arm?.positions ?? null;
    },
    async run(step, signal) {
      signal.throwIfAborted();
      const running =
        step.kind === "arm" ? arm?.move(step, signal) : tools.get(step.tool)?.(step.args, signal);
      if (!running) throw new Refusal("unavailable", "the robot has no such device");
      return running;
    },
  };
}

export function onRobotDescription(ros: RosNode, heard: (text: string) => void): void {
  ros.subscribe<{ data: string }>(
    "std_msgs/msg/String",
    "robot_description",
    "latched",
    ({ data }) => heard(data),
  );
}
