import type { Step } from "../protocol/plan.js";
import { Refusal } from "../protocol/problem.js";
import { MAX_VALUE_BYTES } from "./bounds.js";
import { Interpreter } from "./runtime/interpreter.js";
import { Exporter } from "./runtime/json.js";
import { type Call, Meter, type Work, withoutPauses } from "./runtime/meter.js";
import { ErrorValue, Thrown, type Value } from "./runtime/values.js";
import type { Mission, Variable } from "./syntax/tree.js";
import { bytesOf } from "./text.js";

export type { Call };

/** A call's failure that the mission may catch, as `{code, reason}`. */
export class ToolFailure extends Refusal {}

/**
 * What a mission runs against. The mission can catch a `ToolFailure` from `call`. Any other error
 * from either method ends it at once.
 */
export interface Host {
  call(call: Call): Promise<unknown>;
  /** Awaited after each slice of work, so that the host can do other things. */
  pause(): Promise<void>;
}

export interface Execution {
  /** The `return` value, as plain JSON. */
  result: Promise<unknown>;
  /** The top-level variables as they are now, as plain JSON. It never throws. */
  variables(): Record<string, unknown>;
}

/** Starts a mission. Its first call is made before this returns, unless a pause comes first. */
export function execute(mission: Mission, inputs: Record<string, unknown>, host: Host): Execution {
  const { program } = mission;
  if (!program) return { result: serve(flat(mission.steps), host), variables: () => ({}) };
  const interpreter = new Interpreter();
  return {
    result: serve(interpreter.run(program, inputs), host),
    variables: () => plainVariables(program.topLevel, interpreter.slots),
  };
}

/** Steps compute nothing, so their arguments and results pass through uncopied. */
function* flat(steps: Step[]): Work<unknown> {
  const results: unknown[] = [];
  for (const [index, { tool, args }] of steps.entries())
    results.push(yield { tool, args, line: index + 1 });
  return steps.length === 1 ? results[0] : results;
}

async function serve(work: Work<unknown>, host: Host): Promise<unknown> {
  let step = work.next();
  while (!step.done) {
    const call = step.value;
    let result: unknown;
    try {
      result = await (call ? host.call(call) : host.pause());
    } catch (error) {
      if (!call || !(error instanceof ToolFailure)) throw error;
      step = fail(work, error, call.line);
      continue;
    }
    step = work.next(result);
  }
  return step.value;
}

function fail(work: Work<unknown>, failure: ToolFailure, line: number) {
  const thrown = new Thrown(
    new ErrorValue({ code: failure.code, reason: failure.message }, true),
    line,
  );
  try {
    return work.throw(thrown);
  } catch (error) {
    throw error === thrown ? failure : error;
  }
}

const LEFT_OUT = "(left out: too large, or it contains itself)";

/**
 * Exporting the variables cannot pause. So after this many instructions spent on variables that
 * were too large, it tries only small ones.
 */
const MOST_WASTED = 50_000;
const SMALL_BYTES = 256;

function plainVariables(variables: Variable[], slots: Value[]): Record<string, unknown> {
  const held = variables.filter(({ slot }) => slots[slot] !== undefined);
  let room = held.reduce(
    (left, { name }) => left - bytesOf(name) - LEFT_OUT.length - 6,
    MAX_VALUE_BYTES - 2,
  );
  let wasted = 0;
  return Object.fromEntries(
    held.map(({ name, slot }) => {
      const meter = new Meter();
      const most = wasted < MOST_WASTED ? room : Math.min(room, SMALL_BYTES);
      const exporter = new Exporter(meter, {
        what: name,
        mostBytes: most + LEFT_OUT.length,
      });
      try {
        const [copy] = withoutPauses(exporter.copy([slots[slot]])) as unknown[];
        room -= Math.max(0, exporter.bytes - LEFT_OUT.length);
        return [name, copy];
      } catch {
        wasted += meter.spent;
        return [name, LEFT_OUT];
      }
    }),
  );
}
