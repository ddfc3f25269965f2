/** Copies between a mission's values and plain JSON. Nothing is shared with the host. */
import {
  MAX_RECEIVED_BYTES,
  MAX_RECEIVED_DEPTH,
  MAX_VALUE_BYTES,
  MAX_VALUE_DEPTH,
} from "../bounds.js";
import { bytesOf, quoted } from "../text.js";
import type { Meter, Work } from "./meter.js";
import { ErrorValue, entriesOf, type Fields, isPrimitive, mistake, type Value } from "./values.js";

/** A primitive as it would be after a round trip through JSON. */
function jsonPrimitive(value: unknown): Value {
  if (typeof value === "number") return Number.isFinite(value) ? value + 0 : null;
  return typeof value === "string" || typeof value === "boolean" ? value : null;
}

/** Rough memory sizes of one value, and of a list or an object without its items. */
const VALUE_BYTES = 24;
const CONTAINER_BYTES = 200;

/**
 * Copies values into a mission as if through JSON, so that a replay from stored results behaves
 * exactly like the first run.
 */
export class Importer {
  private bytes = 0;

  constructor(private readonly meter: Meter) {}

  *copy(given: unknown, depth = 1): Work<Value> {
    const { toJSON } = Object(given);
    const value: unknown = typeof toJSON === "function" ? toJSON.call(given) : given;
    if (isPrimitive(value)) return value === undefined ? undefined : this.primitive(value);
    if (depth > MAX_RECEIVED_DEPTH)
      this.meter.limit(`a value has more than ${MAX_RECEIVED_DEPTH} levels`);
    this.count(CONTAINER_BYTES);
    if (Array.isArray(value)) {
      const list: Value[] = [];
      for (const item of value) {
        list.push(isPrimitive(item) ? this.primitive(item) : yield* this.copy(item, depth + 1));
        if (this.meter.pauseIsDue()) yield;
      }
      return list;
    }
    const fields: Fields = new Map();
    for (const key of Object.keys(value as object)) {
      const item = (value as Record<string, unknown>)[key];
      this.count(VALUE_BYTES + key.length);
      if (item !== undefined) fields.set(key, yield* this.copy(item, depth + 1));
      if (this.meter.pauseIsDue()) yield;
    }
    return fields;
  }

  private primitive(value: unknown): Value {
    this.count(VALUE_BYTES + (typeof value === "string" ? value.length : 0));
    return jsonPrimitive(value);
  }

  private count(bytes: number): void {
    this.meter.elapse(1);
    this.bytes += bytes;
    if (this.bytes > MAX_RECEIVED_BYTES) {
      this.meter.limit(`the inputs and results take more than ${MAX_RECEIVED_BYTES / 2 ** 20} MiB`);
    }
  }
}

export interface ExportRules {
  /** What is being copied, for messages. */
  what: string;
  mostBytes?: number;
  /** Refuse what JSON would turn into null. */
  exact?: boolean;
}

/** Copies one value out of a mission, as plain JSON of a bounded size. */
export class Exporter {
  bytes = 0;
  private readonly path: Value[] = [];

  constructor(
    private readonly meter: Meter,
    private readonly rules: ExportRules,
  ) {}

  *copy(value: Value, key = ""): Work<unknown> {
    const { meter, path, rules } = this;
    meter.spend(2);
    if (meter.pauseIsDue()) yield;
    if (isPrimitive(value)) {
      const plain = jsonPrimitive(value);
      if (rules.exact && plain === null && value !== null) {
        mistake(meter, `${quoted(key, 64)} is ${value} in ${rules.what}`);
      }
      this.measure(plain);
      return plain;
    }
    if (path.includes(value))
      mistake(meter, `a list or an object contains itself in ${rules.what}`);
    if (path.push(value) > MAX_VALUE_DEPTH)
      meter.limit(`${rules.what} may have at most ${MAX_VALUE_DEPTH} levels`);
    const copy = Array.isArray(value) ? yield* this.list(value, key) : yield* this.object(value);
    path.pop();
    return copy;
  }

  private *list(list: Value[], key: string): Work<unknown> {
    this.count(Math.max(2, list.length + 1));
    const copy: unknown[] = [];
    for (const item of list) copy.push(yield* this.copy(item, key));
    return copy;
  }

  private *object(fields: Fields): Work<unknown> {
    // JSON would make {} of a `new Error`, and lose what the mission meant to report.
    const isBareError = fields instanceof ErrorValue && fields.size === 0;
    const entries = isBareError ? Object.entries(fields.problem) : entriesOf(this.meter, fields);
    const copy = {};
    let count = 0;
    for (const [key, item] of entries) {
      if (item === undefined) continue;
      count++;
      this.measure(key);
      const value = yield* this.copy(item, key);
      // An assignment to "__proto__" would set the prototype.
      Object.defineProperty(copy, key, {
        value,
        enumerable: true,
        writable: true,
        configurable: true,
      });
    }
    this.count(Math.max(2, 2 * count + 1));
    return copy;
  }

  private measure(value: Value): void {
    const length = typeof value === "string" ? value.length : 0;
    this.count(length);
    this.meter.scan(length);
    this.count(bytesOf(JSON.stringify(value)) - length);
  }

  private count(bytes: number): void {
    const { what, mostBytes = MAX_VALUE_BYTES } = this.rules;
    this.bytes += bytes;
    if (this.bytes > mostBytes)
      this.meter.limit(`${what} may take at most ${mostBytes / 1024} KiB as JSON`);
  }
}
