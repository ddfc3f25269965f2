import { limitsInWords } from "../missions/limits.js";
import type { MissionSummary } from "../protocol/mission.js";
import type { Result } from "../protocol/plan.js";
import { oneLine } from "./command.js";

/** A mission's outline beside its line numbers, then its limits. */
export function missionLines({ name, inputs, outline, limits }: MissionSummary): string[] {
  return [
    `mission${name ? ` ${name}` : ""}:`,
    ...outline.map(
      ({ line, depth, text }) => `${`${line}`.padStart(4)}  ${"  ".repeat(depth)}${text}`,
    ),
    ...(Object.keys(inputs).length > 0 ? [`inputs: ${JSON.stringify(inputs)}`] : []),
    "limits:",
    ...limitsInWords(limits).map((limit) => `  ${limit}`),
  ];
}

/** How a mission ended, the calls that failed, and its result. */
export function finalLines(final: Result): string[] {
  const isDone = final.outcome === "succeeded";
  const value = isDone ? final.result : final.gathered;
  const failures = (final.calls ?? []).flatMap(({ tool, args, line, error }) =>
    error ? `line ${line}: ${tool} ${JSON.stringify(args)} failed: ${error.reason}` : [],
  );
  return [
    oneLine(isDone ? "Done." : `${final.outcome} (${final.code}): ${final.reason}`),
    ...failures.map(oneLine),
    ...((value ?? null) === null ? [] : [JSON.stringify(value, null, 2)]),
  ];
}
