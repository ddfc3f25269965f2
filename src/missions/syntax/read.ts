/** Parses a mission's source with acorn, with limits on how much work the parser may do. */
import { Parser, type Position, type Program } from "acorn";
import { MAX_NESTING, MAX_SOURCE_BYTES, MAX_VARIABLES } from "../bounds.js";
import { bytesOf, quoted, shortened } from "../text.js";
import { hintForSyntax } from "./hints.js";
import { MissionError, refuse, refuseNesting } from "./mission-error.js";

/** The parts of acorn that its plugins use, and its types leave out. */
interface ParserState {
  startLoc: Position;
  depth?: number;
  declared?: number;
}
type ParserMethod = (this: ParserState, ...args: unknown[]) => unknown;

const here = (parser: ParserState) => ({ loc: { start: parser.startLoc } });

/** Every recursion of the parser passes through one of these. One level takes at most four. */
const RECURSIVE = [
  "parseStatement",
  "parseMaybeAssign",
  "parseMaybeUnary",
  "parseExprOp",
  "parseExprAtom",
  "parseBindingAtom",
];

const BoundedParser = Parser.extend((Base) => {
  class Bounded extends Base {}
  const methods = Bounded.prototype as unknown as Record<string, ParserMethod>;
  for (const name of RECURSIVE) {
    const inner = methods[name] as ParserMethod;
    methods[name] = function (...args) {
      this.depth = (this.depth ?? 0) + 1;
      if (this.depth > 4 * MAX_NESTING) refuseNesting(here(this));
      const node = inner.apply(this, args);
      this.depth--;
      return node;
    };
  }
  // acorn compares each new name with all earlier ones, so many names would take quadratic time.
  const declareName = methods.declareName as ParserMethod;
  methods.declareName = function (...args) {
    this.declared = (this.declared ?? 0) + 1;
    if (this.declared > MAX_VARIABLES) {
      refuse(
        here(this),
        `there are more than ${MAX_VARIABLES} variables`,
        "use a list or an object",
      );
    }
    return declareName.apply(this, args);
  };
  methods.readRegexp = function () {
    refuse(here(this), "a mission has no regular expressions", "use includes, startsWith or split");
  };
  return Bounded;
});

/** Blanks a Markdown code fence around the whole source, so that lines keep their numbers. */
function withoutFence(lines: string[]): string[] {
  const first = lines.findIndex((line) => line.trim() !== "");
  const last = lines.findLastIndex((line) => line.trim() !== "");
  const opens = /^(`{3,}|~{3,}) ?[\w-]*$/.test(lines[first]?.trim() ?? "");
  const closes = /^(`{3,}|~{3,})$/.test(lines[last]?.trim() ?? "");
  return lines.map((line, index) =>
    opens && (index === first || (closes && index === last)) ? "" : line,
  );
}

export function readSource(source: string): Program {
  if (source.length > MAX_SOURCE_BYTES || bytesOf(source) > MAX_SOURCE_BYTES) {
    const wrong = `the mission is larger than ${MAX_SOURCE_BYTES / 1024} KiB`;
    throw new MissionError(1, 1, wrong, "use loops, and pass data as inputs");
  }
  if (source.slice(0, 8).includes("\0")) {
    throw new MissionError(1, 1, "this is UTF-16, or not text", "save it as UTF-8");
  }
  const lines = withoutFence(source.replace(/^\uFEFF/, "").split(/\r\n?|\n/));
  try {
    return BoundedParser.parse(lines.join("\n"), {
      ecmaVersion: 2023,
      locations: true,
      allowReturnOutsideFunction: true,
      allowAwaitOutsideFunction: true,
    });
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const { line, column } = (error as SyntaxError & { loc: Position }).loc;
    const message = shortened(error.message.replace(/ \(\d+:\d+\)$/, ""), 120);
    const wrong = quoted(message.charAt(0).toLowerCase() + message.slice(1)).slice(1, -1);
    const instead = message.includes("already been declared")
      ? "leave out const or let to change it, or choose another name"
      : hintForSyntax(lines[line - 1] ?? "", column);
    throw new MissionError(line, column + 1, wrong, instead);
  }
}
