import type { ToolDescription } from "../../protocol/plan.js";
import { TOPICS, type Topic } from "./cues.js";
import type { Clause, Mention, Reading } from "./reading.js";

export interface Move {
  verb: "forward" | "back" | "left" | "right" | "turn" | "go";
  /** The amount or place that the model copied. */
  of?: Mention;
}

/** What one line of the model's output means. */
export type Line =
  | Move
  | { verb: "around" | "stop" | "again" | "undo" | "cannot" }
  | { verb: "report"; topic: Topic }
  | { verb: "use"; tool: ToolDescription; at: number }
  | { verb: "forbidden"; tool: string };

const BUILT_IN = ["drive", "turn", "go_to", "observe", "stop", "cancel", "describe"];
/** A bare number over a full turn in radians can only be degrees. */
const MOST_RADIANS = 6.3;
const COMMON_WORDS = /^(the|and|for|with|its|that|this|from|one|move|turn|drive|robot)$/;

/** The arm's and the integrator's. */
export const otherTools = (tools: ToolDescription[]) =>
  tools.filter(({ name }) => !BUILT_IN.includes(name));

/** Where an instruction first uses a word of the tool's name or description, or -1. */
function namedAt({ name, description }: ToolDescription, { outline }: Reading): number {
  const words = `${name} ${description}`.toLowerCase().match(/[a-z]{3,}|\p{sc=Han}{2}/gu) ?? [];
  const stems = words.filter((word) => !COMMON_WORDS.test(word)).map((w) => w.replace(/s$/, ""));
  return stems.length > 0 ? outline.search(new RegExp(`(?<![a-z])(?:${stems.join("|")})`)) : -1;
}

/**
 * Every line that the model may write for this instruction. An amount, place or side that it does
 * not name cannot be written, nor a step with a tool that the requester lacks. Where that leaves a
 * verb nothing to take, it stands alone, so the model is never pushed to another legal step.
 */
export function languageFor(reading: Reading, tools: ToolDescription[]): Map<string, Line> {
  const lines = new Map<string, Line>();
  const named = (...kinds: Mention["kind"][]) =>
    reading.mentions.filter(({ kind }) => kinds.includes(kind));
  const isNamedWithout = (kind: Mention["kind"], others: Mention[]) =>
    named(kind).some(({ clause }) => others.every((other) => other.clause !== clause));
  /** `bare` is the phrase for the verb on its own, if it may stand so. */
  const offer = (tool: string, line: Line, objects: Mention[], bare: string | false) => {
    const verb = line.verb === "go" ? "go to" : line.verb;
    const permitted = tools.some(({ name }) => name === tool);
    if (!permitted) return lines.set(bare || verb, { verb: "forbidden", tool });
    for (const of of objects) lines.set(`${verb} ${of.text}`, { ...line, of } as Line);
    return bare && !lines.has(bare) && lines.set(bare, line);
  };

  const [targets, lengths] = [named("place", "point"), named("length")];
  const angles = named("angle", "number").filter(
    ({ kind, value }) => kind === "angle" || value > MOST_RADIANS,
  );
  const namesNothing = (clause: Clause) =>
    clause.text.trim() !== "" && reading.mentions.every((mention) => mention.clause !== clause);
  const mayBeUnknown = targets.length === 0 || reading.clauses.slice(1).some(namesNothing);
  offer("go_to", { verb: "go" }, targets, mayBeUnknown && "go to unknown");
  offer("drive", { verb: "forward" }, lengths, lengths.length === 0 && "forward");
  if (isNamedWithout("back", targets)) {
    offer("drive", { verb: "back" }, lengths, lengths.length === 0 && "back");
  }
  const sides = (["left", "right"] as const).filter((side) => named(side).length > 0);
  for (const verb of sides) offer("turn", { verb }, angles, isNamedWithout(verb, angles) && verb);
  if (isNamedWithout("around", angles)) offer("turn", { verb: "around" }, [], "around");
  if (sides.length === 0) offer("turn", { verb: "turn" }, angles, angles.length === 0 && "turn");
  for (const verb of ["stop", "again", "undo"] as const) {
    if (isNamedWithout(verb, [...targets, ...lengths, ...angles])) lines.set(verb, { verb });
  }
  for (const tool of otherTools(tools)) {
    const at = namedAt(tool, reading);
    if (at >= 0) lines.set(`use ${tool.name}`, { verb: "use", tool, at });
  }
  for (const [topic, cue] of Object.entries(TOPICS) as [Topic, RegExp][]) {
    if (cue.test(reading.outline)) lines.set(`report ${topic}`, { verb: "report", topic });
  }
  return lines.set("cannot", { verb: "cannot" });
}
