/**
 * A mission's values. Objects are Maps, so that no key can reach a prototype or anything of Node's.
 */
import type { Problem } from "../../protocol/problem.js";
import { MAX_KEY, MAX_VALUE_DEPTH } from "../bounds.js";
import type { Primitive } from "../syntax/tree.js";
import { quoted } from "../text.js";
import type { Meter, Work } from "./meter.js";

export type Value = Primitive | Value[] | Fields;
export type Fields = Map<string, Value>;

/** A caught failure, or a `new Error`. Either has a readable `code`, `reason`, `message` and `name`. */
export class ErrorValue extends Map<string, Value> {
  constructor(
    readonly problem: Problem,
    /** False for a `new Error`, which in JavaScript has no fields to list. */
    readonly isFailure: boolean,
  ) {
    super();
    if (isFailure) this.set("code", problem.code).set("reason", problem.reason);
  }

  unlisted(key: string): Value {
    if (key === "message" || key === "reason") return this.problem.reason;
    if (key === "code") return this.problem.code;
    return key === "name" ? "Error" : undefined;
  }
}

/** A value on its way to a `catch`. It is no Error, since a stack trace would be slow to take. */
export class Thrown {
  constructor(
    readonly value: Value,
    readonly line: number,
  ) {}
}

/** Throws an error that the mission can catch, where JavaScript would throw a TypeError. */
export function mistake(meter: Meter, reason: string): never {
  const problem: Problem = { code: "mission_failed", reason: `line ${meter.line}: ${reason}` };
  throw new Thrown(new ErrorValue(problem, true), meter.line);
}

export const HOST_KEYS: ReadonlySet<unknown> = new Set([
  "constructor",
  "prototype",
  "__proto__",
  "__defineGetter__",
  "__defineSetter__",
  "__lookupGetter__",
  "__lookupSetter__",
]);

export const isNullish = (value: unknown) => value === null || value === undefined;
export const isPrimitive = (value: unknown): value is Primitive =>
  typeof value !== "object" || value === null;

export function kindOf(value: Value): string {
  if (isNullish(value)) return String(value);
  if (isPrimitive(value)) return `a ${typeof value}`;
  return Array.isArray(value) ? "a list" : "an object";
}

export function primitiveOf(meter: Meter, value: Value): Primitive {
  if (typeof value === "string") meter.text(value.length);
  if (isPrimitive(value)) return value;
  if (Array.isArray(value)) return joined(meter, value, ",");
  return value instanceof ErrorValue ? `Error: ${value.problem.reason}` : "[object Object]";
}

export function* primitivesOf(meter: Meter, values: Value[]): Work<Primitive[]> {
  const primitives: Primitive[] = [];
  for (const value of values) {
    primitives.push(primitiveOf(meter, value));
    if (meter.pauseIsDue()) yield;
  }
  return primitives;
}

export const textOf = (meter: Meter, value: Value) => String(primitiveOf(meter, value));
export const numberOf = (meter: Meter, value: Value) => Number(primitiveOf(meter, value));

/** `list.join(separator)`. The items of inner lists count towards one list's limit. */
export function joined(meter: Meter, list: Value[], separator: string): string {
  let items = 0;
  let length = 0;
  const join = (list: Value[], separator: string, depth: number): string => {
    if (depth > MAX_VALUE_DEPTH) meter.limit("this list is nested too deeply, or contains itself");
    items += list.length;
    length += separator.length * Math.max(0, list.length - 1);
    meter.checkItems(items);
    meter.items(list.length);
    const parts = list.map((item) => {
      if (Array.isArray(item)) return join(item, ",", depth + 1);
      const text = isNullish(item) ? "" : textOf(meter, item);
      length += text.length;
      meter.checkText(length);
      return text;
    });
    meter.text(length);
    return parts.join(separator);
  };
  return join(list, separator, 1);
}

/** The position in a list that this key stands for. */
export function indexOf(key: Primitive): number | undefined {
  const index = typeof key === "string" && /^(0|[1-9]\d{0,9})$/.test(key) ? Number(key) : key;
  return typeof index === "number" && Number.isInteger(index) && index >= 0 && index < 2 ** 32 - 1
    ? index
    : undefined;
}

/** JavaScript's order: whole numbers first and rising, then the others as they were added. */
export function inKeyOrder(keys: string[]): string[] {
  const numbers: number[] = [];
  const names: string[] = [];
  for (const key of keys) {
    const index = indexOf(key);
    if (index === undefined) names.push(key);
    else numbers.push(index);
  }
  if (numbers.length === 0) return keys;
  return [...new Uint32Array(numbers).sort()].map(String).concat(names);
}

export function entriesOf(meter: Meter, value: Value): [string, Value][] {
  if (value instanceof Map) {
    meter.items(value.size);
    meter.spend(2 * value.size);
    return inKeyOrder([...value.keys()]).map((key) => [key, value.get(key)]);
  }
  if (typeof value !== "string" && !Array.isArray(value)) return [];
  meter.items(value.length);
  meter.spend(2 * value.length);
  return Array.from({ length: value.length }, (_, index) => [String(index), value[index]]);
}

/** What `for … of` and a spread go through. A list is given as it is, not copied. */
export function itemsOf(meter: Meter, value: Value): Value[] {
  if (Array.isArray(value)) return value;
  if (typeof value !== "string") mistake(meter, `expected a list, but this is ${kindOf(value)}`);
  meter.items(value.length);
  return [...value];
}

function refuseHostKey(meter: Meter, key: string): void {
  if (HOST_KEYS.has(key)) meter.end("mission_failed", `${key} is not available in a mission`);
}

export function hasMember(object: Value, key: Primitive): boolean {
  if (object instanceof Map) return object.has(String(key));
  if (typeof object !== "string" && !Array.isArray(object)) return false;
  return key === "length" || (indexOf(key) ?? object.length) < object.length;
}

/** A key such as "constructor" is read only where a result or an input holds it as data. */
export function getMember(meter: Meter, object: Value, keyValue: Value): Value {
  const key = primitiveOf(meter, keyValue);
  if (object instanceof Map) {
    if (object.has(String(key))) return object.get(String(key));
  } else if (typeof object === "string" || Array.isArray(object)) {
    if (key === "length") return object.length;
    const index = indexOf(key);
    if (index !== undefined) return object[index];
  }
  const name = String(key);
  refuseHostKey(meter, name);
  if (isNullish(object)) mistake(meter, `cannot read ${quoted(name, 64)} of ${object}`);
  return object instanceof ErrorValue ? object.unlisted(name) : undefined;
}

export function setMember(meter: Meter, object: Value, keyValue: Value, value: Value): void {
  const key = primitiveOf(meter, keyValue);
  const name = String(key);
  refuseHostKey(meter, name);
  if (object instanceof Map) {
    if (name.length > MAX_KEY) meter.limit(`a field's name may have at most ${MAX_KEY} characters`);
    meter.checkItems(object.set(name, value).size);
    return;
  }
  if (!Array.isArray(object)) mistake(meter, `cannot set ${quoted(name, 64)} of ${kindOf(object)}`);
  const index = indexOf(key === "length" && typeof value === "number" ? value : key);
  if (index === undefined) mistake(meter, `a list has no field ${quoted(name, 64)}; use an object`);
  if (index > object.length) mistake(meter, `${index} is past the end of the list; use push`);
  if (key === "length") object.length = index;
  else object[index] = value;
  meter.checkItems(object.length);
}

export function deleteMember(meter: Meter, object: Value, key: Value): void {
  if (!(object instanceof Map)) mistake(meter, `cannot delete a field of ${kindOf(object)}`);
  const name = textOf(meter, key);
  if (!object.delete(name)) refuseHostKey(meter, name);
}

/** `{ ...source }`, into `target`. */
export function copyFields(meter: Meter, target: Fields, source: Value): void {
  for (const [key, value] of entriesOf(meter, source)) target.set(key, value);
  meter.checkItems(target.size);
}
