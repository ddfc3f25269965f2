import type { ToolDescription } from "../../protocol/plan.js";
import { TOPICS, type Topic } from "./cues.js";
import { clauseAt, isOrigin, type Mention, type Reading, spelling } from "./reading.js";
import type { ArgumentSchema } from "./tool-arguments.js";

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
const COMMON_WORDS =
  /^(the|and|for|with|its|that|this|from|one|move|turn|drive|robot|some|speed|distance|angle|left|right)$/;

/** As people say them. A small model copies its prompt, and loses its way if it may not. */
const PHRASES = {
  go: "go to",
  forward: "move forward",
  back: "move back",
  left: "turn left",
  right: "turn right",
  turn: "turn",
  around: "turn around",
};
/** These say exactly where to go or how to move. */
const EXACT: Mention["kind"][] = ["place", "point", "length", "angle", "left", "right", "around"];

/** The arm's and the integrator's. */
export const otherTools = (tools: ToolDescription[]) =>
  tools.filter(({ name }) => !BUILT_IN.includes(name));

/** The names of a schema's arguments, and of the values that they may take. */
function namesIn({ properties = {}, enum: values = [] }: ArgumentSchema): unknown[] {
  return [...values, ...Object.entries(properties).flatMap(([key, one]) => [key, ...namesIn(one)])];
}

/** Where an instruction first uses a word of the tool's name, description or arguments. */
function namedAt({ name, description, schema }: ToolDescription, { outline }: Reading) {
  const words =
    `${name} ${description} ${namesIn(schema)}`.toLowerCase().match(/[a-z]{3,}|\p{sc=Han}{2}/gu) ??
    [];
  const stems = words.filter((word) => !COMMON_WORDS.test(word)).map((w) => w.replace(/s$/, ""));
  return stems.length > 0
    ? new RegExp(`(?<![a-z])(?:${stems.join("|")})`).exec(outline)?.index
    : undefined;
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
  /** The verb with each of `objects`, and if `isBare`, on its own. */
  const offer = (tool: string, verb: keyof typeof PHRASES, objects: Mention[], isBare: boolean) => {
    const bare = verb === "go" ? "unknown place" : PHRASES[verb];
    if (!tools.some(({ name }) => name === tool)) {
      if (isBare || objects.length > 0)
        lines.set(isBare ? bare : PHRASES[verb], { verb: "forbidden", tool });
      return;
    }
    for (const of of objects) lines.set(`${PHRASES[verb]} ${spelling(of)}`, { verb, of } as Line);
    if (isBare) lines.set(bare, { verb });
  };

  const targets = named("place", "point").filter((m) => !isOrigin(m, reading.outline));
  const lengths = named("length");
  const angles = named("angle", "number").filter(
    ({ kind, value }) => kind === "angle" || value > MOST_RADIANS,
  );
  const wordings = named("wording");
  // Words around an amount or a place are mostly chatter. On their own they may mean anything.
  const isOpen =
    wordings.some(({ clause }) => clause.isSequel) || wordings.length === reading.mentions.length;
  const exact = named(...EXACT);
  const isInexact =
    exact.length === 0 ||
    (["forward", "back", "number", "other"] as const).some((kind) => isNamedWithout(kind, exact)) ||
    wordings.some(
      ({ clause }) =>
        clause.isSequel || reading.clauses.some((c) => c.isSequel && c.start > clause.start),
    );
  offer("go_to", "go", targets, isInexact);
  offer("drive", "forward", lengths, isInexact);
  const isBack = isNamedWithout("back", targets);
  if (isBack || lengths.length > named("forward").length) {
    offer("drive", "back", lengths, isBack && isInexact);
  }
  const sides = (["left", "right"] as const).filter((side) => named(side).length > 0);
  for (const side of sides) offer("turn", side, angles, isNamedWithout(side, angles));
  offer("turn", "around", [], isOpen || isNamedWithout("around", angles));
  if (sides.length === 0) offer("turn", "turn", angles, isInexact && angles.length === 0);
  for (const verb of ["stop", "again", "undo"] as const) {
    if (isOpen || isNamedWithout(verb, [...targets, ...lengths, ...angles]))
      lines.set(verb, { verb });
  }
  for (const tool of otherTools(tools)) {
    const at = namedAt(tool, reading) ?? (isOpen ? wordings[0]?.at : undefined);
    if (at !== undefined) lines.set(`use ${tool.name}`, { verb: "use", tool, at });
  }
  const topics = Object.keys(TOPICS) as Topic[];
  const cued = topics.filter((topic) => TOPICS[topic].test(reading.outline));
  for (const topic of cued.length === 0 && isOpen ? topics : cued) {
    lines.set(`report ${topic}`, { verb: "report", topic });
  }
  return lines.set("cannot", { verb: "cannot" });
}

/**
 * How many lines the instruction calls for. A small model tends to stop early or to say a step
 * twice. It may still fill any line with a refusal.
 */
export function lineCount({ clauses, mentions, outline }: Reading, language: Map<string, Line>) {
  const withOtherTool = [...language.values()].flatMap((line) =>
    line.verb === "use" ? clauseAt(clauses, line.at) : [],
  );
  let [least, most] = [0, 0];
  for (const clause of clauses.filter(({ text }) => text.trim() !== "")) {
    const own = mentions.filter((m) => m.clause === clause && !isOrigin(m, outline));
    const count = (...kinds: Mention["kind"][]) => own.filter((m) => kinds.includes(m.kind)).length;
    const turns = Math.max(count("angle"), count("left", "right"), count("around"));
    const steps = count("length", "place", "point") + turns;
    // One step with another tool may take all of a clause's amounts.
    least += withOtherTool.includes(clause) ? Math.min(steps, 1) : steps;
    most += steps || (count("speed", "turnRate") > 0 ? 0 : 1);
  }
  return { least: least || 1, most: most || 1 };
}
