import { EventEmitter } from "node:events";
import { Refusal } from "../../protocol/problem.js";
import type { Mount } from "../../protocol/sensors.js";
import type { RosNode } from "../ros2/ros-node.js";
import { mountOf } from "./mounts.js";
import { parseUrdf, type Urdf } from "./urdf.js";
import { readUrdfFile } from "./urdf-file.js";

/** A ROS robot's URDF: the file if there is one, else whatever robot_description last said. */
export class RobotDescription extends EventEmitter<{ changed: [] }> {
  private text: string | undefined;
  /** A failure is kept too, since every scan may ask. */
  private parsed: Urdf | Error | undefined;
  private readonly mounts = new Map<string, Mount>();

  constructor(
    ros: RosNode,
    private readonly file: string | undefined,
  ) {
    super();
    if (file) return;
    ros.subscribe<{ data: string }>("std_msgs/msg/String", "robot_description", "latched", (m) => {
      [this.text, this.parsed] = [m.data, undefined];
      this.mounts.clear();
      this.emit("changed");
    });
  }

  /** It is parsed only once something needs it. */
  urdf(): Urdf {
    try {
      this.parsed ??= this.read();
    } catch (error) {
      this.parsed = error as Error;
    }
    if (this.parsed instanceof Error) throw this.parsed;
    return this.parsed;
  }

  mountOf(frame: string, baseFrame: string): Mount {
    const key = `${frame} ${baseFrame}`;
    const mount = this.mounts.get(key) ?? mountOf(this.urdf(), frame, baseFrame);
    this.mounts.set(key, mount);
    return mount;
  }

  private read(): Urdf {
    if (this.file) return readUrdfFile(this.file);
    if (this.text !== undefined) return parseUrdf(this.text);
    throw new Refusal("not_found", "no urdfFile is set, and nothing latches robot_description");
  }
}
