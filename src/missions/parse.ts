import { MAX_STEPS, type Step } from "../protocol/plan.js";
import { Refusal } from "../protocol/problem.js";
import { MAX_STEPS_BYTES } from "./bounds.js";
import { functionName } from "./syntax/names.js";
import { readSource } from "./syntax/read.js";
import { ProgramReader } from "./syntax/statements.js";
import type { Mission } from "./syntax/tree.js";
import { bytesOf } from "./text.js";

export { MissionError } from "./syntax/mission-error.js";
export { functionName, type Mission };

/** `tools` are those that it may name. Throws a `MissionError`. */
export function parseMission(source: string, tools: readonly string[]): Mission {
  const reader = new ProgramReader(tools);
  const program = reader.program(readSource(source));
  return { source, tools: [...reader.named], program };
}

/**
 * Wraps flat steps as a mission, which returns a single step's result or else the list of results.
 * Step N is on line N of its source. That source is only for display; the steps are what runs.
 */
export function missionOfSteps(steps: Step[]): Mission {
  if (steps.length > MAX_STEPS)
    throw new Refusal("invalid_args", `at most ${MAX_STEPS} steps are allowed`);
  let bytes = 0;
  const calls = steps.map(({ tool, args }) => {
    const json = argumentsAsJson(args);
    bytes += bytesOf(json);
    if (bytes > MAX_STEPS_BYTES) {
      throw new Refusal(
        "invalid_args",
        `the steps' arguments are larger than ${MAX_STEPS_BYTES / 1024} KiB`,
      );
    }
    return `${functionName(tool)}(${json})`;
  });
  const source = calls.length === 1 ? `return ${calls[0]};` : `return [${calls.join(",\n  ")}];`;
  return { source, tools: [...new Set(steps.map(({ tool }) => tool))], steps };
}

function argumentsAsJson(args: Step["args"]): string {
  try {
    return JSON.stringify(args);
  } catch {
    throw new Refusal("invalid_args", "a step's arguments are nested too deeply");
  }
}
