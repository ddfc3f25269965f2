import { Refusal } from "../../protocol/problem.js";
import { placeholdersIn } from "../../protocol/template.js";
import type { Rcl } from "../ros2/rcl.js";

/** What rclnodejs generates for a message type. */
export interface MessageClass {
  ROSMessageDef: { fields: { name: string; type: FieldType }[] };
}

interface FieldType {
  type: string;
  pkgName: string | null;
  isArray: boolean;
  /** Exact, unless `isUpperBound`. */
  arraySize: number | null;
  isUpperBound: boolean;
  stringUpperBound: number | null;
}

const FLOAT32_MAX = 3.4028234663852886e38;

/** Turns JSON into a message strictly. rclnodejs drops unknown fields, and sends "fast" as NaN. */
export class MessageBuilder {
  /** With `isTemplate`, a placeholder passes for any type. */
  constructor(
    private readonly rcl: Pick<Rcl, "require">,
    private readonly isTemplate = false,
  ) {}

  build({ ROSMessageDef: { fields } }: MessageClass, value: unknown, at = "message"): object {
    if (typeof value !== "object" || value === null || Array.isArray(value)) {
      throw wrong(at, "an object");
    }
    const entries = Object.entries(value).map(([key, inner]) => {
      const field = fields.find(({ name }) => name === key);
      if (field) return [key, this.field(field.type, inner, `${at}.${key}`)];
      throw wrong(`${at}.${key}`, `one of the fields ${fields.map(({ name }) => name).join(", ")}`);
    });
    return Object.fromEntries(entries);
  }

  private field(field: FieldType, value: unknown, at: string): unknown {
    if (this.isTemplate && typeof value === "string" && placeholdersIn(value).length > 0) {
      return value;
    }
    const { type, pkgName, isArray, arraySize, isUpperBound } = field;
    if (isArray) {
      if (!Array.isArray(value)) throw wrong(at, "a list");
      if (arraySize && (isUpperBound ? value.length > arraySize : value.length !== arraySize)) {
        throw wrong(at, `a list of ${isUpperBound ? "at most " : ""}${arraySize}`);
      }
      return value.map((item, i) => this.field({ ...field, isArray: false }, item, `${at}.${i}`));
    }
    if (!pkgName) return primitive(field, value, at);
    return this.build(this.rcl.require(`${pkgName}/msg/${type}`) as MessageClass, value, at);
  }
}

function primitive({ type, stringUpperBound }: FieldType, value: unknown, at: string): unknown {
  if (type === "bool") {
    if (typeof value !== "boolean") throw wrong(at, "true or false");
    return value;
  }
  if (type.endsWith("string")) {
    // A C string would end at a NUL, and so differ from what was approved.
    if (typeof value !== "string" || value.includes("\0")) throw wrong(at, "text without a NUL");
    if (stringUpperBound && Buffer.byteLength(value) > stringUpperBound) {
      throw wrong(at, `at most ${stringUpperBound} bytes`);
    }
    return value;
  }
  const isFloat = type.startsWith("float");
  if (typeof value !== "number" || !(isFloat || Number.isInteger(value))) {
    throw wrong(at, isFloat ? "a number" : "a whole number");
  }
  if (!fits(type, value)) throw new Refusal("out_of_range", `${at}: ${value} is no ${type}`);
  return type.endsWith("int64") ? BigInt(value) : value;
}

function fits(type: string, value: number): boolean {
  if (type.startsWith("float")) return type === "float64" || Math.abs(value) <= FLOAT32_MAX;
  // `byte` and `char` have eight bits and no sign.
  const bits = Number(/\d+/.exec(type)?.[0] ?? 8);
  const wrap = type.startsWith("int") ? BigInt.asIntN : BigInt.asUintN;
  return Number.isSafeInteger(value) && wrap(bits, BigInt(value)) === BigInt(value);
}

function wrong(at: string, expected: string): Refusal {
  return new Refusal("invalid_args", `${at}: expected ${expected}`);
}

/** JSON text. What JSON would lose goes as a string: NaN, the infinities and very large integers. */
export function jsonOf(message: unknown): string {
  return JSON.stringify(message ?? null, (_, value) => {
    if (ArrayBuffer.isView(value)) return Array.from(value as Uint8Array);
    if (typeof value === "bigint") {
      return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    }
    return typeof value === "number" && !Number.isFinite(value) ? String(value) : value;
  });
}
