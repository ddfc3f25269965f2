/** What to write instead, for the mistakes that people and models often make. */
import { listed } from "../text.js";

export const HOST_HINT = "a mission has only its tools, its inputs and plain values";
const WAIT = "write wait({ seconds: 5 })";
const TELL = 'write tell({ text: "…" }), or return the value';
const LOWER_CASE = "that is Python: write true, false or null";

const FOR_NAMES = new Map(
  Object.entries({
    Date: "write now() for the time",
    "Math.random": "a mission is deterministic: pass the choice in its inputs, or use now()",
    setTimeout: WAIT,
    setInterval: WAIT,
    sleep: WAIT,
    time: `${WAIT}, or now() for the time`,
    console: TELL,
    print: TELL,
    alert: TELL,
    True: LOWER_CASE,
    False: LOWER_CASE,
    None: LOWER_CASE,
    len: "that is Python: write list.length",
    range: "that is Python: write for (let i = 0; i < n; i++)",
    str: "that is Python: write String(value)",
    int: "that is Python: write parseInt(text)",
    append: "that is Python: write push",
    lower: "that is Python: write toLowerCase",
    upper: "that is Python: write toUpperCase",
    Promise: "each call returns when it has ended, so write one after the other",
    Set: "use a list, with includes and push",
    Map: "use an object",
    ...Object.fromEntries(
      ["RegExp", "match", "test"].map((name) => [name, "use includes, startsWith or split"]),
    ),
    ...Object.fromEntries(
      "globalThis global window process require module eval Function fetch arguments Reflect Proxy Symbol"
        .split(" ")
        .map((name) => [name, HOST_HINT]),
    ),
  }),
);

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      const replaced = (row[j] ?? 0) + (a[i] === b[j] ? 0 : 1);
      next.push(Math.min(replaced, (row[j + 1] ?? 0) + 1, (next[j] ?? 0) + 1));
    }
    row = next;
  }
  return row[b.length] ?? 0;
}

function closestTo(name: string, known: Iterable<string>): string | undefined {
  const plain = (text: string) => text.toLowerCase().replaceAll("_", "").slice(0, 24);
  const wanted = plain(name);
  let best: string | undefined;
  let least = wanted.length < 4 ? 2 : 3;
  for (const candidate of known) {
    const other = plain(candidate);
    if (Math.abs(other.length - wanted.length) >= least) continue;
    const distance = editDistance(wanted, other);
    if (distance < least && distance < wanted.length) [best, least] = [candidate, distance];
  }
  return best;
}

export function hintForName(name: string, known: Iterable<string>, otherwise: string): string {
  const closest = closestTo(name, known);
  return FOR_NAMES.get(name) ?? (closest ? `did you mean ${closest}?` : otherwise);
}

export function oneOf(names: readonly string[]): string {
  if (names.length === 0) return "there is none to call";
  return `write one of ${listed(names.length > 40 ? [...names.slice(0, 40), "others"] : names, "or")}`;
}

const PYTHON = "this looks like Python, but a mission is JavaScript: write";
const FOR_LINES: [RegExp, string][] = [
  [/^\s*#/, `${PYTHON} // before a comment`],
  [/^\s*(def|import|from) \w/, `${PYTHON} the statements alone, with no def or import`],
  [/^\s*for \w[\w, ]{0,80} in /, `${PYTHON} for (const item of list) { … }`],
  [
    /^\s*(if|elif|else|while)\b.*:\s*$/,
    `${PYTHON} if (test) { … } else { … }, or while (test) { … }`,
  ],
  [/^\s*(try|except\b.*|finally):\s*$/, `${PYTHON} try { … } catch (problem) { … }`],
  [/^\s*(import|export)\b/, "a mission has no modules, so write the statements alone"],
  [/^\s*```/, "send only the code, with no text before or after its fence"],
];
const FOR_TOKENS: [RegExp, string][] = [
  [/^[“”„‘’‚«»]/, "that is a smart quote: write a straight one, \" or '"],
  [/^[−–—]/, "that is a dash: write a plain minus, -"],
  [/^°/, "write 45 * degrees"],
  [/^#/, `${PYTHON} // before a comment`],
  [/^(and|or|not)\b/, `${PYTHON} &&, || or !`],
  [
    /^(m|cm|mm|ft|s|deg|meters?|metres?|feet|degrees?|seconds?|minutes?)\b/,
    "multiply by a unit, as in 2 * feet",
  ],
  [/^:/, "a tool takes one object, as in drive({ distance: 1 }), and a variable has no type"],
];

/** For a syntax error at `column`, from 0, of this line. */
export function hintForSyntax(line: string, column: number): string {
  const rest = line.slice(column);
  const before = line.slice(Math.max(0, column - 8), column);
  return (
    FOR_LINES.find(([pattern]) => pattern.test(line.slice(0, 200)))?.[1] ??
    FOR_TOKENS.find(([pattern]) => pattern.test(rest))?.[1] ??
    (/\bf$/.test(before) ? `${PYTHON} a template string, in backticks` : undefined) ??
    (/\bnot $/.test(before) ? `${PYTHON} ! for not` : undefined) ??
    (/[“”‘’]/.test(rest) ? "this line has a smart quote: write a straight one" : undefined) ??
    "write JavaScript, and check the brackets, quotes and commas up to here"
  );
}
