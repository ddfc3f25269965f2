import type { Step } from "../protocol/plan.js";
import { type Problem, problemOf, Refusal } from "../protocol/problem.js";
import { type Call, execute } from "./execute.js";
import type { Mission } from "./parse.js";

export interface DryRun {
  /** Every call that it made, including those that failed. */
  calls: Step[];
  result?: unknown;
  problem?: Problem;
}

/**
 * Runs a mission against `world`, which gives each call's result, or throws a `ToolFailure`.
 * Where other work must go on beside it, give a `pause` that waits for a turn of the event loop.
 */
export async function dryRun(
  mission: Mission,
  inputs: Record<string, unknown>,
  world: (call: Call) => unknown,
  mostCalls = 500,
  pause: () => Promise<void> = async () => {},
): Promise<DryRun> {
  const calls: Step[] = [];
  const call = async (call: Call) => {
    if (calls.length >= mostCalls) {
      throw new Refusal(
        "limit_reached",
        `line ${call.line}: a dry run makes at most ${mostCalls} calls`,
      );
    }
    calls.push({ tool: call.tool, args: call.args });
    return world(call);
  };
  try {
    return { calls, result: await execute(mission, inputs, { call, pause }).result };
  } catch (error) {
    return { calls, problem: problemOf(error) };
  }
}
