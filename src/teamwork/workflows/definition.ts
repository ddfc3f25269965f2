import * as z from "zod";
import { missionFields } from "../../protocol/mission.js";
import { MAX_STEPS, stepSchema } from "../../protocol/plan.js";

/** Where a route may lead besides a stage. */
export const ENDS = ["done", "failed"];

const DAY = 86_400;
/** Node's timers reach no further than about 24 days. */
const seconds = z
  .number()
  .positive()
  .max(21 * DAY);

const name = z
  .string()
  .regex(/^[A-Za-z][\w-]{0,63}$/, "expected up to 64 letters, digits, '_' or '-', a letter first")
  .refine((word) => !["input", ...ENDS].includes(word) && !(word in {}), "that name is reserved");

const who = z.string().min(1).max(128);
const several = z.union([who, z.array(who).min(1).max(256)]).transform((one) => [one].flat());
const reference = z.string().regex(/^\$[A-Za-z]/, "expected a reference such as $input.place");

const route = z
  .strictObject({
    if: reference,
    is: z.unknown().optional(),
    above: z.number().optional(),
    below: z.number().optional(),
    to: z.string(),
  })
  .refine(
    ({ is, above, below }) => [is, above, below].some((test) => test !== undefined),
    "expected is, above or below",
  );

export const KINDS = ["ask", "review", "gather", "merge", "signOff", "steps", "mission"] as const;

const stage = z.strictObject({
  ask: who.optional(),
  review: several.optional(),
  gather: several.optional(),
  merge: z.string().optional(),
  signOff: who.optional(),
  steps: z.array(stepSchema).min(1).max(MAX_STEPS).optional(),
  mission: missionFields.mission.optional(),

  instructions: z.string().max(4000).optional(),
  uses: z.array(z.string()).optional(),
  until: z.union([z.enum(["all", "deadline"]), z.int().min(1)]).optional(),
  sameIf: z.array(z.string()).min(1).optional(),
  onReject: z.string().optional(),
  inputs: missionFields.inputs,
  queue: z.boolean().optional(),

  timeout: seconds.optional(),
  retries: z.int().min(0).max(100).default(0),
  retryAfter: seconds.default(1),
  maxVisits: z.int().min(1).max(1000).optional(),
  onFailure: z.string().default("failed"),
  routes: z.array(route).max(32).default([]),
  next: z.string().optional(),
});

export const definitionSchema = z.strictObject({
  description: z.string().default(""),
  roles: z.record(name, z.string()).default({}),
  personTimeout: seconds.default(7 * DAY),
  stages: z
    .record(name, stage)
    .refine((all) => Object.keys(all).length > 0, "expected at least one stage")
    .refine((all) => Object.keys(all).length <= 200, "expected at most 200 stages"),
  result: z.unknown().optional(),
});

export type Route = z.output<typeof route>;
export type StageInput = z.output<typeof stage>;

/** A checked stage, with its roles replaced by who plays them. */
export interface Stage extends StageInput {
  name: string;
  kind: (typeof KINDS)[number];
  /** Agents, or for a sign-off the operator. */
  cast: string[];
  next: string;
  timeout: number;
}

/** Seconds. A mission has a time limit of its own, and a queue may be long. */
export const defaultTimeout = ({ mission, queue }: StageInput) =>
  mission !== undefined || queue ? DAY : 600;

/** The stage is a request to the gateway, and no agent or person answers it. */
export const asksGateway = ({ kind }: Stage) => kind === "steps" || kind === "mission";

export interface Workflow {
  name: string;
  description: string;
  personTimeout: number;
  /** A task begins at the first. */
  stages: Map<string, Stage>;
  result?: unknown;
}
