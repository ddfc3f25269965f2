import { isDeepStrictEqual } from "node:util";
import type { Clock } from "../../protocol/clock.js";
import type { MissionLimits } from "../../protocol/mission.js";
import type { Result } from "../../protocol/plan.js";
import type { Message } from "../../router/message.js";
import type { JobSpec } from "../jobs/job-spec.js";
import type { Started } from "../jobs/run.js";
import { isSameSpot, type Plan } from "../plan.js";
import type { Allowed } from "./mission-log.js";

/** How long the planner has to propose the rest of a mission that failed. */
const OPEN_MS = 120_000;

interface Leftover extends Allowed {
  request: Message;
  signers: string[];
  until: number;
}

/**
 * Keeps the unused part of an approval after its mission was blocked. The planner's next plan for
 * the same goal may run under it, once, with no new approval.
 */
export class Continuations {
  private readonly leftovers = new Map<string, Leftover>();

  constructor(private readonly clock: Clock) {}

  /** `spent` is what the mission used of the limits that it was `allowed`. */
  note(job: Started, allowed: Allowed, result: Result, spent: { metres: number; seconds: number }) {
    const { request, order, authority } = job;
    const now = this.clock.monotonic();
    for (const [id, { until }] of this.leftovers) if (until < now) this.leftovers.delete(id);
    const wasBlocked = result.outcome === "failed" && result.code === "blocked";
    // The limits do not include `avoid`, so only a person can check that a new plan still avoids
    // it.
    const avoids = order.mission?.source.includes("avoid");
    const isApproved = authority.signers.length > 0 && authority.grants.length === 0;
    if (!wasBlocked || avoids || !isApproved || result.callsOmitted || !result.mission) return;
    const tools = { ...allowed.limits.tools };
    for (const { tool, error } of result.calls ?? []) {
      if (!error) tools[tool] = (tools[tool] ?? 0) - 1;
    }
    const distance = allowed.limits.distance - spent.metres;
    const seconds = Math.floor(allowed.limits.seconds - spent.seconds);
    const limits = { ...allowed.limits, tools, distance, seconds };
    const leftover = { ...allowed, limits, request, signers: authority.signers };
    this.leftovers.set(result.mission, { ...leftover, until: now + OPEN_MS });
  }

  /** After a stop, nothing goes on without a person. */
  clear(): void {
    this.leftovers.clear();
  }

  /**
   * Uses up the leftover approval of the mission `id`, and returns it if it covers the new plan.
   */
  take(id: string, request: Message, plan: Plan): JobSpec["agreed"] {
    const left = this.leftovers.get(id);
    const isSameGoal =
      left?.request.task === request.task &&
      left.request.session === request.session &&
      isDeepStrictEqual(left.request.chain, request.chain);
    if (!isSameGoal || !request.chain.includes("planning")) return undefined;
    this.leftovers.delete(id);
    if (left.until < this.clock.monotonic() || !plan.mission || !fits(plan, left)) return undefined;
    const { distance, seconds } = left.limits;
    return agreedTo(left.signers, {
      ...left,
      limits: { ...plan.mission.limits, distance, seconds },
    });
  }
}

/**
 * Marks a mission as already approved within these limits. Each call is previewed when it is made.
 */
export function agreedTo(signers: string[], { limits, scopes }: Allowed): JobSpec["agreed"] {
  const narrow = (plan: Plan): Plan => ({
    ...plan,
    ...{ steps: [], actions: [], startsRelative: false, leastSeconds: undefined },
    mission: plan.mission && { ...plan.mission, limits },
  });
  return { signers, scopes, narrow };
}

/**
 * Whether a plan fits the leftover limits. Of the tools with an effect only `go_to` may appear,
 * because the limits do not bound the arguments of any other.
 */
function fits({ mission, tools, layout }: Plan, { limits: left, places }: Allowed): boolean {
  const wanted = mission?.limits as MissionLimits;
  const isAmong = <T>(some: T[] | "any", all: T[] | "any") =>
    all === "any" ||
    (some !== "any" && some.every((one) => all.some((other) => isDeepStrictEqual(one, other))));
  return (
    tools.every(({ name, risk }) => risk === "none" || name === "go_to") &&
    Object.entries(wanted.tools).every(([tool, count]) => count <= (left.tools[tool] ?? 0)) &&
    isAmong(wanted.places, left.places) &&
    isAmong(wanted.points, left.points) &&
    Object.keys(places).every((name) => isSameSpot(places[name], layout.places[name])) &&
    wanted.speed <= left.speed &&
    Math.min(left.distance, left.seconds) > 0
  );
}
