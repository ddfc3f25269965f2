// The messages that arrive many times a second. rclnodejs takes most of a millisecond to build each
// one, so the fields that are used are read straight from the wire, in their order there.
import type { CdrReader } from "./cdr.js";
import type {
  Header,
  LaserScan,
  OdometryMessage,
  Quaternion,
  Stamp,
  TransformStamped,
  Vector,
} from "./messages.js";

export interface WireType<T> {
  name: string;
  read(wire: CdrReader): T;
}

const stamp = (wire: CdrReader): Stamp => ({ sec: wire.int32(), nanosec: wire.uint32() });
export const header = (wire: CdrReader): Header => ({
  stamp: stamp(wire),
  frame_id: wire.string(),
});

export function vector(wire: CdrReader): Vector {
  return { x: wire.float64(), y: wire.float64(), z: wire.float64() };
}

function quaternion(wire: CdrReader): Quaternion {
  return { x: wire.float64(), y: wire.float64(), z: wire.float64(), w: wire.float64() };
}

export const CLOCK: WireType<Stamp> = { name: "rosgraph_msgs/msg/Clock", read: stamp };

export const LASER_SCAN: WireType<LaserScan> = {
  name: "sensor_msgs/msg/LaserScan",
  read: (wire) => ({
    header: header(wire),
    angle_min: wire.float32(),
    angle_max: wire.float32(),
    angle_increment: wire.float32(),
    time_increment: wire.float32(),
    scan_time: wire.float32(),
    range_min: wire.float32(),
    range_max: wire.float32(),
    ranges: wire.float32s(),
  }),
};

export const ODOMETRY: WireType<OdometryMessage> = {
  name: "nav_msgs/msg/Odometry",
  read(wire) {
    const [head, child_frame_id] = [header(wire), wire.string()];
    const pose = { position: vector(wire), orientation: quaternion(wire) };
    wire.skip(8, 36); // The pose's covariance.
    const twist = { linear: vector(wire), angular: vector(wire) };
    return { header: head, child_frame_id, pose: { pose }, twist: { twist } };
  },
};

export const TRANSFORMS: WireType<TransformStamped[]> = {
  name: "tf2_msgs/msg/TFMessage",
  read: (wire) =>
    wire.list(() => ({
      header: header(wire),
      child_frame_id: wire.string(),
      transform: { translation: vector(wire), rotation: quaternion(wire) },
    })),
};

export const BATTERY_PERCENTAGE: WireType<number> = {
  name: "sensor_msgs/msg/BatteryState",
  read(wire) {
    header(wire);
    wire.skip(4, 6); // From the voltage to the design capacity.
    return wire.float32();
  },
};

export const JOINT_POSITIONS: WireType<{ header: Header; name: string[]; position: number[] }> = {
  name: "sensor_msgs/msg/JointState",
  read: (wire) => ({
    header: header(wire),
    name: wire.list(() => wire.string()),
    position: wire.list(() => wire.float64()),
  }),
};
