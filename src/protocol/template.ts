import { Refusal } from "./problem.js";

type Args = Record<string, unknown>;

const PLACEHOLDER = /\{(\w+)\}/g;
const ONLY_PLACEHOLDER = /^\{(\w+)\}$/;

/** The arguments that a template names, as in `"/doors/{door}"`, at any depth. */
export function placeholdersIn(template: unknown): string[] {
  if (typeof template === "string") {
    return [...template.matchAll(PLACEHOLDER)].map(([, name]) => name as string);
  }
  const isNested = typeof template === "object" && template !== null;
  return isNested ? Object.values(template).flatMap(placeholdersIn) : [];
}

/** One pass, so that braces inside an argument stay as they are. */
export function fillText(template: string, args: Args, encode = (text: string) => text): string {
  return template.replace(PLACEHOLDER, (_, name: string) => encode(asText(name, args[name])));
}

/**
 * A placeholder that stands alone becomes the argument with its type, and its field is left out if
 * the argument is. Keys are never filled in.
 */
export function fillTemplate(template: unknown, args: Args): unknown {
  if (typeof template === "string") {
    const [, name] = ONLY_PLACEHOLDER.exec(template) ?? [];
    if (name === undefined) return fillText(template, args);
    return Object.hasOwn(args, name) ? args[name] : undefined;
  }
  if (typeof template !== "object" || template === null) return template;
  const filled = Object.entries(template)
    .map(([key, value]) => [key, fillTemplate(value, args)] as const)
    .filter(([, value]) => value !== undefined);
  return Array.isArray(template) ? filled.map(([, value]) => value) : Object.fromEntries(filled);
}

export function asText(name: string, value: unknown): string {
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  if (typeof value === "string" && value.isWellFormed()) return value;
  throw new Refusal("invalid_args", `${name}: expected text, a number, true or false`);
}

/** The value at a path such as `owner.name`. */
export function fieldAt(value: unknown, path: string): unknown {
  return path.split(".").reduce<unknown>((inner, key) => {
    const has = typeof inner === "object" && inner !== null && Object.hasOwn(inner, key);
    return has ? (inner as Args)[key] : undefined;
  }, value);
}
