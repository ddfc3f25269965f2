import type { Velocity } from "../../geometry/velocity.js";
import type { Header, Stamp, TwistMessage } from "./messages.js";
import type { Endpoint } from "./rcl.js";

export const TWIST = "geometry_msgs/msg/Twist";
export const TWIST_STAMPED = "geometry_msgs/msg/TwistStamped";

export type AnyTwistMessage = TwistMessage | { header: Header; twist: TwistMessage };

/** The distribution does not decide the type, and a mismatch is silent, so the graph is asked. */
export function twistTypesOf(endpoints: Endpoint[]): string[] {
  return [TWIST, TWIST_STAMPED].filter((type) => endpoints.some((e) => e.topic_type === type));
}

export function twistOf(message: AnyTwistMessage): Velocity {
  const { linear, angular } = "twist" in message ? message.twist : message;
  return { x: linear.x, y: linear.y, yaw: angular.z };
}

export function twistMessageOf({ x, y, yaw }: Velocity): TwistMessage {
  return { linear: { x, y, z: 0 }, angular: { x: 0, y: 0, z: yaw } };
}

export function stampedTwistOf(twist: Velocity, stamp: Stamp, frame: string): AnyTwistMessage {
  return { header: { stamp, frame_id: frame }, twist: twistMessageOf(twist) };
}
