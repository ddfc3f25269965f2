// A ros2_control controller that is loaded but inactive still offers its action, and rejects every
// goal. Only an active one sends its state, which also names the joints that it drives.
import { header, type WireType } from "../drivers/ros2/wire-types.js";
import { attempt, type Sample, type Survey } from "./survey.js";

const JOINT_NAMES: WireType<string[]> = {
  name: "control_msgs/msg/JointTrajectoryControllerState",
  read(wire) {
    header(wire);
    return wire.list(() => wire.string());
  },
};

/** The server of a FollowJointTrajectory action. Ask about it once the survey has listened. */
export class ArmController {
  private readonly states: Sample<string[]> | undefined;

  constructor(
    private readonly survey: Survey,
    readonly action: string,
  ) {
    const topic = survey.ros.node.resolveTopicName(action).replace(/[^/]+$/, "controller_state");
    this.states = attempt(() => survey.sample(JOINT_NAMES, topic)).value;
  }

  /** The joints that it drives. Undefined unless it is known to be active. */
  get joints(): string[] | undefined {
    return this.states?.messages.at(-1);
  }

  /** A server that has no state topic is not ros2_control's, and nothing is known of it. */
  get isInactive(): boolean {
    if (!this.states || this.joints) return false;
    const publishers = this.survey.publishers(this.states.topic);
    return publishers.some(({ topic_type }) => topic_type === JOINT_NAMES.name);
  }
}
