import type { Roles } from "../identity/roles.js";
import type { Envelope } from "../protocol/envelope.js";
import { stepSchema, textBodySchema } from "../protocol/plan.js";
import { asksForStop } from "../protocol/stop.js";

const PLANNER = ["planning", "capability:planning"];
const ROBOT = ["gateway", "execution", "capability:execution", ...PLANNER];

/**
 * Whether `agent` plainly means `value` as a stop of the robot. It may be any JSON. A draft, an
 * answer, a word to another agent and a message in another agent's name are not.
 */
export function isStop(agent: string, value: unknown, roles: Pick<Roles, "get">): boolean {
  const { from, to, type, status, body = value } = (value ?? {}) as Record<string, unknown>;
  if (status === "draft" || type === "tool.result" || type === "error") return false;
  const isForRobot = typeof to !== "string" || ROBOT.includes(to.toLowerCase());
  if (!isForRobot && type !== "tool.request" && type !== "goal") return false;
  if (!asksForStop(body)) return false;
  if (from !== agent && typeof from === "string" && roles.get(from)) return false;
  return isForRobot || !(to.startsWith("capability:") || roles.get(to));
}

/** Whether a stop is a request that its recipient takes as it is, and will answer itself. */
export function isWellFormedStop({ to, type, body }: Envelope): boolean {
  if (to === "gateway")
    return type === "tool.request" && stepSchema.safeParse(body).data?.tool === "stop";
  return PLANNER.includes(to) && type === "goal" && textBodySchema.safeParse(body).success;
}
