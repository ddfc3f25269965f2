import type { BinaryOperator, LogicalOperator, UnaryOperator } from "../syntax/tree.js";
import type { Meter } from "./meter.js";
import {
  hasMember,
  isNullish,
  isPrimitive,
  kindOf,
  mistake,
  numberOf,
  primitiveOf,
  type Value,
} from "./values.js";

export function unary(meter: Meter, operator: UnaryOperator, value: Value): Value {
  if (operator === "!") return !value;
  if (operator === "typeof") return typeof value;
  const number = numberOf(meter, value);
  if (operator === "~") return ~number;
  return operator === "-" ? -number : number;
}

/** Whether the left side is the answer, so that the right side is skipped. */
export function shortCircuits(operator: LogicalOperator, left: unknown): boolean {
  return operator === "??" ? !isNullish(left) : Boolean(left) === (operator === "||");
}

export function same(meter: Meter, left: Value, right: Value): boolean {
  if (typeof left === "string" && typeof right === "string" && left.length === right.length) {
    meter.scan(left.length);
  }
  return left === right;
}

function looselySame(meter: Meter, left: Value, right: Value): boolean {
  if (isNullish(left) || isNullish(right)) return isNullish(left) && isNullish(right);
  if (typeof left === typeof right) return same(meter, left, right);
  // biome-ignore lint/suspicious/noDoubleEquals: this is the mission's own ==.
  return primitiveOf(meter, left) == primitiveOf(meter, right);
}

export function binary(meter: Meter, operator: BinaryOperator, left: Value, right: Value): Value {
  switch (operator) {
    case "===":
      return same(meter, left, right);
    case "!==":
      return !same(meter, left, right);
    case "==":
      return looselySame(meter, left, right);
    case "!=":
      return !looselySame(meter, left, right);
    case "in":
      if (isPrimitive(right))
        mistake(meter, `in needs an object, but this is ${kindOf(right)}; use includes`);
      return hasMember(right, primitiveOf(meter, left));
  }
  // On primitives the host's operators are the mission's, whatever their types.
  const a = primitiveOf(meter, left) as number;
  const b = primitiveOf(meter, right) as number;
  switch (operator) {
    case "+": {
      const sum: Value = (a + b) as number | string;
      if (typeof sum === "string") meter.checkText(sum.length);
      return sum;
    }
    case "-":
      return a - b;
    case "*":
      return a * b;
    case "/":
      return a / b;
    case "%":
      return a % b;
    case "**":
      return a ** b;
    case "&":
      return a & b;
    case "|":
      return a | b;
    case "^":
      return a ^ b;
    case "<<":
      return a << b;
    case ">>":
      return a >> b;
    case ">>>":
      return a >>> b;
    case "<":
      return a < b;
    case "<=":
      return a <= b;
    case ">":
      return a > b;
    case ">=":
      return a >= b;
  }
}
