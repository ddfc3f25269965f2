import * as z from "zod";
import { type CallRecord, missionFields } from "./mission.js";
import type { Code, Problem } from "./problem.js";

export const MAX_STEPS = 50;

export const stepSchema = z.strictObject({
  tool: z.string().min(1).max(64),
  args: z.record(z.string(), z.unknown()).default({}),
});
export type Step = z.infer<typeof stepSchema>;

/** Wait for a busy device, and do not answer `device_busy`. */
const queue = z.boolean().optional();
/** The instruction behind the request, which is shown to the approver. */
const words = z.string().max(2000).optional();
/** Why the sender is unsure of the plan. No grant covers it then, and the card shows this. */
const doubt = z.string().min(1).max(500).optional();

export const stepsBodySchema = z.strictObject({
  steps: z.array(stepSchema).min(1).max(MAX_STEPS),
  queue,
});
export const textBodySchema = z.strictObject({ text: z.string().trim().min(1).max(2000), queue });
export const missionGoalSchema = z.strictObject({ ...missionFields, words, queue });

/** The bodies of a `tool.request`: one call, several steps, a mission, and the claim of an offer. */
export const callBodySchema = stepSchema.extend({ queue });
export const planBodySchema = stepsBodySchema.extend({ words, doubt });
export const missionBodySchema = missionGoalSchema.extend({
  doubt,
  continues: z.string().max(64).optional().describe("For the planner: the mission that failed"),
  offer: z.boolean().optional().describe("It is queued, and starts only on its sender's claim"),
});
export const claimBodySchema = z.strictObject({
  claim: z.string().min(1).max(64).describe("The `id` of the draft that asked for the claim"),
});

export function hasField(body: unknown, field: string): boolean {
  return typeof body === "object" && body !== null && field in body;
}

/** What can keep a request out of a standing grant. docs/guides/access.md says what each means. */
export const grantTerms = [
  "expiry",
  "chain",
  "risk",
  "owner",
  "sentAt",
  "tool",
  "speed",
  "zone",
  "unguarded",
  "doubt",
] as const;
export type GrantTerm = (typeof grantTerms)[number];

export interface NotGranted {
  term: GrantTerm;
  reason: string;
}

/** What both the requester and the approver are told about a card. */
export interface ApprovalNotes {
  /** Set if a requester has a grant, which does not cover this request. */
  notGranted?: NotGranted;
  /** Why this card replaces an earlier one of the same request. */
  previewedAgain?: string;
}

/** The body of a `tool.result` draft. */
export type Progress =
  | ({ outcome: "awaiting_approval"; approval: string; expiresInSeconds: number } & ApprovalNotes)
  | {
      outcome: "queued";
      id: string;
      position: number;
      waitingFor: string;
      /** Set once an offer lacks nothing but its claim: the seconds until it lapses. */
      claimWithin?: number;
    }
  | {
      outcome: "running";
      /** The number of the present call. Only flat steps know how many there will be. */
      step: number;
      steps?: number;
      /** A mission's id, and the line and the summary of its present call. */
      mission?: string;
      line?: number;
      doing?: string;
      /** What the call is held up by, while it is. */
      waiting?: Problem;
      /** What the mission has to `tell` the requester. */
      told?: string;
    };

/** The notes as sentences for people. */
export function notesInWords({ notGranted, previewedAgain }: ApprovalNotes): string[] {
  return [
    ...(notGranted ? [`No grant covers it: ${notGranted.reason}`] : []),
    ...(previewedAgain ? [`Previewed again: ${previewedAgain}`] : []),
  ];
}

/** What the final of a mission has beside its outcome. */
export interface MissionRecord {
  /** The id of its report. */
  mission: string;
  calls: CallRecord[];
  /** How many later calls did not fit into the envelope. The report has them. */
  callsOmitted?: number;
  /** The top-level variables, if it did not succeed. */
  gathered?: Record<string, unknown>;
}

/** The body of a `tool.result` final. */
export type Result = Partial<MissionRecord> &
  (
    | { outcome: "succeeded"; result?: unknown }
    | (Problem & {
        outcome: "failed" | "cancelled" | "refused";
        /** How many calls had ended. For flat steps, `results` has what they returned. */
        completed?: number;
        results?: unknown[];
        /** Where a mission's source is wrong. */
        line?: number;
        column?: number;
        /** For an offer: the gateway's word that it never started here, and never will. */
        started?: false;
      })
  );

export type Failure = Exclude<Result, { outcome: "succeeded" }>;

const CANCELLING: readonly Code[] = ["cancelled", "stopped"];

export function refused(problem: Problem): Failure {
  return { outcome: problem.code === "cancelled" ? "cancelled" : "refused", ...problem };
}

/** For work that had begun. */
export function failed(problem: Problem, completed?: number): Failure {
  const outcome = CANCELLING.includes(problem.code) ? "cancelled" : "failed";
  return { outcome, ...problem, completed };
}

/** The result of `describe`: what the whole chain of who asked may do. */
export interface Description {
  robot: string;
  tools: ToolDescription[];
  /** The reason for each tool or function that this robot cannot do, if there is one. */
  impossible?: Record<string, string>;
  places: Record<string, { x: number; y: number; yaw?: number; aliases?: string[] }>;
  zones: string[];
  /** The zone that each alias stands for. */
  zoneAliases?: Record<string, string>;
  missions: {
    /** How to write one. */
    language: string;
    /** What a mission can call beside `tools`. */
    functions: ToolDescription[];
    named: { name: string; description: string; inputs: Record<string, unknown> }[];
  };
  sessions: { id: string; goal: string; members: string[] }[];
  peers: { id: string; owner: string; capabilities: string[]; online: boolean }[];
}

export interface ToolDescription {
  name: string;
  description: string;
  risk: Risk;
  /** JSON Schema of the arguments, with their limits. */
  schema: Record<string, unknown>;
}

/**
 * `none` runs at once. `normal` needs an approval or a standing grant. `sensitive` always needs a
 * person, and `critical` needs two.
 */
export const risks = ["none", "normal", "sensitive", "critical"] as const;
export type Risk = (typeof risks)[number];
