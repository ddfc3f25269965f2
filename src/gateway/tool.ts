import type { Risk } from "../protocol/plan.js";
import type { Problem } from "../protocol/problem.js";
import type { Bounds, Robot, RobotStep, StepSupervisor, StepTerms } from "../protocol/robot.js";
import type { Message } from "../router/message.js";

export type JsonSchema = Record<string, unknown>;

/** The tightest limits among the roles of everyone who asked, and their grants. */
export interface Limits {
  /** The speed limit for every point of the footprint, in m/s. */
  maxSpeed?: number;
  /** Zones that the robot must stay inside. */
  zones: string[];
}

export interface Tool<Args = Record<string, unknown>> {
  name: string;
  description: string;
  risk: Risk;
  /**
   * The device that a plan with this tool occupies: "base", "arm" or an integrator's own. A stop
   * ends and refuses every tool that has one.
   */
  device?: string;
  /** Every authenticated agent has it. */
  forEveryone?: boolean;
  /** The tool name that a role or a grant must list to allow this one. By default it is its own. */
  permission?: string;
  /** It is listed among the functions for missions, not among the tools. */
  isFunction?: boolean;
  /** It moves the base through the guard, so it can be held to a zone and a speed. */
  guarded?: boolean;
  /** Making the call again after it was cut off does no harm. */
  repeatable?: boolean;
  /** What it does depends on the robot's pose, so it cannot be prepared ahead of its turn. */
  dependsOnPose?: boolean;
  /** It may take long, though it moves nothing. "briefly" is for seconds that no agent can stretch. */
  waits?: boolean | "briefly";
  /** Each call uses a resource that has an owner, whom the action's `findOwner` names. */
  hasOwner?: boolean;
  /**
   * Set if this robot cannot do it. `describe` then omits the tool, and calls are refused with
   * this.
   */
  impossible?: Problem;
  /** A warning for the approval card. */
  warning?: string;
  /**
   * Without `limits`, the schema that arguments are checked against. With them, the narrower schema
   * that `describe` shows to a limited agent.
   */
  schema(limits?: Limits): JsonSchema;
  /** Gets arguments that passed the schema. It has no effect, and may throw a Refusal. */
  prepare(args: Args, context: { limits: Limits; request: Message }): Action;
}

/** One step, ready to be shown to a person and then run. */
export type Action = {
  /** In plain language, with units. */
  summary: string;
  /** A message to send to the requester while the step runs. */
  told?: string;
  /** The places and zones that it names. If one changes, its card is previewed again. */
  siteNames?: string[];
  /** Looks up the operator who owns the resource that it uses, and who must approve it. */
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

/** The steps that go into the audit log. An integrator's are left out, as they may be private. */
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
