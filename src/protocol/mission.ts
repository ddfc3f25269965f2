import * as z from "zod";
import type { Pose } from "../geometry/pose.js";
import type { Priority } from "./envelope.js";
import type { Problem } from "./problem.js";

/** A mission's source, or the name of one in the config, with the values of its `inputs`. */
export const missionFields = {
  mission: z.union([z.string(), z.strictObject({ name: z.string().min(1).max(64) })]),
  inputs: z.record(z.string(), z.unknown()).optional(),
};

/** The most that a mission may do. The card shows them, and the gateway enforces them. */
export interface MissionLimits {
  /** Each tool that it may call, and how often. */
  tools: Record<string, number>;
  /** The named places that it may go to. "any" if the source does not tell. */
  places: string[] | "any";
  /** The same for destinations that are given as x and y. */
  points: { x: number; y: number }[] | "any";
  /** m/s. */
  speed: number;
  /** Metres travelled. */
  distance: number;
  seconds: number;
  /** The limits that could not be worked out from the source, and took their defaults. */
  defaulted: ("calls" | "places" | "points" | "speed" | "distance" | "seconds")[];
}

/** One sentence of a mission in plain words. `depth` indents the body of a loop or a condition. */
export interface OutlineLine {
  line: number;
  depth: number;
  text: string;
}

/** What a card and `interlock mission check` show of a mission. */
export interface MissionSummary {
  name?: string;
  source: string;
  inputs: Record<string, unknown>;
  outline: OutlineLine[];
  limits: MissionLimits;
}

/** One call of a mission. It has a `result` or an `error` once it has ended. */
export interface CallRecord {
  tool: string;
  args: Record<string, unknown>;
  line: number;
  /** When it began, in RFC 3339, and how long it took. */
  at: string;
  seconds?: number;
  /** Where the robot was when it ended. */
  pose?: Pose;
  result?: unknown;
  error?: Problem;
}

/** All that is kept of one run of a mission. */
export interface MissionReport extends Partial<Problem> {
  id: string;
  name?: string;
  source: string;
  inputs: Record<string, unknown>;
  /** The chain of who asked, without the hub's own agents. */
  requesters: string[];
  session: string;
  /** RFC 3339. */
  askedAt: string;
  endedAt?: string;
  state: "waiting" | "running" | "succeeded" | "failed" | "cancelled" | "refused";
  /** The `return` value. */
  result?: unknown;
  /** The top-level variables of a mission that did not succeed. */
  gathered?: Record<string, unknown>;
  calls: CallRecord[];
  /** Set if an operator can resume it. `unknownCall` may or may not have had its effect. */
  resumable?: { unknownCall?: CallRecord };
}

export type MissionListing = Omit<
  MissionReport,
  "source" | "inputs" | "result" | "gathered" | "calls" | "resumable"
> & { resumable: boolean };

/** What an operator decides about a call whose effect is unknown: make it again, or go on as if it had succeeded or failed. */
export const unknownCallDecisions = ["repeat", "done", "failed"] as const;
export type UnknownCallDecision = (typeof unknownCallDecisions)[number];

/** A request that waits for a device. */
export interface QueueEntry {
  /** For a mission, the id of its report too. */
  id: string;
  /** 1 is next. */
  position: number;
  requesters: string[];
  priority: Priority;
  /** RFC 3339. */
  askedAt: string;
  summary: string;
  /** An approval or a grant covers it. */
  approved: boolean;
  /** What keeps it from starting, in words. */
  waitingFor: string;
}

export interface ChargingStatus {
  /** The place that the profile names. */
  charger: string | null;
  /** The operator whose standing rule is in force; null while the rule is off. */
  switchedOnBy: string | null;
  state: "idle" | "going" | "charging";
  /** Why the last attempt failed. */
  problem?: Problem;
}
