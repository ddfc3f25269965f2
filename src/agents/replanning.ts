import { isDeepStrictEqual } from "node:util";
import { wrapAngle } from "../geometry/pose.js";
import type { CallRecord } from "../protocol/mission.js";
import type { Step } from "../protocol/plan.js";
import type { Code } from "../protocol/problem.js";
import type { Observation } from "../protocol/robot.js";
import { inDoubt, type Plan, type PlannerAnswer, STOP } from "./planner/planner.js";
import { isFixed, isReading, isRelative, shorthandOf, sourceOf } from "./planner/steps.js";

/** Any other failure, such as a stop or a sensor fault, ends the goal. */
export const REPLANNED: readonly Code[] = ["blocked", "tool_failed", "timeout"];

/** A plan that ended at a call that failed. */
export interface Setback {
  text: string;
  plan: Plan;
  /** The calls of that plan, of which the last one failed. */
  calls: CallRecord[];
  /** The calls that have succeeded, under earlier plans too. */
  done: Step[];
  /** From when that call began. */
  before: Observation | undefined;
  now: Observation;
  /** A draft said that it waited for the way to clear. */
  hasWaited: boolean;
}

/** `skips` says that it gives up on the call that failed. */
export type NewPlan = Plan & { skips?: boolean };

/** The rest of the job, or undefined if it should end here. `ask` shows the model a prompt. */
export async function replan(
  setback: Setback,
  ask: (prompt: string) => Promise<PlannerAnswer>,
): Promise<NewPlan | undefined> {
  const { plan, calls, now, hasWaited } = setback;
  const last = calls.at(-1);
  if (!last?.error || now.stopped || now.faults.length > 0 || !now.localized) return undefined;
  const failed = { tool: last.tool, args: last.args };
  const later = plan.steps.slice(calls.length);
  const isBlocked = last.error.code === "blocked";
  // No `go_to` would keep to a speed that was asked for.
  if (isBlocked && failed.tool === "drive" && "speed" in failed.args) return undefined;

  // For a plain list of calls, a way round is a matter of geometry.
  const wayRound = isBlocked && isFixed(plan) && detour(failed, setback);
  if (wayRound) {
    const steps = [wayRound, ...later];
    return { ...plan, steps, mission: sourceOf(steps) };
  }

  const rest = await ask(promptFor(setback, failed, `${last.error.code}, ${last.error.reason}`));
  if (rest.kind !== "plan" || rest === STOP) return undefined;
  const effects = rest.steps.filter((step) => !isReading(step));
  const triesAgain = effects.some((step) => aimOf(step) === aimOf(failed));
  // A trip that has waited has spent its patience, and would only wait as long again.
  if (hasWaited && isDeepStrictEqual(effects[0], failed)) return undefined;
  // The robot is not where the plan meant it to be, and a failed tool may have had its effect.
  const expected = [...later, ...(failed.tool === "go_to" ? [failed] : [])].filter(
    (step) => !isRelative(step),
  );
  const isExpected = (step: Step) =>
    step.tool === "tell" || expected.some((other) => isDeepStrictEqual(step, other));
  const checked = effects.every(isExpected)
    ? rest
    : inDoubt(rest, "the new plan is more than the rest of the old one");
  return { ...checked, skips: !triesAgain };
}

const aimOf = ({ tool, args }: Step) => `${tool} ${args.place} ${args.x} ${args.y}`;

function promptFor({ text, done, now }: Setback, failed: Step, error: string): string {
  const { pose, distanceAhead, battery } = now;
  const readings = [
    `at (${pose.x.toFixed(1)}, ${pose.y.toFixed(1)})`,
    distanceAhead === null ? [] : `${distanceAhead.toFixed(1)} m free ahead`,
    battery === null ? [] : `battery ${Math.round(100 * battery)}%`,
  ];
  return [
    `Job: ${text}`,
    `Done: ${shorthandOf(done) || "nothing"}`,
    `Failed: ${shorthandOf([failed])}: ${error}`,
    `Robot: ${readings.flat().join(", ")}`,
    "Write the rest.",
  ].join("\n");
}

/** Another call to the same end as one that was blocked. */
function detour(blocked: Step, { before, hasWaited }: Setback): Step | undefined {
  // A trip that did not wait ran out of the length that was approved. A new preview may find more.
  if (blocked.tool === "go_to") return hasWaited ? undefined : blocked;
  if (blocked.tool !== "drive" || !before?.localized) return undefined;
  const start = before.pose;
  const distance = Number(blocked.args.distance);
  const rounded = (value: number) => Number(value.toFixed(3));
  const end = {
    x: rounded(start.x + distance * Math.cos(start.yaw)),
    y: rounded(start.y + distance * Math.sin(start.yaw)),
    yaw: rounded(wrapAngle(start.yaw)),
  };
  return { tool: "go_to", args: end };
}
