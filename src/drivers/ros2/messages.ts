// The shapes of the ROS messages that several files here share.

export interface Stamp {
  sec: number;
  nanosec: number;
}

export interface Header {
  stamp: Stamp;
  frame_id: string;
}

export interface Vector {
  x: number;
  y: number;
  z: number;
}

export interface Quaternion extends Vector {
  w: number;
}

export interface Transform {
  translation: Vector;
  rotation: Quaternion;
}

export interface TransformStamped {
  header: Header;
  child_frame_id: string;
  transform: Transform;
}

export interface TwistMessage {
  linear: Vector;
  angular: Vector;
}

export interface PoseMessage {
  position: Vector;
  orientation: Quaternion;
}

export interface LaserScan {
  header: Header;
  angle_min: number;
  angle_increment: number;
  time_increment: number;
  range_min: number;
  range_max: number;
  ranges: Float32Array;
}

export interface OdometryMessage {
  header: Header;
  child_frame_id: string;
  pose: { pose: PoseMessage };
  twist: { twist: TwistMessage };
}
