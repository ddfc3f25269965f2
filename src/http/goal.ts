import { randomUUID } from "node:crypto";
import type * as z from "zod";
import { LOCAL_USER, type Operator, requireRole } from "../identity/operators.js";
import type { Clock } from "../protocol/clock.js";
import { checkBody, parseEnvelope } from "../protocol/envelope.js";
import { parseOrRefuse } from "../protocol/parse.js";
import {
  hasField,
  missionGoalSchema,
  type Result,
  stepsBodySchema,
  textBodySchema,
} from "../protocol/plan.js";
import { OPERATORS_SESSION, type OperatorPorts } from "../router/operator-ports.js";

export type GoalBody = z.infer<
  typeof stepsBodySchema | typeof missionGoalSchema | typeof textBodySchema
>;

function schemaOf(goal: unknown): z.ZodType<GoalBody> {
  if (hasField(goal, "steps")) return stepsBodySchema;
  return hasField(goal, "mission") ? missionGoalSchema : textBodySchema;
}

/** An operator's goal for the planner. The local user may ask too, since someone else approves. */
export function goalFrom(operator: Operator, input: unknown, clock: Clock) {
  if (operator !== LOCAL_USER) requireRole(operator, "operator", "sending a goal");
  const goal = {
    id: randomUUID(),
    to: "capability:planning",
    type: "goal",
    body: parseOrRefuse(schemaOf(input), input, "invalid_args"),
    session: OPERATORS_SESSION,
    sentAt: new Date(clock.wall()).toISOString(),
  };
  // It is held to the limits of what an agent sends.
  parseEnvelope({ ...goal, from: operator.name, status: "final" });
  return goal;
}

/** Resolves with the final of `mission_check`, for whoever could send the mission. */
export function askForCheck(ports: OperatorPorts, by: Operator, args: unknown): Promise<Result> {
  if (by !== LOCAL_USER) requireRole(by, "operator", "checking a mission");
  const body = { tool: "mission_check", args };
  checkBody(body);
  return ports
    .of(by)
    .request({ to: "gateway", type: "tool.request", session: OPERATORS_SESSION, body });
}
