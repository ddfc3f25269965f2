import { systemClock as clock } from "../../protocol/clock.js";
import { Refusal } from "../../protocol/problem.js";
import { contextOf, type Register } from "../command.js";
import { splitRosArguments } from "../ros-arguments.js";

const TIMEOUT_MS = 5000;

export const register: Register = (program) => {
  program
    .command("zero")
    .description("send the base a zero velocity and cancel its actions, without the gateway")
    .action(async (_, command) => {
      const context = contextOf(command);
      const config = await context.config();
      if (config.robot.driver === "sim" || config.robot.watchOnly) {
        return context.print({ sent: false }, "This gateway sends nothing to a real robot.");
      }
      const { RosNode } = await import("../../drivers/ros2/ros-node.js");
      const { Stopper, stopTargetsOf } = await import("../../drivers/ros2/stopper.js");
      const rosArguments = splitRosArguments(process.argv).ros;
      const ros = await RosNode.open({ clock, rosArguments, useSimTime: config.ros.useSimTime });
      try {
        // This node has the gateway's remaps, and applies them to the topic itself.
        const { cmdVel } = config.ros;
        const stopper = new Stopper(ros, { ...stopTargetsOf(ros, config), cmdVel });
        stopper.begin();
        if (!(await stopper.finish(TIMEOUT_MS))) {
          const cause = stopper.velocity.trouble ?? "the base did not acknowledge the zero";
          throw new Refusal("unavailable", cause);
        }
        context.print({ sent: true }, "The base has a zero velocity.");
      } finally {
        ros.close();
      }
    });
};
