import type { Risk } from "../protocol/plan.js";
import type { RobotStep } from "../protocol/robot.js";
import type { Message } from "../router/message.js";

export type JsonSchema = Record<string, unknown>;

/** What the scopes of the whole chain, and a grant, leave of the robot's own limits. */
export interface Limits {
  /** m/s of any point of the footprint. */
  maxSpeed?: number;
  /** Zones that the robot must stay inside. */
  zones: string[];
}

export interface Tool<Args = Record<string, unknown>> {
  name: string;
  description: string;
  risk: Risk;
  /** What it takes for the length of a plan: "base", "arm" or an integrator's own. Stop ends it. */
  device?: string;
  /** Every authenticated agent has it. */
  forEveryone?: boolean;
  /** With no `limits` it is the schema that is checked; with them, the one that is described. */
  schema(limits?: Limits): JsonSchema;
  /** Gets arguments that passed the schema. It has no effect, and may throw a Refusal. */
  prepare(args: Args, context: { limits: Limits; request: Message }): Action;
}

/** One step, ready to be shown to a person and then run. */
export type Action = {
  /** In plain language, with units. */
  summary: string;
  warning?: string;
  /** The places and zones that it names. If one changes, its card is previewed again. */
  siteNames?: string[];
  /** The operator whose thing it touches, and who must approve. */
  findOwner?: (signal: AbortSignal) => string | Promise<string>;
} & ({ step: RobotStep } | { step?: undefined; run: (signal: AbortSignal) => unknown });

export function objectSchema(properties: JsonSchema = {}, required: string[] = []): JsonSchema {
  return { type: "object", properties, required, additionalProperties: false };
}
