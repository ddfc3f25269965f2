import type { ArmConfig } from "../../config/sections/devices.js";
import type { Clock } from "../../protocol/clock.js";
import type { Header } from "../ros2/messages.js";
import { millisecondsOf, type RosNode } from "../ros2/ros-node.js";
import { JOINT_POSITIONS } from "../ros2/wire-types.js";
import type { JointSource } from "./arm.js";

export const JOINT_STATE = JOINT_POSITIONS.name;
/** Past this, a publisher is making names up. */
const MAX_JOINTS = 1024;

interface JointState {
  header: Header;
  name: string[];
  position: ArrayLike<number>;
}

/** The latest position of each joint on the arm's topic. */
export class JointStates implements JointSource {
  private readonly states = new Map<string, { position: number; at: number; stamp: number }>();

  constructor(
    ros: RosNode,
    private readonly config: Pick<ArmConfig, "joints" | "jointStates">,
    private readonly clock: Clock,
  ) {
    // Not just the latest: wheels, arm and gripper often have a publisher each.
    ros.subscribe(JOINT_POSITIONS, config.jointStates, "stream", (state) => this.take(state));
  }

  get names(): string[] {
    return [...this.states.keys()];
  }

  read(joint: string) {
    return this.states.get(joint);
  }

  private take({ header, name, position }: JointState): void {
    const stamp = millisecondsOf(header.stamp);
    const at = this.clock.monotonic();
    for (const [index, joint] of name.entries()) {
      const [value, last] = [position[index], this.states.get(joint)];
      // A driver that hangs may repeat its last message.
      const isRepeat = stamp !== 0 && stamp === last?.stamp;
      const fits = last || this.states.size < MAX_JOINTS || this.config.joints.includes(joint);
      if (value === undefined || isRepeat || !fits) continue;
      this.states.set(joint, { position: value, at, stamp });
    }
  }
}
