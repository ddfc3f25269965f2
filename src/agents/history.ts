import { isDeepStrictEqual } from "node:util";
import type { Result, Step } from "../protocol/plan.js";
import type { Observation } from "../protocol/robot.js";
import type { Message } from "../router/message.js";
import type { Router } from "../router/router.js";
import type { Earlier } from "./planner/planner.js";

/** Longer ago, "again" is more likely a slip than a reference. */
const REMEMBERED_MS = 30 * 60_000;
/** Bounds the search in a busy session. */
const MOST_MESSAGES_BACK = 20_000;

/** The goal that the same requesters last gave the planner in this session, and what came of it. */
export function earlierThan(goal: Message, { log, records }: Router): Earlier | undefined {
  const select = (where: string, ...values: unknown[]) => {
    const query = records.store.sql<number>(`SELECT seq FROM messages WHERE final AND ${where}`);
    const seq = query.pluck().get(...values);
    return seq === undefined ? undefined : log.get(seq);
  };
  const last = select(
    `session = ? AND sender = ? AND recipient = ? AND seq BETWEEN ? AND ? AND at > ?
     ORDER BY seq DESC LIMIT 1`,
    ...[goal.session, goal.from, goal.recipient, goal.seq - MOST_MESSAGES_BACK, goal.seq - 1],
    records.clock.wall() - REMEMBERED_MS,
  );
  if (last?.type !== "goal" || !isDeepStrictEqual(last.chain, goal.chain)) return undefined;

  const passedTo = (agent: string) =>
    select(
      "parent = ? AND sender = ? AND recipient = ? ORDER BY seq",
      last.seq,
      goal.recipient,
      agent,
    );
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
