import { readFileSync, statSync } from "node:fs";
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from "yaml";
import type { z } from "zod";
import { Refusal } from "../protocol/problem.js";

const MAX_YAML_BYTES = 1024 * 1024;

export type KeyPath = readonly PropertyKey[];

/** A YAML file whose errors name the file, the line, the key and what was expected. */
export class YamlFile {
  readonly document: Document;
  private readonly lines = new LineCounter();

  constructor(readonly file: string) {
    if (statSync(file).size > MAX_YAML_BYTES) {
      throw new Refusal("invalid_args", `${file}: larger than ${MAX_YAML_BYTES} bytes`);
    }
    const text = readFileSync(file, "utf8");
    this.document = parseDocument(text, { lineCounter: this.lines, prettyErrors: false });
    const [error] = this.document.errors;
    if (error) {
      const { line } = this.lines.linePos(error.pos[0]);
      throw new Refusal("invalid_args", `${file}:${line}: ${error.message}`);
    }
  }

  read<T>(schema: z.ZodType<T>): T {
    const parsed = schema.safeParse(this.document.toJS() ?? {});
    if (parsed.success) return parsed.data;
    const causes = parsed.error.issues.flatMap((issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys.map((key) => this.describe([...issue.path, key], "unknown key"))
        : this.describe(issue.path, issue.message),
    );
    throw new Refusal("invalid_args", causes.slice(0, 10).join("\n"));
  }

  describe(path: KeyPath, cause: string): string {
    const line = this.lineOf(path);
    return `${this.file}${line ? `:${line}` : ""}: ${path.join(".") || "the file"}: ${cause}`;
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
