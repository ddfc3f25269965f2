import type { ArmConfig } from "../../config/sections/devices.js";
import type { Clock } from "../../protocol/clock.js";
import { Refusal } from "../../protocol/problem.js";
import { RosAction } from "../ros2/action.js";
import { type RosNode, stampOf } from "../ros2/ros-node.js";
import type { ArmHardware, Trajectory } from "./arm.js";
import { JointStates } from "./joint-states.js";

export const TRAJECTORY_ACTION = "control_msgs/action/FollowJointTrajectory";
/** Arm keeps the deadline of a move. */
const NO_DEADLINE_MS = 2 ** 31 - 1;

/** An arm behind a FollowJointTrajectory controller. */
export class RosArm implements ArmHardware {
  private readonly action: RosAction<{ error_code: number; error_string: string }>;
  private readonly states: JointStates;

  constructor(
    ros: RosNode,
    private readonly config: ArmConfig,
    clock: Clock,
  ) {
    this.action = new RosAction(ros, TRAJECTORY_ACTION, config.action);
    this.states = new JointStates(ros, config, clock);
  }

  read(joint: string) {
    return this.states.read(joint);
  }

  async follow({ goal, seconds }: Trajectory, signal: AbortSignal): Promise<void> {
    const { joints } = this.config;
    // A controller rejects a subset of its joints, and a last point that is not at rest.
    const point = {
      positions: joints.map((joint) => goal[joint]),
      velocities: joints.map(() => 0),
      time_from_start: stampOf(Math.ceil(seconds * 1000)),
    };
    // With no stamp it starts on arrival, whatever clock the controller runs on.
    const trajectory = { joint_names: joints, points: [point] };
    const { status, result } = await this.action.run({ trajectory }, signal, NO_DEADLINE_MS);
    if (status === "succeeded" && result.error_code === 0) return;
    const cause = `${status}, code ${result.error_code} ${result.error_string.slice(0, 200)}`;
    throw new Refusal("tool_failed", `the arm's controller gave up (${cause.trim()})`);
  }
}
