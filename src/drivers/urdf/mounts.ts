import { Refusal } from "../../protocol/problem.js";
import type { Mount } from "../../protocol/sensors.js";
import { levelMountOf, type Quaternion, Transforms } from "../ros2/transforms.js";
import type { Joint, Triple, Urdf } from "./urdf.js";

/** Where a sensor's link sits on the base's, through every joint between them. */
export function mountOf(urdf: Urdf, frame: string, baseFrame: string): Mount {
  const refusal = (cause: string) => new Refusal("invalid_args", `${urdf.source}: ${cause}`);
  const missing = [frame, baseFrame].find((link) => !urdf.links.has(link));
  if (missing !== undefined) throw refusal(`there is no link "${missing}"`);
  const located = transformsOf(
    [...urdf.joints.values()].filter(({ type }) => type === "fixed"),
  ).lookup(baseFrame, frame);
  if (!located) throw refusal(`no chain of fixed joints joins "${frame}" to "${baseFrame}"`);
  const mount = levelMountOf(located);
  if (!mount) throw refusal(`"${frame}" is tilted, and a lidar must be level`);
  return mount;
}

/** What robot_state_publisher would publish with these joints at zero. */
export function transformsOf(
  joints: Pick<Joint, "parent" | "child" | "xyz" | "rpy">[],
): Transforms {
  const transforms = new Transforms();
  for (const { parent, child, xyz, rpy } of joints) {
    const [x, y, z] = xyz;
    const link = {
      header: { frame_id: parent, stamp: { sec: 0, nanosec: 0 } },
      child_frame_id: child,
      transform: { translation: { x, y, z }, rotation: quaternionOf(rpy) },
    };
    transforms.set(link, Number.POSITIVE_INFINITY);
  }
  return transforms;
}

/** URDF's rpy is about fixed axes: roll first, then pitch, then yaw. */
function quaternionOf([roll, pitch, yaw]: Triple): Quaternion {
  const [cr, cp, cy] = [Math.cos(roll / 2), Math.cos(pitch / 2), Math.cos(yaw / 2)];
  const [sr, sp, sy] = [Math.sin(roll / 2), Math.sin(pitch / 2), Math.sin(yaw / 2)];
  return {
    x: sr * cp * cy - cr * sp * sy,
    y: cr * sp * cy + sr * cp * sy,
    z: cr * cp * sy - sr * sp * cy,
    w: cr * cp * cy + sr * sp * sy,
  };
}
