import { randomUUID } from "node:crypto";
import { LOCAL_USER, type Operator, requireRole } from "../identity/operators.js";
import type { Clock } from "../protocol/clock.js";
import { parseEnvelope } from "../protocol/envelope.js";
import { parseOrRefuse } from "../protocol/parse.js";
import { hasField, stepsBodySchema, textBodySchema } from "../protocol/plan.js";
import { OPERATORS_SESSION } from "../router/operator-ports.js";

/** An operator's goal for the planner. The local user may ask too, since someone else approves. */
export function goalFrom(operator: Operator, input: unknown, clock: Clock) {
  if (operator !== LOCAL_USER) requireRole(operator, "operator", "sending a goal");
  const body = hasField(input, "steps")
    ? parseOrRefuse(stepsBodySchema, input, "invalid_args")
    : parseOrRefuse(textBodySchema, input, "invalid_args");
  const goal = {
    id: randomUUID(),
    to: "capability:planning",
    type: "goal",
    body,
    session: OPERATORS_SESSION,
    sentAt: new Date(clock.wall()).toISOString(),
  };
  // It is held to the limits of what an agent sends.
  parseEnvelope({ ...goal, from: operator.name, status: "final" });
  return goal;
}
