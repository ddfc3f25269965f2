import type { ToolDescription } from "../../protocol/plan.js";
import type { Mention, Reading } from "./reading.js";

export const TOPICS = ["position", "battery", "obstacles", "status", "places"] as const;
export type Topic = (typeof TOPICS)[number];

export interface Move {
  verb: "forward" | "back" | "left" | "right" | "turn" | "go";
  /** The amount or place that the model copied. */
  of?: Mention;
}

/** What one line of the model's output means. */
export type Line =
  | Move
  | { verb: "around" | "stop" | "again" | "undo" | "unclear" | "cannot" }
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
 * not name cannot be written, nor a step with a tool that the requester lacks. Each verb also
 * stands alone, so the model is never pushed from what it means to another legal step.
 */
export function languageFor(reading: Reading, tools: ToolDescription[]): Map<string, Line> {
  const lines = new Map<string, Line>();
  const named = (...kinds: Mention["kind"][]) =>
    reading.mentions.filter((m) => kinds.includes(m.kind));
  const isNamed = (kind: Mention["kind"]) => named(kind).length > 0;
  const offer = (
    tool: string,
    phrase: string,
    line: Line,
    objects: Mention[] = [],
    bare = phrase,
  ) => {
    const permitted = tools.some(({ name }) => name === tool);
    lines.set(bare, permitted ? line : { verb: "forbidden", tool });
    for (const of of permitted ? objects : [])
      lines.set(`${phrase} ${of.text}`, { ...line, of } as Line);
  };

  const angles = named("angle", "number").filter(
    (m) => m.kind === "angle" || m.value > MOST_RADIANS,
  );
  offer("go_to", "go to", { verb: "go" }, named("place", "point"), "go to unknown");
  offer("drive", "forward", { verb: "forward" }, named("length"));
  if (isNamed("back")) offer("drive", "back", { verb: "back" }, named("length"));
  const sides = (["left", "right"] as const).filter(isNamed);
  for (const verb of sides) offer("turn", verb, { verb }, angles);
  if (isNamed("around")) offer("turn", "around", { verb: "around" });
  if (sides.length === 0) offer("turn", "turn", { verb: "turn" }, angles);
  for (const verb of ["stop", "again", "undo"] as const)
    if (isNamed(verb)) lines.set(verb, { verb });
  for (const tool of otherTools(tools)) {
    const at = namedAt(tool, reading);
    if (at >= 0) lines.set(`use ${tool.name}`, { verb: "use", tool, at });
  }
  for (const topic of TOPICS) lines.set(`report ${topic}`, { verb: "report", topic });
  for (const verb of ["unclear", "cannot"] as const) lines.set(verb, { verb });
  return lines;
}
