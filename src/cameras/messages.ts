import type { Config } from "../config/schema.js";
import type { DetectorReport, EncodedPicture, SimScene } from "../protocol/camera.js";
import type { Problem } from "../protocol/problem.js";

/** The first message, and the only one of its kind. */
export interface Configure {
  config: Pick<Config, "robot" | "ros" | "sim" | "cameras">;
  rosArguments: string[];
}

/**
 * A request for a picture, answered by one `captured`. Each camera has at most one under way. Only
 * a simulated camera needs `scene`.
 */
export interface Capture {
  camera: string;
  scene?: SimScene;
}

export type FromCameras =
  | { type: "alive" }
  | { type: "captured"; camera: string; picture?: EncodedPicture; problem?: Problem }
  | { type: "detected"; report: DetectorReport }
  /** It cannot start, or with `camera`, cannot read that camera's detector. */
  | { type: "failed"; camera?: string; problem: Problem };

/** Where the camera process gets its pictures. */
export type Source = (capture: Capture) => Promise<EncodedPicture>;
