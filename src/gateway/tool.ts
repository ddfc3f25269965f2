import type { Risk } from "../protocol/plan.js";
import type { Problem } from "../protocol/problem.js";
import type { Bounds, Robot, RobotStep, StepSupervisor, StepTerms } from "../protocol/robot.js";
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
  /** The tool that a role or a grant must name for it, if that is not itself. */
  permission?: string;
  /** It is listed among the functions for missions, not among the tools. */
  isFunction?: boolean;
  /** It moves the base through the guard, so it can be held to a zone and a speed. */
  guarded?: boolean;
  /** Making the call again after it was cut off does no harm. */
  repeatable?: boolean;
  /** What it does depends on the robot's pose, so it cannot be prepared ahead of its turn. */
  dependsOnPose?: boolean;
  /** It may take long, though it moves nothing. */
  waits?: boolean;
  /** Each call touches somebody's things, and its action says whose. */
  hasOwner?: boolean;
  /** Why this robot cannot do it. It is not described then, and a call is refused with this. */
  impossible?: Problem;
  /** For the approver. */
  warning?: string;
  /** With no `limits` it is the schema that is checked; with them, the one that is described. */
  schema(limits?: Limits): JsonSchema;
  /** Gets arguments that passed the schema. It has no effect, and may throw a Refusal. */
  prepare(args: Args, context: { limits: Limits; request: Message }): Action;
}

/** One step, ready to be shown to a person and then run. */
export type Action = {
  /** In plain language, with units. */
  summary: string;
  /** A text for the requester. */
  told?: string;
  /** The places and zones that it names. If one changes, its card is previewed again. */
  siteNames?: string[];
  /** The operator whose thing it touches, and who must approve. */
  findOwner?: (signal: AbortSignal) => string | Promise<string>;
} & ({ step: RobotStep } | { step?: undefined; run: (signal: AbortSignal) => unknown });

export async function perform(
  action: Action,
  robot: Pick<Robot, "run">,
  bounds: Bounds & StepTerms,
  supervisor: StepSupervisor,
): Promise<unknown> {
  return action.step ? robot.run(action.step, bounds, supervisor) : action.run(supervisor.signal);
}

/** The numbers of a motion go on the record. An integrator's arguments may be private. */
export function motionsOf(actions: Action[]): RobotStep[] {
  return actions.flatMap(({ step }) => (step && step.kind !== "ros" ? step : []));
}

/** No grant covers a call of such a tool, and neither does the approval of a mission. */
export function needsPerson({ risk, hasOwner }: Tool): boolean {
  return risk === "sensitive" || risk === "critical" || hasOwner === true;
}

export const permissionOf = ({ name, permission }: Tool): string => permission ?? name;

export function objectSchema(properties: JsonSchema = {}, required: string[] = []): JsonSchema {
  return { type: "object", properties, required, additionalProperties: false };
}
