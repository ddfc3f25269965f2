import { readFileSync } from "node:fs";
import { parse } from "yaml";

const manual = readFileSync(new URL("../../docs/guides/tools.md", import.meta.url), "utf8");

/** The YAML examples of docs/guides/tools.md, as one config. */
export const EXAMPLES = Object.assign(
  {},
  ...[...manual.matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => parse(text)),
);
