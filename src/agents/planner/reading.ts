import type { Description, Step } from "../../protocol/plan.js";
import { COURTESY, CUES, type Cue, FILLER, ORIGIN, PAUSE, SAME_AMOUNT, SEQUEL } from "./cues.js";
import { type Quantity, quantityAt, quantityOf } from "./quantities.js";

/** A `wording` is a clause in which nothing is recognised. Only the model can say what it asks for. */
type Named = Quantity | { kind: "place" | "wording" | Cue; text: string; value: 0; y?: undefined };

/** Something that an instruction names, and where. */
export type Mention = Named & { at: number; clause: Clause };

export interface Clause {
  start: number;
  text: string;
  /** It follows a word such as "then". */
  isSequel: boolean;
}

export interface Reading {
  /** For the model: each amount and place is spelt the one way that the grammar spells it. */
  prompt: string;
  /** For the checks: each place is @ and each amount is #, so that no cue is found inside one. */
  outline: string;
  clauses: Clause[];
  mentions: Mention[];
}

function normalized(text: string): string {
  return text
    .replace(/[¼-¾⅐-⅞]/g, " $&")
    .replace(/，/g, ", ")
    .replace(/º/g, "°")
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[‘’]/g, "'")
    .replace(/−/g, "-")
    .replace(/⁄/g, "/")
    .replace(/[\s\p{C}@#]+/gu, " ")
    .trim();
}

const spaced = (text: string) => text.replace(/[_-]/g, " ");
const isWordy = (character = "") => /[a-z\d]/.test(character);

/** Finds the places whose name or alias starts at an index. The longest name wins. */
function placeFinder(text: string, places: Description["places"]) {
  const plain = spaced(text);
  const entries = Object.entries(places);
  const names = [
    ...entries.map(([place]) => [place, place] as const),
    ...entries.flatMap(([place, { aliases = [] }]) => aliases.map((a) => [a, place] as const)),
  ]
    .map(([name, place]) => ({ name: spaced(normalized(name)), place }))
    .filter(({ name }) => name !== "" && plain.includes(name))
    .sort((a, b) => b.name.length - a.name.length);
  return (index: number): [Named, number] | undefined => {
    const found = names.find(
      ({ name }) =>
        plain.startsWith(name, index) &&
        !(isWordy(name.at(-1)) && isWordy(text[index + name.length])),
    );
    return found && [{ kind: "place", text: found.place, value: 0 }, found.name.length];
  };
}

/** "The same distance" is that of the one drive or turn in the plan before. */
function sameAmount(rest: string, earlier: Step[]): [Named, number] | undefined {
  const [found] = SAME_AMOUNT.exec(rest) ?? [];
  if (!found) return undefined;
  const [step, ...others] = earlier.filter(
    ({ tool }) =>
      (tool === "drive" && !/angle|角度/.test(found)) ||
      (tool === "turn" && !/distance|距离/.test(found)),
  );
  if (!step || others.length > 0) return undefined;
  const size = Math.abs(Number(step.args.distance ?? step.args.angle));
  return [quantityOf(step.tool === "drive" ? "length" : "angle", size), found.length];
}

function clausesOf(outline: string): Clause[] {
  const breaks = [SEQUEL, PAUSE]
    .flatMap((pattern) => [...outline.matchAll(pattern)].map((match) => ({ match, pattern })))
    .sort((a, b) => a.match.index - b.match.index);
  const clauses: Clause[] = [];
  let [start, isSequel] = [0, false];
  for (const { match, pattern } of breaks) {
    const text = outline.slice(start, match.index);
    if (text.trim()) clauses.push({ start, text, isSequel });
    isSequel = pattern === SEQUEL || (isSequel && !text.trim());
    start = Math.max(start, match.index + match[0].length);
  }
  return [...clauses, { start, text: outline.slice(start), isSequel }];
}

/** The @ tells the model that a word is a place that exists. */
export const spelling = ({ kind, text }: Named) => (kind === "place" ? `@${text}` : text);

/** "From the dock" says where the robot is, and not where it should go. */
export const isOrigin = ({ kind, at }: Mention, outline: string) =>
  kind === "place" && ORIGIN.test(outline.slice(0, at));

export const isFiller = ({ text }: Clause) => text.replace(COURTESY, "").replace(FILLER, "") === "";

export const clauseAt = (clauses: Clause[], at: number) =>
  (clauses.findLast(({ start }) => start <= at) ?? clauses[0]) as Clause;

/** Finds what an instruction names. What to do with it is the model's to say. */
export function read(
  instruction: string,
  places: Description["places"],
  earlier: Step[] = [],
): Reading {
  const text = normalized(instruction);
  const placeAt = placeFinder(text, places);
  const found: (Named & { at: number })[] = [];
  let [prompt, outline] = ["", ""];
  for (let index = 0; index < text.length; ) {
    const inWord = /[a-z]{2}/.test(text.slice(Math.max(0, index - 1), index + 1)) && index > 0;
    const readings = inWord
      ? []
      : [placeAt(index), quantityAt(text, index), sameAmount(text.slice(index), earlier)];
    const [named, length = 1] = readings.sort((a, b) => (b?.[1] ?? 0) - (a?.[1] ?? 0))[0] ?? [];
    if (named) found.push({ ...named, at: outline.length });
    prompt += named ? ` ${spelling(named)} ` : text[index];
    outline += named ? (named.kind === "place" ? "@" : "#") : text[index];
    index += length;
  }
  for (const [kind, pattern] of Object.entries(CUES)) {
    for (const match of outline.matchAll(pattern)) {
      found.push({ kind: kind as Cue, text: match[0], value: 0, at: match.index });
    }
  }
  const clauses = clausesOf(outline);
  const recognised = new Set(found.map(({ at }) => clauseAt(clauses, at)));
  for (const clause of clauses.filter((one) => !recognised.has(one) && !isFiller(one))) {
    found.push({ kind: "wording", text: clause.text, value: 0, at: clause.start });
  }
  return {
    prompt: prompt
      .replace(/ +/g, " ")
      .replace(/ (?=[,.!?。])/g, "")
      .trim(),
    outline,
    clauses,
    mentions: found
      .map((m) => ({ ...m, clause: clauseAt(clauses, m.at) }))
      .sort((a, b) => a.at - b.at),
  };
}
