/** The built-in functions. Only primitives and fresh copies ever reach the host's own. */
import { MAX_ITEMS, MAX_TEXT, MAX_VALUE_DEPTH } from "../bounds.js";
import { Exporter, Importer } from "./json.js";
import type { Meter, Work } from "./meter.js";
import {
  copyFields,
  ErrorValue,
  entriesOf,
  type Fields,
  getMember,
  hasMember,
  isNullish,
  itemsOf,
  kindOf,
  mistake,
  numberOf,
  primitiveOf,
  primitivesOf,
  setMember,
  textOf,
  type Value,
} from "./values.js";

type QuickFunction = (meter: Meter, args: Value[]) => Value;
type LongFunction = (meter: Meter, args: Value[]) => Work<Value>;

const MATH = [
  ...(["abs", "sign", "min", "max", "round", "floor", "ceil", "trunc"] as const),
  ...(["sqrt", "cbrt", "hypot", "pow", "exp", "log", "log2", "log10"] as const),
  ...(["sin", "cos", "tan", "asin", "acos", "atan", "atan2"] as const),
];

function entries(meter: Meter, value: Value): [string, Value][] {
  if (isNullish(value)) mistake(meter, `expected an object, but this is ${value}`);
  return entriesOf(meter, value);
}

const parseInteger: QuickFunction = (meter, [text, radix]) =>
  Number.parseInt(textOf(meter, text), numberOf(meter, radix));
const parseDecimal: QuickFunction = (meter, [text]) => Number.parseFloat(textOf(meter, text));

const QUICK: Record<string, QuickFunction> = {
  Number: (meter, args) => (args.length === 0 ? 0 : numberOf(meter, args[0])),
  String: (meter, args) => (args.length === 0 ? "" : textOf(meter, args[0])),
  Boolean: (_, [value]) => Boolean(value),
  Error: (meter, [text = ""]) => {
    meter.spend(8);
    return new ErrorValue({ code: "mission_failed", reason: textOf(meter, text) }, false);
  },
  parseInt: parseInteger,
  parseFloat: parseDecimal,
  isNaN: (meter, [value]) => Number.isNaN(numberOf(meter, value)),
  isFinite: (meter, [value]) => Number.isFinite(numberOf(meter, value)),
  "Number.parseInt": parseInteger,
  "Number.parseFloat": parseDecimal,
  "Number.isNaN": (_, [value]) => Number.isNaN(value),
  "Number.isFinite": (_, [value]) => Number.isFinite(value),
  "Number.isInteger": (_, [value]) => Number.isInteger(value),
  "Array.isArray": (_, [value]) => Array.isArray(value),
  "Object.keys": (meter, [value]) => entries(meter, value).map(([key]) => key),
  "Object.values": (meter, [value]) => entries(meter, value).map(([, item]) => item),
  "Object.entries": (meter, [value]) => entries(meter, value),
  "Object.hasOwn": (meter, [value, key]) => hasMember(value, primitiveOf(meter, key)),
};

const mathFunction = (name: (typeof MATH)[number]): LongFunction =>
  function* (meter, args) {
    return (Math[name] as (...args: unknown[]) => number)(...(yield* primitivesOf(meter, args)));
  };

const LONG: Record<string, LongFunction> = {
  ...Object.fromEntries(MATH.map((name) => [`Math.${name}`, mathFunction(name)])),
  *"Object.fromEntries"(meter, [list]) {
    const fields: Fields = new Map();
    for (const pair of itemsOf(meter, list)) {
      if (!Array.isArray(pair))
        mistake(meter, `expected [key, value], but this is ${kindOf(pair)}`);
      meter.spend(2);
      setMember(meter, fields, getMember(meter, pair, 0), getMember(meter, pair, 1));
      if (meter.pauseIsDue()) yield;
    }
    return fields;
  },
  *"Object.assign"(meter, [target, ...sources]) {
    if (!(target instanceof Map))
      mistake(meter, `expected an object, but this is ${kindOf(target)}`);
    for (const source of sources) {
      copyFields(meter, target, source);
      if (meter.pauseIsDue()) yield;
    }
    return target;
  },
  *"JSON.stringify"(meter, [value, replacer, space]) {
    if (!isNullish(replacer)) mistake(meter, "the second argument of JSON.stringify must be null");
    if (value === undefined) return undefined;
    const exporter = new Exporter(meter, {
      what: "the text of JSON.stringify",
      mostBytes: MAX_TEXT,
    });
    const plain = yield* exporter.copy(value);
    const indent = typeof space === "number" || typeof space === "string" ? space : undefined;
    // Indenting can make the text many times longer, which shows only once it is made.
    if (indent && exporter.bytes * MAX_VALUE_DEPTH > 8 * MAX_TEXT) {
      meter.limit("this value is too large to indent");
    }
    const text = JSON.stringify(plain, null, indent);
    meter.text(text.length);
    return text;
  },
  *"JSON.parse"(meter, [value]) {
    const text = textOf(meter, value);
    meter.spend(text.length + 50);
    // The host's parser cannot pause, and each list or object is slow for it to make.
    meter.checkItems(text.split(/[[{]/, MAX_ITEMS + 2).length - 1);
    yield;
    let plain: unknown;
    try {
      plain = JSON.parse(text);
    } catch {
      mistake(meter, "this text is not JSON");
    }
    return yield* new Importer(meter).copy(plain);
  },
};

export const FUNCTIONS: ReadonlySet<string> = new Set([
  ...Object.keys(QUICK),
  ...Object.keys(LONG),
]);

/** `name` is one of `FUNCTIONS`. */
export function* callFunction(meter: Meter, name: string, args: Value[]): Work<Value> {
  const long = LONG[name];
  return long ? yield* long(meter, args) : QUICK[name]?.(meter, args);
}
