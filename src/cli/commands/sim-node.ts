import { once } from "node:events";
import { systemClock } from "../../protocol/clock.js";
import { contextOf, type Register } from "../command.js";
import { splitRosArguments } from "../ros-arguments.js";

export const register: Register = (program) => {
  program
    .command("sim-node")
    .description("run the simulated base as a ROS 2 node of its own")
    .action(async (_, command) => {
      const context = contextOf(command);
      const { startSimNode } = await import("../../drivers/ros2/sim-node.js");
      const { ros } = splitRosArguments(process.argv);
      const stop = await startSimNode(await context.config(), ros, systemClock);
      context.print({ event: "ready" }, "The simulated base is running.");
      await Promise.race(["SIGINT", "SIGTERM"].map((signal) => once(process, signal)));
      stop();
      process.exit();
    });
};
