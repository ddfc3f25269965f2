import {
  type Document,
  isCollection,
  isMap,
  isNode,
  isScalar,
  LineCounter,
  parseDocument,
  visit,
} from "yaml";
import type * as z from "zod";
import { plainly } from "../protocol/parse.js";
import { Refusal } from "../protocol/problem.js";
import { readTextFile } from "./text-file.js";

const MAX_DEPTH = 32;

/** What looks right in an editor and is not, for the message about a line that has it. */
const LOOKALIKES: [RegExp, string][] = [
  [/^\s*```/, "remove the Markdown code fence"],
  [/\d,\d/, "write decimals with a point, not a comma"],
  [/[\u00a0\u200b\u3000]/, "the line has a non-breaking or invisible space"],
  [/[：，]/, "the line has a full-width colon or comma"],
  [/[“”‘’−–]/, "the line has a typographic quote or dash"],
  [/["'][\d.]+["']/, "write numbers without quotes"],
];

export type KeyPath = readonly PropertyKey[];

const startsWith = (path: KeyPath, start: KeyPath) =>
  start.every((key, index) => String(key) === String(path[index]));

/** A YAML file whose errors name the file, the line, the key and what was expected. */
export class YamlFile {
  readonly document: Document;
  private readonly lines = new LineCounter();
  private readonly text: string;
  private readonly overridden: string[][] = [];

  constructor(readonly file: string) {
    this.text = readTextFile(file, "YAML");
    // The parser's own check for repeated keys takes quadratic time.
    const options = { lineCounter: this.lines, prettyErrors: false, uniqueKeys: false };
    this.document = parseDocument(this.text, options);
    const [error] = this.document.errors;
    if (error) {
      const cause =
        error.code === "MULTIPLE_DOCS" ? "a second document begins here" : error.message;
      throw this.refusal(cause, error.pos[0]);
    }
    this.checkStructure();
  }

  override(path: string[], value: unknown): void {
    this.document.setIn(path, this.document.createNode(value));
    this.overridden.push(path);
  }

  read<T>(schema: z.ZodType<T>): T {
    const parsed = schema.safeParse(this.toValue());
    if (parsed.success) return parsed.data;
    // A misspelt key is the cause of the "missing" that goes with it, so it comes first.
    const { issues } = parsed.error;
    const causes: (readonly [KeyPath, string])[] = [
      ...issues.flatMap((issue) =>
        issue.code === "unrecognized_keys"
          ? issue.keys.map((key) => [[...issue.path, key], "unknown key"] as const)
          : [],
      ),
      ...issues.flatMap(({ code, path, message }) =>
        code === "unrecognized_keys" ? [] : [[path, plainly(message)] as const],
      ),
    ];
    const lines = causes.slice(0, 10).map(([path, cause]) => this.describe(path, cause));
    throw new Refusal("invalid_args", lines.join("\n"));
  }

  describe(path: KeyPath, cause: string): string {
    const text = `${path.join(".") || "the file"}: ${cause}`;
    const line = this.lineOf(path);
    // An override is at fault for what is under it, and for a section that only it brought in.
    const isOverridden = this.overridden.some(
      (keys) =>
        startsWith(path, keys) || (line === undefined && path.length > 0 && startsWith(keys, path)),
    );
    return isOverridden ? `${text} (in --set or a ROS parameter)` : this.locate(text, line);
  }

  private locate(cause: string, line: number | undefined): string {
    if (line === undefined) return `${this.file}: ${cause}`;
    const source = this.text.slice(this.lines.lineStarts[line - 1], this.lines.lineStarts[line]);
    const hint = LOOKALIKES.find(([pattern]) => pattern.test(source))?.[1];
    return `${this.file}:${line}: ${cause}${hint ? ` (${hint})` : ""}`;
  }

  private refusal(cause: string, offset?: number): Refusal {
    const line = offset === undefined ? undefined : this.lines.linePos(offset).line;
    return new Refusal("invalid_args", this.locate(cause, line));
  }

  private checkStructure(): void {
    visit(this.document, {
      Collection: (_, node, ancestors) => {
        if (ancestors.filter(isCollection).length >= MAX_DEPTH) {
          throw this.refusal(`nested deeper than ${MAX_DEPTH} levels`, node.range?.[0]);
        }
        const seen = new Set<string>();
        for (const { key } of isMap(node) ? node.items : []) {
          if (!isScalar(key)) throw this.refusal("a key must be plain text", node.range?.[0]);
          const name = String(key.value);
          if (seen.has(name))
            throw this.refusal(`the key "${name}" is there twice`, key.range?.[0]);
          seen.add(name);
        }
      },
      Alias: (_, alias, ancestors) => {
        const loops = ancestors.some((node) => isCollection(node) && node.anchor === alias.source);
        if (loops) throw this.refusal(`*${alias.source} refers to itself`, alias.range?.[0]);
      },
    });
  }

  private toValue(): unknown {
    try {
      return this.document.toJS() ?? {};
    } catch (error) {
      throw this.refusal((error as Error).message);
    }
  }

  /** The line of the key, or of the nearest enclosing one that is in the file. */
  private lineOf(path: KeyPath): number | undefined {
    if (path.length === 0) return undefined;
    const parent = this.document.getIn(path.slice(0, -1), true);
    const node = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
      : this.document.getIn(path, true);
    const offset = isNode(node) ? node.range?.[0] : undefined;
    return offset === undefined ? this.lineOf(path.slice(0, -1)) : this.lines.linePos(offset).line;
  }
}
