import { functionName } from "../../missions/parse.js";
import type { Step } from "../../protocol/plan.js";
import type { PlanningContext } from "./planning-context.js";

const AMOUNTS: Record<string, string> = { drive: "distance", turn: "angle" };
/** The model needs the gist of a long job, and not every call. */
const MOST_SHOWN = 8;

export const isRelative = ({ tool }: Step) => Object.hasOwn(AMOUNTS, tool);

/** A call that changes nothing. */
export const isReading = ({ tool }: Step) => ["observe", "places", "nearest", "now"].includes(tool);

/** Whether a plan makes just the calls of its dry run, whatever they return. */
export const isFixed = ({ steps, mission }: { steps: Step[]; mission: string }) =>
  !steps.some(isReading) &&
  !/\b(if|switch|try|while|return)\b|[?&|]|= \w+\(|\)[.[]|: \w+\(/.test(mission);

export const sourceOf = (steps: Step[]) =>
  steps.map(({ tool, args }) => `${functionName(tool)}(${JSON.stringify(args)})`).join("\n");

/** Calls as the model would write them, on one line. */
export function shorthandOf(steps: Step[]): string {
  const rounded = (value: number) => Number(Math.abs(value).toFixed(3));
  const effects = steps.filter((step) => !isReading(step));
  const calls = effects.slice(0, MOST_SHOWN).map(({ tool, args }) => {
    const { distance, angle, place, seconds, ...rest } = args;
    const json = JSON.stringify(rest)
      .replace(/"(\w+)":/g, "$1: ")
      .replace(/,(?=\w+:)/g, ", ");
    const more = json === "{}" ? "" : `, ${json}`;
    const amount = Number(distance ?? angle);
    if (tool === "drive")
      return `drive_${amount < 0 ? "back" : "forward"}(${rounded(amount)}${more})`;
    const degrees = Number(((amount * 180) / Math.PI).toFixed(1));
    if (tool === "turn")
      return `turn_${amount < 0 ? "right" : "left"}(${rounded(degrees)} * degrees${more})`;
    const first = place ?? seconds;
    return `${functionName(tool)}(${first === undefined ? json : JSON.stringify(first) + more})`;
  });
  return calls.join("; ") + (effects.length > MOST_SHOWN ? "; …" : "");
}

/**
 * The way to where the last job began, or else to where this one does. A last job of drives and
 * turns is retraced, which needs no map.
 */
export function wayBack(
  { earlier, observation }: PlanningContext,
  ofLastJob: boolean,
): Step[] | undefined {
  if (!ofLastJob) {
    return observation?.localized ? [{ tool: "go_to", args: { ...observation.pose } }] : undefined;
  }
  const steps = earlier?.steps ?? [];
  if (earlier?.succeeded && steps.length > 0 && steps.every(isRelative)) {
    return steps.toReversed().map(({ tool, args }) => {
      const amount = AMOUNTS[tool] as string;
      return { tool, args: { ...args, [amount]: -Number(args[amount]) } };
    });
  }
  return earlier?.from && steps.length > 0
    ? [{ tool: "go_to", args: { ...earlier.from } }]
    : undefined;
}
