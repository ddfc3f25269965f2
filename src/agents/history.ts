import { isDeepStrictEqual } from "node:util";
import type { MissionListing, MissionReport } from "../protocol/mission.js";
import type { Result, Step } from "../protocol/plan.js";
import type { Observation } from "../protocol/robot.js";
import type { Message } from "../router/message.js";
import type { Router } from "../router/router.js";
import type { Earlier } from "./planner/planning-context.js";
import { shorthandOf, sourceOf } from "./planner/steps.js";

/** Longer ago, "again" is more likely a slip than a reference. */
export const REMEMBERED_MS = 30 * 60_000;
/** Bounds the search in a busy session. */
const MOST_MESSAGES_BACK = 20_000;
/** Questions in a row, whose answers add up to one instruction. */
const MOST_QUESTIONS = 3;
const MOST_JOBS = 3;
const LONGEST_RESULT = 500;

/** The goal that the same requesters last gave the planner in this session, and what came of it. */
export function earlierThan(goal: Message, router: Router, depth = 1): Earlier | undefined {
  const { log, records } = router;
  const since = records.clock.wall() - REMEMBERED_MS;
  const last = log.lastBefore(goal, { messages: MOST_MESSAGES_BACK, since });
  if (last?.type !== "goal" || !isDeepStrictEqual(last.chain, goal.chain)) return undefined;

  const resultOf = (request?: Message) =>
    (request && log.finalAnswerTo(request))?.body as Result | undefined;
  const result = resultOf(last);
  if (result?.outcome === "refused" && result.code === "needs_clarification") {
    const before = depth < MOST_QUESTIONS ? earlierThan(last, router, depth + 1) : undefined;
    const { text } = last.body as { text?: string };
    return { text: before?.question ? `${before.text}; ${text}` : text, question: result.reason };
  }
  const seen = resultOf(log.passedOn(last, "perception"));
  const observation = seen?.outcome === "succeeded" ? (seen.result as Observation) : undefined;
  const { steps, mission, inputs } = (log.passedOn(last, "execution")?.body ?? {}) as {
    steps?: Step[];
    mission?: unknown;
    inputs?: unknown;
  };
  const isWhole = typeof mission === "string" && !inputs;
  const succeeded = result?.outcome === "succeeded";
  const calls = succeeded && !result.callsOmitted ? result.calls : undefined;
  return {
    mission: steps ? sourceOf(steps) : isWhole ? mission : undefined,
    steps: steps ?? calls?.map(({ tool, args }) => ({ tool, args })),
    succeeded,
    from: observation?.localized ? observation.pose : undefined,
  };
}

/** A sentence for each of the requester's last missions. `call` asks the gateway on its behalf. */
export async function lastJobs(call: (tool: string, args?: object) => Promise<unknown>) {
  const listings = (await call("mission_list")) as MissionListing[];
  const reports = listings.slice(0, MOST_JOBS).map(({ id }) => call("mission_report", { id }));
  return ((await Promise.all(reports)) as MissionReport[]).map((report) => {
    const { name, askedAt, endedAt, state, reason, result, calls } = report;
    const seconds = endedAt && Math.round((Date.parse(endedAt) - Date.parse(askedAt)) / 1000);
    return [
      `${askedAt}, ${name ?? (shorthandOf(calls) || "no calls")}: ${state}`,
      endedAt ? ` after ${seconds} s` : "",
      reason ? `, as ${reason}` : "",
      result == null ? "" : `, with the result ${JSON.stringify(result).slice(0, LONGEST_RESULT)}`,
      ".",
    ].join("");
  });
}
