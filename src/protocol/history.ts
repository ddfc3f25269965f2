import type { Problem } from "./problem.js";
import type { Quote } from "./quote.js";
import type { ReplayListing } from "./replay.js";

/** `waiting` and `running` have not ended. docs/guides/history.md says what the others mean. */
export const historyOutcomes = [
  "waiting",
  "running",
  "succeeded",
  "stopped",
  "interrupted",
  "failed",
  "cancelled",
  "denied",
  "refused",
] as const;
export type HistoryOutcome = (typeof historyOutcomes)[number];

/** What is kept of a job, or of something else that moved or stopped the robot. Times are RFC 3339. */
export interface HistoryRecord extends Partial<Problem> {
  id: string;
  /** An `incident` is a bump, a hardware stop or a fault while no job ran. */
  kind: "job" | "jog" | "charging" | "stop" | "release" | "incident";
  at: string;
  startedAt?: string;
  /** Absent if it is open, or if the gateway died under it. */
  endedAt?: string;
  /** Who asked, and then through whom, without the hub's own agents. */
  askers: { id: string; owner?: string }[];
  quotes?: Quote[];
  /** What ran or was to run, in the gateway's words. */
  what: string;
  session?: string;
  task?: string;
  /** The id of its report. */
  mission?: string;
  approvedBy?: string[];
  grants?: { id: string; by?: string }[];
  outcome: HistoryOutcome;
  /** Who stopped, denied, paused or cancelled it. */
  endedBy?: string[];
  /** How many of its calls had ended, if it did not succeed. */
  completed?: number;
}

export interface HistoryLine extends HistoryRecord {
  /** Who asked for what. */
  title: string;
  /** Who allowed it, and how it ended. */
  detail: string;
  replays: ReplayListing[];
}

export interface HistoryFilter {
  /** An agent, an owner or an operator that had any part in it. */
  person?: string;
  outcome?: HistoryOutcome;
  /** What was open at any moment between these wall times, in milliseconds. */
  since?: number;
  until?: number;
}

/** Newest first. `next` is the `before` of the following page. */
export interface HistoryPage {
  lines: HistoryLine[];
  next: number | null;
}
