/** Works out expressions, and assigns. */
import {
  type Callback,
  type Expression,
  type ExpressionOf,
  type Item,
  isLink,
  isLogical,
  type Link,
  type Target,
} from "../syntax/tree.js";
import { iterate } from "./callback-methods.js";
import { callFunction } from "./functions.js";
import { Exporter, Importer } from "./json.js";
import { type Call, Meter, type Work } from "./meter.js";
import { callMethod } from "./methods.js";
import { binary, shortCircuits, unary } from "./operators.js";
import {
  copyFields,
  deleteMember,
  type Fields,
  getMember,
  isNullish,
  itemsOf,
  kindOf,
  mistake,
  numberOf,
  setMember,
  textOf,
  type Value,
} from "./values.js";

/** What a link of a chain gives once a `?.` has met null or undefined. */
const SKIPPED = Symbol("skipped");

export abstract class Evaluator {
  readonly meter = new Meter();
  readonly slots: Value[] = [];
  protected readonly importer = new Importer(this.meter);

  protected abstract invoke(callback: Callback, args: Value[]): Work<Value>;

  protected *evaluate(node: Expression): Work<Value> {
    const { meter } = this;
    meter.line = node.line;
    meter.spend(1);
    if (meter.pauseIsDue()) yield;
    switch (node.kind) {
      case "literal":
        return node.value;
      case "variable":
        return this.slots[node.variable.slot];
      case "unary":
        return unary(meter, node.operator, yield* this.evaluate(node.value));
      case "binary":
        return binary(
          meter,
          node.operator,
          yield* this.evaluate(node.left),
          yield* this.evaluate(node.right),
        );
      case "logical": {
        const left = yield* this.evaluate(node.left);
        return shortCircuits(node.operator, left) ? left : yield* this.evaluate(node.right);
      }
      default:
        return yield* this.compound(node);
    }
  }

  /**
   * Kept separate from `evaluate`, because a generator with few variables is much quicker to start.
   */
  private *compound(node: Expression): Work<Value> {
    const { meter } = this;
    switch (node.kind) {
      case "template": {
        let text = "";
        for (const part of node.parts) {
          text += textOf(meter, yield* this.evaluate(part));
          meter.checkText(text.length);
        }
        return text;
      }
      case "list":
        return yield* this.items(node.items);
      case "object":
        return yield* this.object(node);
      case "chain":
        return yield* this.evaluate(node.value);
      case "conditional":
        return yield* this.evaluate((yield* this.evaluate(node.test)) ? node.yes : node.no);
      case "sequence": {
        let last: Value;
        for (const value of node.values) last = yield* this.evaluate(value);
        return last;
      }
      case "assign":
        return yield* this.assignment(node);
      case "modify":
        return yield* this.modify(node);
      case "delete":
        deleteMember(meter, yield* this.evaluate(node.object), yield* this.evaluate(node.key));
        return true;
      case "tool":
        return yield* this.tool(node);
      case "function":
        return yield* callFunction(meter, node.name, yield* this.items(node.args));
      default: {
        const value = yield* this.link(node as Link);
        return value === SKIPPED ? undefined : value;
      }
    }
  }

  private *items(items: Item[]): Work<Value[]> {
    const { meter } = this;
    const values: Value[] = [];
    meter.items(0);
    for (const item of items) {
      const value = yield* this.evaluate(item.value);
      if (item.spread) {
        const spread = itemsOf(meter, value);
        meter.items(spread.length);
        values.push(...spread);
      } else values.push(value);
      meter.checkItems(values.length);
    }
    return values;
  }

  private *object(node: ExpressionOf<"object">): Work<Value> {
    const fields: Fields = new Map();
    this.meter.spend(8);
    for (const { key, value } of node.fields) {
      if (key)
        setMember(this.meter, fields, yield* this.evaluate(key), yield* this.evaluate(value));
      else copyFields(this.meter, fields, yield* this.evaluate(value));
    }
    return fields;
  }

  private *link(node: Link): Work<Value | typeof SKIPPED> {
    const { meter } = this;
    const object = isLink(node.object)
      ? yield* this.link(node.object)
      : yield* this.evaluate(node.object);
    meter.spend(1);
    if (meter.pauseIsDue()) yield;
    if (object === SKIPPED || (node.optional && isNullish(object))) return SKIPPED;
    if (node.kind === "member") return getMember(meter, object, yield* this.evaluate(node.key));
    if (isNullish(object)) mistake(meter, `cannot call ${node.name} of ${object}`);
    if (node.kind === "method")
      return yield* callMethod(meter, object, node.name, yield* this.items(node.args));
    const initial = node.initial ? [yield* this.evaluate(node.initial)] : [];
    if (!Array.isArray(object)) mistake(meter, `${kindOf(object)} has no method ${node.name}`);
    return yield* iterate(
      meter,
      object,
      node.name,
      (args) => this.invoke(node.callback, args),
      initial,
    );
  }

  private *tool({ tool, argument, line }: ExpressionOf<"tool">): Work<Value> {
    const { meter } = this;
    const given = argument && (yield* this.evaluate(argument));
    meter.line = line;
    meter.spend(10);
    if (given !== undefined && !(given instanceof Map)) {
      mistake(meter, `${tool} takes one object, but this is ${kindOf(given)}`);
    }
    const rules = { what: `the arguments of ${tool}`, exact: true };
    const args = given ? yield* new Exporter(meter, rules).copy(given) : {};
    return yield* this.importer.copy(yield { tool, args: args as Call["args"], line });
  }

  private *assignment({ target, value }: ExpressionOf<"assign">): Work<Value> {
    if (target.kind !== "member") {
      const result = yield* this.evaluate(value);
      yield* this.assign(target, result);
      return result;
    }
    const object = yield* this.evaluate(target.object);
    const key = yield* this.evaluate(target.key);
    const result = yield* this.evaluate(value);
    setMember(this.meter, object, key, result);
    return result;
  }

  private *modify({ target, operator, value, counts }: ExpressionOf<"modify">): Work<Value> {
    const { meter, slots } = this;
    const object = target.kind === "member" ? yield* this.evaluate(target.object) : undefined;
    const key = target.kind === "member" ? yield* this.evaluate(target.key) : undefined;
    const held =
      target.kind === "member" ? getMember(meter, object, key) : slots[target.variable.slot];
    const old = counts ? numberOf(meter, held) : held;
    if (isLogical(operator) && shortCircuits(operator, old)) return old;
    const right = yield* this.evaluate(value);
    const result = isLogical(operator) ? right : binary(meter, operator, old, right);
    if (target.kind === "member") setMember(meter, object, key, result);
    else slots[target.variable.slot] = result;
    return counts === "old" ? old : result;
  }

  protected *assign(target: Target, value: Value): Work<void> {
    const { meter } = this;
    meter.spend(1);
    if (meter.pauseIsDue()) yield;
    switch (target.kind) {
      case "variable":
        this.slots[target.variable.slot] = value;
        return;
      case "member":
        return setMember(
          meter,
          yield* this.evaluate(target.object),
          yield* this.evaluate(target.key),
          value,
        );
      case "default":
        return yield* this.assign(
          target.target,
          value === undefined ? yield* this.evaluate(target.value) : value,
        );
      case "items": {
        const items = itemsOf(meter, value);
        for (const [index, item] of target.items.entries()) {
          if (item) yield* this.assign(item, items[index]);
          else meter.spend(1);
        }
        if (!target.rest) return;
        meter.items(items.length);
        return yield* this.assign(target.rest, items.slice(target.items.length));
      }
      case "fields": {
        if (isNullish(value)) mistake(meter, `expected an object, but this is ${value}`);
        const taken: string[] = [];
        for (const field of target.fields) {
          const key = textOf(meter, yield* this.evaluate(field.key));
          taken.push(key);
          yield* this.assign(field.target, getMember(meter, value, key));
        }
        if (!target.rest) return;
        const rest: Fields = new Map();
        copyFields(meter, rest, value);
        for (const key of taken) rest.delete(key);
        return yield* this.assign(target.rest, rest);
      }
    }
  }
}
