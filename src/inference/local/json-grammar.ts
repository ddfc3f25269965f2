type Schema = Record<string, unknown>;

const KNOWN_FORMATS = ["date", "time", "date-time"];

/** Rewrites what node-llama-cpp would silently compile to `null` or to an empty string. */
export function compilable(schema: unknown): unknown {
  if (typeof schema !== "object" || schema === null) return schema;
  const { anyOf, oneOf = anyOf, format, ...rest } = schema as Schema;
  const { type = rest.properties ? "object" : rest.items ? "array" : undefined } = rest;
  if (Array.isArray(type)) return { oneOf: type.map((one) => compilable({ ...rest, type: one })) };
  const inEach = (schemas: unknown) =>
    Object.fromEntries(Object.entries(schemas as Schema).map(([key, s]) => [key, compilable(s)]));
  const result: Schema = { ...rest, ...(type !== undefined && { type }) };
  if (Array.isArray(oneOf)) result.oneOf = oneOf.map(compilable);
  if (KNOWN_FORMATS.includes(format as string)) result.format = format;
  for (const key of ["properties", "$defs"]) if (rest[key]) result[key] = inEach(rest[key]);
  for (const key of ["items", "additionalProperties"]) {
    if (rest[key]) result[key] = compilable(rest[key]);
  }
  return result;
}
