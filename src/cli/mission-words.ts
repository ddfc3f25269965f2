import { limitsInWords } from "../missions/limits.js";
import type { MissionSummary } from "../protocol/mission.js";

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
