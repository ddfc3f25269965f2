import type { Choices } from "./inference.js";

/** GBNF reads a string as JSON writes it. */
const oneOf = (texts: string[]) => `(${texts.map((text) => JSON.stringify(text)).join(" | ")})`;

/** The whole language, as GBNF. */
export function grammarOf({ phrases, least, most }: Choices): string {
  return `root ::= line ("\\n" line){${least - 1},${most - 1}}\nline ::= ${oneOf(phrases)}`;
}

/**
 * What may follow `text`: the words that are `forced`, so that the model need not write them, and
 * a `grammar` for the rest of the line after those. There is no grammar if nothing more may follow.
 */
export function continuationOf(
  choices: Choices,
  text: string,
): { forced: string; grammar?: string } {
  const lines = text.split("\n");
  const line = lines.at(-1) ?? "";
  const rests = choices.phrases.filter((p) => p.startsWith(line)).map((p) => p.slice(line.length));
  const forced = sharedWords(rests);
  const [mustGoOn, mayGoOn] = [lines.length < choices.least, lines.length < choices.most];
  if (rests.length === 1 && !mayGoOn) return { forced };
  if (rests.length === 1 && mustGoOn) {
    const next = continuationOf(choices, `${text}${forced}\n`);
    return { ...next, forced: `${forced}\n${next.forced}` };
  }
  const open = oneOf(rests.map((rest) => rest.slice(forced.length)));
  return { forced, grammar: `root ::= ${open}${mustGoOn ? ' "\\n"' : mayGoOn ? ' "\\n"?' : ""}` };
}

/** Whole words only: half of a word would be split into tokens that the model never saw. */
function sharedWords(texts: string[]): string {
  let shared = "";
  for (const word of texts[0]?.split(/(?= )/) ?? []) {
    const longer = shared + word;
    if (!texts.every((text) => text === longer || text.startsWith(`${longer} `))) break;
    shared = longer;
  }
  return shared;
}
