import type { Twist } from "../../geometry/velocity.js";
import type { Endpoint } from "./rcl.js";
import type { Header, Stamp } from "./ros-node.js";
import type { Vector } from "./transforms.js";

export const TWIST = "geometry_msgs/msg/Twist";
export const TWIST_STAMPED = "geometry_msgs/msg/TwistStamped";

export interface TwistMessage {
  linear: Vector;
  angular: Vector;
}

export type AnyTwistMessage = TwistMessage | { header: Header; twist: TwistMessage };

/** The distribution does not decide the type, and a mismatch is silent, so the graph is asked. */
export function twistTypesOf(endpoints: Endpoint[]): string[] {
  return [TWIST, TWIST_STAMPED].filter((type) => endpoints.some((e) => e.topic_type === type));
}

export function twistOf(message: AnyTwistMessage): Twist {
  const { linear, angular } = "twist" in message ? message.twist : message;
  return { linear: linear.x, angular: angular.z };
}

export function twistMessageOf({ linear, angular }: Twist): TwistMessage {
  return { linear: { x: linear, y: 0, z: 0 }, angular: { x: 0, y: 0, z: angular } };
}

export function stampedTwistOf(twist: Twist, stamp: Stamp, frame: string): AnyTwistMessage {
  return { header: { stamp, frame_id: frame }, twist: twistMessageOf(twist) };
}
