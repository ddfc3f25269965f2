/** Runs statements. It is a generator, so it can stop at any point for a call or a pause. */
import { Refusal } from "../../protocol/problem.js";
import {
  type Callback,
  INPUTS,
  type Program,
  type Statement,
  type StatementOf,
} from "../syntax/tree.js";
import { shortened } from "../text.js";
import { Evaluator } from "./evaluator.js";
import { Exporter } from "./json.js";
import type { Work } from "./meter.js";
import { same } from "./operators.js";
import {
  ErrorValue,
  entriesOf,
  hasMember,
  isPrimitive,
  itemsOf,
  Thrown,
  type Value,
} from "./values.js";

/** How a statement ended, if not by running to its end. */
type Jump = undefined | "break" | "continue" | { returned: Value };

const MOST_REASON = 500;
/** The instructions charged for each caught error, because throwing is slow in V8. */
const CATCH_INSTRUCTIONS = 100;

export class Interpreter extends Evaluator {
  /** Gives the return value as plain JSON. */
  *run(program: Program, inputs: Record<string, unknown>): Work<unknown> {
    try {
      this.slots[INPUTS.slot] = yield* this.importer.copy(inputs);
      const jump = yield* this.statement(program.body);
      if (typeof jump !== "object" || jump.returned === undefined) return undefined;
      return yield* new Exporter(this.meter, { what: "the return value" }).copy(jump.returned);
    } catch (error) {
      throw error instanceof Thrown ? yield* this.uncaught(error) : error;
    }
  }

  /**
   * Only a real failure keeps its code, so that a mission cannot fake one by throwing `stopped`.
   */
  private *uncaught({ value, line }: Thrown): Work<Refusal> {
    if (value instanceof ErrorValue && value.isFailure) return Refusal.of(value.problem);
    let reason =
      value instanceof ErrorValue ? value.problem.reason : "it threw a value that cannot be shown";
    if (isPrimitive(value)) reason = String(value);
    else if (!(value instanceof ErrorValue)) {
      try {
        reason = JSON.stringify(
          yield* new Exporter(this.meter, { what: "what it threw" }).copy(value),
        );
      } catch (error) {
        if (!(error instanceof Thrown || error instanceof Refusal)) throw error;
      }
    }
    return new Refusal("mission_failed", `line ${line}: ${shortened(reason, MOST_REASON)}`);
  }

  protected *invoke({ parameters, hoisted, body }: Callback, args: Value[]): Work<Value> {
    this.meter.spend(1 + hoisted.length);
    for (const { slot } of hoisted) this.slots[slot] = undefined;
    for (const [index, parameter] of parameters.entries())
      yield* this.assign(parameter, args[index]);
    const jump = yield* this.statement(body);
    return typeof jump === "object" ? jump.returned : undefined;
  }

  private *statement(node: Statement): Work<Jump> {
    this.meter.line = node.line;
    this.meter.spend(1);
    if (this.meter.pauseIsDue()) yield;
    switch (node.kind) {
      case "block":
        for (const statement of node.body) {
          const jump = yield* this.statement(statement);
          if (jump) return jump;
        }
        return undefined;
      case "expression":
        yield* this.evaluate(node.value);
        return undefined;
      case "if": {
        const branch = (yield* this.evaluate(node.test)) ? node.yes : node.no;
        return branch && (yield* this.statement(branch));
      }
      case "loop":
        return yield* this.loop(node);
      case "each":
        return yield* this.each(node);
      case "switch":
        return yield* this.choose(node);
      case "try":
        return yield* this.attempt(node);
      case "throw":
        throw new Thrown(yield* this.evaluate(node.value), node.line);
      case "return":
        return { returned: node.value && (yield* this.evaluate(node.value)) };
      default:
        return node.kind;
    }
  }

  private *loop({ start, test, update, body, bodyFirst }: StatementOf<"loop">): Work<Jump> {
    if (start) yield* this.statement(start);
    for (
      let skipTest = bodyFirst;
      skipTest || !test || (yield* this.evaluate(test));
      skipTest = false
    ) {
      const jump = yield* this.statement(body);
      if (jump === "break") break;
      if (typeof jump === "object") return jump;
      if (update) yield* this.evaluate(update);
    }
    return undefined;
  }

  private *each({ target, over, keys, body }: StatementOf<"each">): Work<Jump> {
    const value = yield* this.evaluate(over);
    const items = keys
      ? entriesOf(this.meter, value).map(([key]) => key)
      : itemsOf(this.meter, value);
    for (const item of items) {
      if (keys && !hasMember(value, item as string)) continue;
      yield* this.assign(target, item);
      const jump = yield* this.statement(body);
      if (jump === "break") break;
      if (typeof jump === "object") return jump;
    }
    return undefined;
  }

  private *choose({ value, cases }: StatementOf<"switch">): Work<Jump> {
    const chosen = yield* this.evaluate(value);
    this.meter.scan(cases.length);
    let first = cases.findIndex(({ test }) => !test);
    for (const [index, { test }] of cases.entries()) {
      if (test && same(this.meter, chosen, yield* this.evaluate(test))) {
        first = index;
        break;
      }
    }
    for (const { body } of first < 0 ? [] : cases.slice(first)) {
      const jump = yield* this.statement(body);
      if (jump) return jump === "break" ? undefined : jump;
    }
    return undefined;
  }

  private *attempt({ body, caught, handler, finalizer }: StatementOf<"try">): Work<Jump> {
    let outcome = yield* this.catching(this.statement(body));
    if (outcome instanceof Thrown && handler) {
      const unpacked = caught && (yield* this.catching(this.assign(caught, outcome.value)));
      outcome = unpacked || (yield* this.catching(this.statement(handler)));
    }
    const last = (finalizer && (yield* this.statement(finalizer))) ?? outcome;
    if (last instanceof Thrown) throw last;
    return last;
  }

  /** Anything but a `Thrown` ends the mission, past every `catch` and `finally`. */
  private *catching<T>(work: Work<T>): Work<T | Thrown> {
    try {
      return yield* work;
    } catch (error) {
      if (!(error instanceof Thrown)) throw error;
      this.meter.spend(CATCH_INSTRUCTIONS);
      return error;
    }
  }
}
