import type { Pose } from "../geometry/pose.js";
import type { Attachment } from "./attachment.js";

export const PICTURE_TYPE = "image/jpeg";

/** A picture as the camera process hands it over. */
export interface EncodedPicture {
  jpeg: Buffer;
  width: number;
  height: number;
  /** Milliseconds since it was taken. */
  age: number;
}

/** The result of `snapshot`. */
export interface Picture extends Attachment {
  camera: string;
  width: number;
  height: number;
  /** When it was taken, in RFC 3339. */
  at: string;
  /** Where the robot was then; null while the motion process is down. */
  pose: Pose | null;
  /** False if `pose` is in odometry, and not in the frame of places. */
  localized: boolean;
}

export interface Position {
  x: number;
  y: number;
  z: number;
}

/** One thing that a detector sees. */
export interface Detection {
  class: string;
  /** 0 to 1. */
  score: number;
  /** The tracker's id, if it gives one. */
  id?: string;
  /** Its centre and size in the detector's image, in pixels. */
  box?: { x: number; y: number; width: number; height: number };
  /** Metres, in the frame of the robot's pose. There is one only where there is depth. */
  position?: Position;
}

/** One message of a detector. Positions are still on the base. `age` is in milliseconds. */
export interface DetectorReport {
  camera: string;
  age: number;
  detections: Detection[];
}

/** The cameras as the hub sees them. */
export interface Cameras {
  /** A picture that is taken after this call. It rejects with a Refusal that names the cause. */
  capture(camera: string): Promise<EncodedPicture>;
}

/** What a simulated camera looks at, beside the map: the true pose, and the round obstacles. */
export interface SimScene {
  /** On the monotonic clock. */
  at: number;
  pose: Pose;
  discs: { x: number; y: number; radius: number }[];
}
