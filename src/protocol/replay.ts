import type { Pose } from "../geometry/pose.js";
import type { Velocity } from "../geometry/velocity.js";
import type { HazardInput } from "./sensors.js";
import type { Zone } from "./site.js";

/** One velocity that a step sent to the base. */
export interface Command {
  /** What the controller asked for, and what the guard allowed of it. */
  commanded: Velocity;
  allowed: Velocity;
  /** Why it was held, paused or ended. */
  reason?: string;
}

/** What the motion process has done since its last report. Each `at` is on the monotonic clock. */
export interface MotionTrace {
  at: number;
  /** A step has the base. */
  isDriving: boolean;
  commands: (Command & { at: number })[];
  /** Those that have come on, however briefly. */
  hazards: { at: number; kind: HazardInput["kind"]; reason: string }[];
  /** The x and y of each obstacle near the base, which the state's thinned scan may leave out. */
  near: Float64Array;
}

/** The gravest comes first. */
export const incidentKinds = ["bump", "stop", "fault", "block"] as const;
export type IncidentKind = (typeof incidentKinds)[number];

/** Each `t` is in seconds from the start of its replay. */
export interface Incident {
  t: number;
  kind: IncidentKind;
  reason: string;
}

export interface ReplayFrame {
  t: number;
  /** In the frame of places and zones; in odometry while it is not localized. */
  pose: Pose;
  localized: boolean;
  measured: Velocity;
  /** Why the base could not move at all. */
  fault?: string;
  /** Lists of x, y, x, y and so on, in the frame of `pose`. Where one is absent, the last holds. */
  points?: number[];
  path?: number[];
}

/** What a list shows of a replay. */
export interface ReplayListing {
  id: string;
  /** Its start, in RFC 3339. */
  at: string;
  seconds: number;
  /** That of its gravest incident. */
  kind: IncidentKind;
}

/** The seconds round one or more incidents. */
export interface Replay extends ReplayListing {
  robot: string;
  footprint: [x: number, y: number][];
  zones: Record<string, Zone>;
  incidents: Incident[];
  frames: ReplayFrame[];
  commands: (Command & { t: number })[];
}
