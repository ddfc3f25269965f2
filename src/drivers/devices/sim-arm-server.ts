import type { Config } from "../../config/schema.js";
import type { Clock } from "../../protocol/clock.js";
import type { Stamp } from "../ros2/messages.js";
import { millisecondsOf, type RosNode, stampOf } from "../ros2/ros-node.js";
import { armLimitsOf } from "../urdf/arm-limits.js";
import { readUrdfFile } from "../urdf/urdf-file.js";
import { JOINT_STATE } from "./joint-states.js";
import { TRAJECTORY_ACTION } from "./ros-arm.js";
import { SimArm } from "./sim-arm.js";
import { SIM_URDF } from "./sim-peripherals.js";

const STATE_MS = 40;
const [REJECT, ACCEPT] = [1, 2];

interface Goal {
  trajectory: {
    joint_names: string[];
    points: { positions: ArrayLike<number>; time_from_start: Stamp }[];
  };
}

/** The simulated arm as a ROS controller. It takes one goal at a time, of one point. */
export function serveSimArm(ros: RosNode, config: Config, clock: Clock): void {
  if (!config.arm) return;
  const { joints, action, jointStates } = config.arm;
  const limits = armLimitsOf(readUrdfFile(config.urdfFile ?? SIM_URDF), config.arm);
  const arm = new SimArm(config.arm, limits, clock);
  const states = ros.publisher(JOINT_STATE, jointStates, "reliable");
  setInterval(() => {
    const { positions } = arm;
    const header = { stamp: stampOf(ros.now()), frame_id: "" };
    states.publish({ header, name: Object.keys(positions), position: Object.values(positions) });
  }, STATE_MS);

  let running: AbortController | undefined;
  const judge = ({ trajectory: { joint_names: names, points } }: Goal) => {
    const isWhole = names.length === joints.length && joints.every((name) => names.includes(name));
    const isOnePoint = points.length === 1 && points[0]?.positions.length === joints.length;
    return isWhole && isOnePoint && !running ? ACCEPT : REJECT;
  };
  const cancel = () => {
    // The goal can be reported as cancelled only once this answer has been taken.
    setImmediate(() => running?.abort());
    return ACCEPT;
  };
  const Type = ros.rcl.require(ros.requireType(TRAJECTORY_ACTION)) as { Result: new () => object };
  new ros.rcl.ActionServer<Goal>(
    ros.node,
    TRAJECTORY_ACTION,
    ros.node.resolveTopicName(action),
    async (handle) => {
      const { joint_names: names, points } = handle.request.toPlainObject().trajectory;
      const { positions, time_from_start } = points[0] as (typeof points)[number];
      const goal = Object.fromEntries(names.map((name, i) => [name, positions[i] as number]));
      const seconds = Math.max(millisecondsOf(time_from_start), 1) / 1000;
      running = new AbortController();
      await arm.follow({ goal, seconds }, running.signal).then(
        () => handle.succeed(),
        () => handle.canceled(),
      );
      running = undefined;
      return new Type.Result();
    },
    judge,
    undefined,
    cancel,
  );
}
