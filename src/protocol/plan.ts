import { z } from "zod";
import type { Code, Problem } from "./problem.js";

export const MAX_STEPS = 50;

export const stepSchema = z.strictObject({
  tool: z.string().min(1).max(64),
  args: z.record(z.string(), z.unknown()).default({}),
});
export type Step = z.infer<typeof stepSchema>;

export const stepsBodySchema = z.strictObject({
  steps: z.array(stepSchema).min(1).max(MAX_STEPS),
});
export const textBodySchema = z.strictObject({ text: z.string().trim().min(1).max(2000) });

/** A `tool.request` for several steps, approved as a whole. `words` are shown to the approver. */
export const planBodySchema = stepsBodySchema.extend({ words: z.string().max(2000).optional() });

export function hasField(body: unknown, field: string): boolean {
  return typeof body === "object" && body !== null && field in body;
}

/** What can keep a request out of a standing grant. docs/agents.md says what each means. */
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

/** The body of a `tool.result` draft. `waiting` is what a step is held up by, while it is. */
export type Progress =
  | ({ outcome: "awaiting_approval"; approval: string; expiresInSeconds: number } & ApprovalNotes)
  | { outcome: "running"; step: number; steps: number; waiting?: Problem };

/** The notes as sentences for people. */
export function notesInWords({ notGranted, previewedAgain }: ApprovalNotes): string[] {
  return [
    ...(notGranted ? [`No grant covers it: ${notGranted.reason}`] : []),
    ...(previewedAgain ? [`Previewed again: ${previewedAgain}`] : []),
  ];
}

/** The body of a `tool.result` final. A plan that ends early says how many steps it `completed`. */
export type Result =
  | { outcome: "succeeded"; result?: unknown }
  | ({ outcome: "failed" | "cancelled" | "refused"; completed?: number } & Problem);

const CANCELLING: readonly Code[] = ["cancelled", "stopped"];

export function refused(problem: Problem): Result {
  return { outcome: problem.code === "cancelled" ? "cancelled" : "refused", ...problem };
}

/** For work that had begun. */
export function failed(problem: Problem, completed?: number): Result {
  const outcome = CANCELLING.includes(problem.code) ? "cancelled" : "failed";
  return { outcome, ...problem, completed };
}

/** The result of `describe`: what the whole chain of who asked may do. */
export interface Description {
  robot: string;
  tools: ToolDescription[];
  places: Record<string, { x: number; y: number; yaw?: number; aliases?: string[] }>;
  zones: string[];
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
