/** One value inside a result, and the way to it, such as `lab.pressure` or `rooms[2].name`. */
export type Field = [path: string, value: unknown];

const isNested = (value: unknown): value is object => typeof value === "object" && value !== null;

/** Each reading in a value, by name. A list of plain values, such as a scan, stays one field. */
export function fieldsOf(value: unknown, path = "", isWhole = (_: unknown) => false): Field[] {
  if (value === undefined) return [];
  if (isWhole(value)) return [[path, value]];
  if (Array.isArray(value)) {
    if (!value.some(isNested)) return [[path, value]];
    return value.flatMap((item, index) => fieldsOf(item, `${path}[${index}]`, isWhole));
  }
  if (!isNested(value) || Object.keys(value).length === 0) return [[path, value]];
  return Object.entries(value).flatMap(([key, inner]) =>
    fieldsOf(inner, pathTo(key, path), isWhole),
  );
}

/** A key that is not a plain word is quoted, so that no two fields have one path. */
function pathTo(key: string, path: string): string {
  if (!/^[\p{L}\p{N}_]+$/u.test(key)) return `${path}[${JSON.stringify(key)}]`;
  return path ? `${path}.${key}` : key;
}
