/** The methods of strings, numbers and lists that take no callback. */

import { MAX_VALUE_DEPTH } from "../bounds.js";
import type { Primitive } from "../syntax/tree.js";
import { sorted } from "./callback-methods.js";
import type { Meter, Work } from "./meter.js";
import { same } from "./operators.js";
import {
  hasMember,
  isNullish,
  joined,
  kindOf,
  mistake,
  numberOf,
  primitiveOf,
  primitivesOf,
  textOf,
  type Value,
} from "./values.js";

const words = (text: string) => new Set(text.split(/\s+/));

const SEARCHES = words("includes indexOf lastIndexOf split replace replaceAll");
const TEXT_METHODS = new Set([
  ...SEARCHES,
  ...words(`at charAt charCodeAt slice substring startsWith endsWith toUpperCase toLowerCase
    trim trimStart trimEnd padStart padEnd repeat concat localeCompare toString`),
]);
const NUMBER_METHODS = words("toFixed toPrecision toString");
export const METHOD_NAMES: ReadonlySet<string> = new Set([
  ...TEXT_METHODS,
  ...NUMBER_METHODS,
  ...words(
    "push pop shift unshift splice reverse toReversed fill join flat entries keys sort toSorted hasOwnProperty",
  ),
]);

/** A search can compare every position with the whole of what it looks for. */
const MOST_COMPARISONS = 2 ** 20;

/** The host's method of a primitive, with primitives for arguments. */
function hostMethod(
  meter: Meter,
  receiver: string | number,
  name: string,
  args: Primitive[],
): Value {
  try {
    return Object(receiver)[name](...args);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    meter.spend(100);
    mistake(meter, `an argument of ${name} is out of range`);
  }
}

/** Refuses a call whose result would be too long, before the host makes it. */
function checkGrowth(meter: Meter, text: string, name: string, args: Primitive[]): void {
  const [first, second] = args;
  if (name === "repeat") meter.checkText(text.length * Math.trunc(Number(first)));
  if (name === "padStart" || name === "padEnd") meter.checkText(Number(first));
  if (name === "concat")
    meter.checkText(args.reduce<number>((sum, arg) => sum + String(arg).length, text.length));
  if (name === "replace" || name === "replaceAll") {
    const matches = name === "replace" ? 1 : text.split(String(first), 2 ** 12 + 1).length + 1;
    meter.items(matches);
    // In a replacement, $& and its kin each stand for up to the whole text.
    const replacement = String(second);
    const patterns = replacement.includes("$") ? (replacement.match(/\$[&`']/g)?.length ?? 0) : 0;
    meter.checkText((matches * (replacement.length + patterns * text.length)) / 2);
  }
}

function textMethod(meter: Meter, text: string, name: string, args: Primitive[]): Value {
  // A result may hold a longer string than a mission can make. It can still be cut down.
  if (name !== "slice" && name !== "substring") meter.text(text.length);

  if (SEARCHES.has(name)) {
    const sought = String(args[0]).length;
    const comparisons = Math.max(0, text.length - sought + 1) * sought;
    if (comparisons > MOST_COMPARISONS) meter.limit(`these strings are too long for ${name}`);
    meter.scan(comparisons / 16);
  }
  checkGrowth(meter, text, name, args);
  if (name === "localeCompare") meter.spend(10 + text.length);
  // A fixed locale keeps a run the same on every machine.
  const result = hostMethod(meter, text, name, name === "localeCompare" ? [args[0], "en"] : args);
  if (typeof result === "string") meter.text(result.length);
  if (Array.isArray(result)) meter.items(result.length);
  return result;
}

function flatten(meter: Meter, list: Value[], levels: number): Value[] {
  const flat: Value[] = [];
  let seen = 0;
  const add = (items: Value[], depth: number) => {
    if (depth > MAX_VALUE_DEPTH) meter.limit("this list is nested too deeply, or contains itself");
    meter.items(items.length);
    for (const item of items) {
      meter.checkItems(Math.max(flat.length, ++seen / 2));
      if (Array.isArray(item) && depth < levels) add(item, depth + 1);
      else flat.push(item);
    }
  };
  add(list, 0);
  return flat;
}

function* search(
  meter: Meter,
  list: Value[],
  name: string,
  [sought, ...from]: Value[],
): Work<Value> {
  const matches: boolean[] = [];
  for (const item of list) {
    matches.push(same(meter, item, sought) || (name === "includes" && Object.is(item, sought)));
    if (meter.pauseIsDue()) yield;
  }
  const start = from.slice(0, 1).map((value) => numberOf(meter, value));
  if (name === "includes") return matches.includes(true, ...start);
  return name === "indexOf" ? matches.indexOf(true, ...start) : matches.lastIndexOf(true, ...start);
}

function* listMethod(meter: Meter, list: Value[], name: string, args: Value[]): Work<Value> {
  const number = (index: number) =>
    args[index] === undefined ? undefined : numberOf(meter, args[index]);
  const grown = <T>(result: T) => {
    meter.checkItems(list.length);
    return result;
  };
  switch (name) {
    case "at":
      return list.at(number(0) ?? 0);
    case "pop":
      return list.pop();
    case "push":
      return grown(list.push(...args));
    case "slice": {
      const part = list.slice(number(0), number(1));
      meter.items(part.length);
      return part;
    }
  }
  meter.checkItems(list.length);
  // Moving or comparing an item is far quicker than an instruction.
  meter.spend(4 + Math.floor(list.length / 4));
  switch (name) {
    case "shift":
      return list.shift();
    case "unshift":
      return grown(list.unshift(...args));
    case "splice":
      if (args.length < 2) return args.length === 0 ? [] : list.splice(number(0) ?? 0);
      return grown(list.splice(number(0) ?? 0, number(1) ?? 0, ...args.slice(2)));
    case "reverse":
      return list.reverse();
    case "toReversed":
      return list.toReversed();
    case "fill":
      return list.fill(args[0], number(1), number(2));
    case "concat":
      meter.items(
        args.reduce<number>((sum, arg) => sum + (Array.isArray(arg) ? arg.length : 1), list.length),
      );
      return list.concat(...args);
    case "includes":
    case "indexOf":
    case "lastIndexOf":
      return yield* search(meter, list, name, args);
    case "join":
      return joined(meter, list, args[0] === undefined ? "," : textOf(meter, args[0]));
    case "flat":
      return flatten(meter, list, Math.trunc(number(0) ?? 1));
    case "keys":
      return list.map((_, index) => index);
    case "entries":
      meter.spend(2 * list.length);
      return list.map((item, index) => [index, item]);
    case "sort":
    case "toSorted":
      return yield* sorted(meter, list, name);
    default:
      return mistake(meter, `a list has no method ${name}`);
  }
}

/** `name` is one of `METHOD_NAMES`. */
export function* callMethod(
  meter: Meter,
  receiver: Value,
  name: string,
  args: Value[],
): Work<Value> {
  if (typeof receiver === "string" && TEXT_METHODS.has(name)) {
    return textMethod(meter, receiver, name, yield* primitivesOf(meter, args));
  }
  if (typeof receiver === "number" && NUMBER_METHODS.has(name)) {
    // Another radix can take a thousand digits.
    meter.spend(name === "toString" && args.length > 0 ? 100 : 10);
    return hostMethod(meter, receiver, name, yield* primitivesOf(meter, args));
  }
  if (!isNullish(receiver)) {
    if (name === "toString") return textOf(meter, receiver);
    if (name === "hasOwnProperty") return hasMember(receiver, primitiveOf(meter, args[0]));
  }
  if (Array.isArray(receiver)) return yield* listMethod(meter, receiver, name, args);
  return mistake(meter, `${kindOf(receiver)} has no method ${name}`);
}
