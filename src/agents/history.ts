import { isDeepStrictEqual } from "node:util";
import type { Result, Step } from "../protocol/plan.js";
import type { Observation } from "../protocol/robot.js";
import type { Message } from "../router/message.js";
import type { Router } from "../router/router.js";
import type { Earlier } from "./planner/planning-context.js";

/** Longer ago, "again" is more likely a slip than a reference. */
const REMEMBERED_MS = 30 * 60_000;
/** Bounds the search in a busy session. */
const MOST_MESSAGES_BACK = 20_000;

/** The goal that the same requesters last gave the planner in this session, and what came of it. */
export function earlierThan(goal: Message, { log, records }: Router): Earlier | undefined {
  const since = records.clock.wall() - REMEMBERED_MS;
  const last = log.lastBefore(goal, { messages: MOST_MESSAGES_BACK, since });
  if (last?.type !== "goal" || !isDeepStrictEqual(last.chain, goal.chain)) return undefined;

  const passedTo = (agent: string) => log.passedOn(last, agent);
  const resultOf = (request?: Message) =>
    (request && log.finalAnswerTo(request))?.body as Result | undefined;
  const [result, seen] = [resultOf(last), resultOf(passedTo("perception"))];
  const observation = seen?.outcome === "succeeded" ? (seen.result as Observation) : undefined;
  const questioned = result?.outcome === "refused" && result.code === "needs_clarification";
  return {
    text: questioned ? (last.body as { text?: string }).text : undefined,
    steps: (passedTo("execution")?.body as { steps: Step[] } | undefined)?.steps,
    succeeded: result?.outcome === "succeeded",
    questioned,
    from: observation?.localized ? observation.pose : undefined,
  };
}
