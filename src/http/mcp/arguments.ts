// A client in strict mode must send every argument of a tool, and can describe no object whose keys
// are free. So optional arguments are published as nullable, and free objects as JSON text too.
import type { JsonSchema } from "../../gateway/tool.js";

export type Args = Record<string, unknown>;

const isObject = (value: unknown): value is Args =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const propertiesOf = ({ properties }: JsonSchema) => (properties ?? {}) as Record<string, unknown>;
const isRequired = ({ required }: JsonSchema, key: string) =>
  Array.isArray(required) && required.includes(key);
const isFreeObject = ({ type, properties }: JsonSchema) => type === "object" && !properties;

/** The schema as it is published. It uses `anyOf`, since some clients misread a list of types. */
export function fillable(schema: JsonSchema): JsonSchema {
  if (isObject(schema.items)) return { ...schema, items: fillable(schema.items) };
  if (!schema.properties) return schema;
  const properties = Object.entries(propertiesOf(schema)).map(([key, property]) => {
    if (!isObject(property)) return [key, property];
    const { description, ...own } = fillable(property);
    const others = [
      ...(isFreeObject(property) ? [{ type: "string", description: "the same as JSON text" }] : []),
      ...(isRequired(schema, key) ? [] : [{ type: "null" }]),
    ];
    return [key, { description, ...(others.length > 0 ? { anyOf: [own, ...others] } : own) }];
  });
  return { ...schema, properties: Object.fromEntries(properties) };
}

/** Whether a blank value of an optional argument stands for none. `path` is a JSON Pointer. */
export type IsUnused = (value: unknown, path: string) => boolean;

/**
 * Undoes a strict client's workarounds: drops the unused arguments, and parses those sent as JSON
 * text.
 */
export function meant(args: Args, schema: JsonSchema, isUnused: IsUnused, at = ""): Args {
  const properties = propertiesOf(schema);
  const entries = Object.entries(args).flatMap(([key, given]) => {
    const property = Object.hasOwn(properties, key) ? properties[key] : undefined;
    if (!isObject(property)) return [[key, given]];
    const path = `${at}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`;
    const value = meantValue(given, property, isUnused, path);
    return !isRequired(schema, key) && isBlank(value) && isUnused(value, path)
      ? []
      : [[key, value]];
  });
  return Object.fromEntries(entries);
}

function meantValue(value: unknown, schema: JsonSchema, isUnused: IsUnused, path: string): unknown {
  const { items } = schema;
  if (typeof value === "string" && isFreeObject(schema)) return fromJsonText(value);
  if (isObject(value)) return meant(value, schema, isUnused, path);
  if (!Array.isArray(value) || !isObject(items)) return value;
  return value.map((item, index) => meantValue(item, items, isUnused, `${path}/${index}`));
}

function isBlank(value: unknown): boolean {
  if (typeof value === "object") return Object.keys(value ?? {}).length === 0;
  return value === "" || value === 0;
}

/** Text that is not JSON is left for the tool to refuse. */
function fromJsonText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Whether an optional argument is 0, which a strict client may have sent as a placeholder. */
export function hasOptionalZero(args: Args, schema: JsonSchema): boolean {
  let found = false;
  meant(args, schema, (value) => {
    found ||= value === 0;
    return false;
  });
  return found;
}
