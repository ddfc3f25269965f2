import { isDeepStrictEqual } from "node:util";
import type { KeyPath } from "../../config/yaml-file.js";
import { Refusal } from "../../protocol/problem.js";
import { fieldAt } from "../../protocol/template.js";
import type { Route } from "./definition.js";

/** The task's input, or a stage's result, by name. */
export type Sources = (name: string) => unknown;

/**
 * A text such as `$draft.title` stands for that value, whole. Nothing is spliced into a text, and
 * what a reference brings in is not searched for more. `$$` is a literal dollar sign.
 */
const isReference = (value: unknown): value is string =>
  typeof value === "string" && /^\$[A-Za-z]/.test(value);

const sourceOf = (reference: string) => reference.slice(1).split(".")[0] as string;

function lookUp(reference: string, sources: Sources): unknown {
  const source = sourceOf(reference);
  return fieldAt({ [source]: sources(source) }, reference.slice(1));
}

/** Each reference in a template: what it reads from, and where it stands. */
export function referencesIn(template: unknown, at: KeyPath = []): [string, KeyPath][] {
  if (isReference(template)) return [[sourceOf(template), at]];
  if (typeof template !== "object" || template === null) return [];
  return Object.entries(template).flatMap(([key, value]) => referencesIn(value, [...at, key]));
}

export function fill(template: unknown, sources: Sources): unknown {
  if (isReference(template)) {
    const value = lookUp(template, sources);
    if (value === undefined) throw new Refusal("invalid_args", `${template} has no value`);
    return value;
  }
  if (typeof template === "string") return template.replace(/^\$\$/, "$");
  if (Array.isArray(template)) return template.map((item) => fill(item, sources));
  if (typeof template !== "object" || template === null) return template;
  return Object.fromEntries(
    Object.entries(template).map(([key, value]) => [key, fill(value, sources)]),
  );
}

export function applies({ if: reference, is, above, below }: Route, sources: Sources): boolean {
  const value = lookUp(reference, sources);
  const number = typeof value === "number" ? value : Number.NaN;
  return (
    (is === undefined || isDeepStrictEqual(value, is)) &&
    (above === undefined || number > above) &&
    (below === undefined || number < below)
  );
}
