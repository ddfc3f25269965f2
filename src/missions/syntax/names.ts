/** The names that a mission has without declaring them. */
import type { Primitive } from "./tree.js";

/** What a quantity is multiplied by to be in SI. */
export const UNITS: ReadonlyMap<string, number> = new Map(
  Object.entries({
    meters: 1,
    metres: 1,
    centimeters: 0.01,
    centimetres: 0.01,
    millimeters: 0.001,
    millimetres: 0.001,
    feet: 0.3048,
    inches: 0.0254,
    yards: 0.9144,
    degrees: Math.PI / 180,
    radians: 1,
    seconds: 1,
    minutes: 60,
    hours: 3600,
  }),
);

export const CONSTANTS: ReadonlyMap<string, Primitive> = new Map<string, Primitive>([
  ...UNITS,
  ["undefined", undefined],
  ["NaN", Number.NaN],
  ["Infinity", Number.POSITIVE_INFINITY],
  ...(["PI", "E", "SQRT2", "SQRT1_2", "LN2", "LN10"] as const).map(
    (name) => [`Math.${name}`, Math[name]] as const,
  ),
  ...(
    [
      "EPSILON",
      "MAX_VALUE",
      "MAX_SAFE_INTEGER",
      "MIN_SAFE_INTEGER",
      "POSITIVE_INFINITY",
      "NEGATIVE_INFINITY",
    ] as const
  ).map((name) => [`Number.${name}`, Number[name]] as const),
]);

export const NAMESPACES = new Set(["Math", "Number", "Object", "Array", "JSON"]);

const KEYWORDS = new Set(
  `await break case catch class const continue debugger default delete do else enum export extends
  false finally for function if import in instanceof new null return super switch this throw true
  try typeof var void while with`.split(/\s+/),
);

/** The name by which a mission calls a tool: `gauge.read` is `gauge_read`, and `switch` is `_switch`. */
export function functionName(tool: string): string {
  const name = tool.replace(/[^\w$]/g, "_");
  return /^\d/.test(name) || KEYWORDS.has(name) ? `_${name}` : name;
}
