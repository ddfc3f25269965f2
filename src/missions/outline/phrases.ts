/**
 * Expressions in plain words. The author's strings stand in "quotes" and the author's names in
 * ‹angle quotes›, so neither can pass for the outline's own words.
 */
import {
  type Callback,
  type Expression,
  type ExpressionOf,
  INPUTS,
  type Item,
  type Target,
} from "../syntax/tree.js";
import { listed, nameInWords, quoted, rounded } from "../text.js";
import { type ArgumentWords, constantNumber, toolSentence } from "./tools.js";

export type DescribeTool = (tool: string) => string | undefined;

const OPERATORS: Record<string, string> = {
  "===": "is",
  "==": "is",
  "!==": "is not",
  "!=": "is not",
  "<": "is below",
  "<=": "is at most",
  ">": "is above",
  ">=": "is at least",
  in: "is a field of",
  "&&": "and",
  "||": "or",
  "??": "or else",
  "*": "×",
};

/** No tool of an integrator's can have one of these names. */
const ROBOT_TOOLS = new Set(["drive", "turn", "go_to", "observe", "arm_move"]);

const isName = (text: unknown): text is string =>
  typeof text === "string" && /^[\w$]{1,64}$/.test(text);
const marked = (name: string) => `‹${quoted(name, 64).slice(1, -1)}›`;

/** An input, or a flat step's argument. */
export function jsonInWords(value: unknown, depth = 0): string {
  if (typeof value === "string") return quoted(value);
  if (typeof value === "number") return rounded(value);
  if (typeof value !== "object" || value === null) return String(value);
  const keys = Array.isArray(value) ? value : Object.keys(value);
  const most = [20, 6, 3][depth] ?? 0;
  const shown = keys
    .slice(0, most)
    .map((key) =>
      Array.isArray(value)
        ? jsonInWords(key, depth + 1)
        : `${marked(key)}: ${jsonInWords((value as Record<string, unknown>)[key], depth + 1)}`,
    );
  if (keys.length > most) shown.push(`${keys.length - most} more`);
  if (!Array.isArray(value)) return `{${shown.join(", ")}}`;
  return depth === 0 && shown.length > 0 ? listed(shown) : `[${shown.join(", ")}]`;
}

/** One argument of a call. `words` must be called at most once. */
export interface Argument {
  number?: number;
  words(): string;
}

export function callInWords(
  tool: string,
  given: Map<string, Argument>,
  describeTool?: DescribeTool,
): string {
  const unshown = new Map(given);
  const args: ArgumentWords = {
    has: (field) => given.has(field),
    number(field) {
      const number = given.get(field)?.number;
      if (number !== undefined) unshown.delete(field);
      return number;
    },
    words(field) {
      unshown.delete(field);
      return given.get(field)?.words() ?? "";
    },
  };
  const description = ROBOT_TOOLS.has(tool) ? undefined : describeTool?.(tool);
  const sentence =
    (description === undefined && toolSentence(tool, args)) ||
    `call ${nameInWords(tool)}${description ? ` (${quoted(description)})` : ""}`;
  const others = [...unshown].map(([field, { words }]) => `${marked(field)}: ${words()}`);
  return others.length > 0 ? `${sentence}, with ${listed(others)}` : sentence;
}

export abstract class Phrases {
  private readonly shownInputs = new Set<string>();

  constructor(
    private readonly inputs: Record<string, unknown>,
    private readonly describeTool?: DescribeTool,
  ) {}

  /** Schedules a callback's statements to be outlined below the current line. */
  protected abstract below(callback: Callback): void;

  protected call({ tool, argument }: ExpressionOf<"tool">): string {
    const given = new Map<string, Argument>();
    const fields = argument?.kind === "object" ? argument.fields : [];
    for (const { key, value } of fields) {
      if (key?.kind !== "literal") continue;
      given.set(String(key.value), {
        number: constantNumber(value),
        words: () => this.operand(value),
      });
    }
    // A spread, a computed key or a repeated one could override what a sentence says.
    if (argument && (argument.kind !== "object" || given.size < fields.length)) {
      const description = this.describeTool?.(tool);
      return `call ${nameInWords(tool)}${description ? ` (${quoted(description)})` : ""} with ${this.phrase(argument)}`;
    }
    return callInWords(tool, given, this.describeTool);
  }

  protected target(target: Target): string {
    const withRest = (names: string[], rest?: Target) =>
      [...names, ...(rest ? [`the rest as ${this.target(rest)}`] : [])].join(", ");
    switch (target.kind) {
      case "default":
        return `${this.target(target.target)} (by default ${this.phrase(target.value)})`;
      case "items":
        return `[${withRest(
          target.items.map((item) => (item ? this.target(item) : "one skipped")),
          target.rest,
        )}]`;
      case "fields":
        return `{${withRest(
          target.fields.map(({ key, target }) => this.field(key, this.target(target))),
          target.rest,
        )}}`;
      default:
        return this.path(target) ?? this.phrase(target);
    }
  }

  private field(key: Expression, value: string): string {
    const name = key.kind === "literal" ? marked(String(key.value)) : `(${this.phrase(key)})`;
    return name === value ? name : `${name}: ${value}`;
  }

  private namesIn(node: Expression): string[] | undefined {
    if (node.kind === "variable") return [node.variable.name];
    if (node.kind !== "member" || node.key.kind !== "literal" || !isName(node.key.value))
      return undefined;
    const names = this.namesIn(node.object);
    return names && [...names, node.key.value];
  }

  /** Words a chain of member accesses, such as ‹reading.message.level›. */
  private path(node: Expression): string | undefined {
    const names = this.namesIn(node);
    return names && `‹${names.map((name) => marked(name).slice(1, -1)).join(".")}›`;
  }

  private member(node: ExpressionOf<"member">): string {
    const { object, key } = node;
    const path = this.path(node);
    const isInput =
      object.kind === "variable" && object.variable === INPUTS && key.kind === "literal";
    if (
      path &&
      isInput &&
      Object.hasOwn(this.inputs, String(key.value)) &&
      !this.shownInputs.has(path)
    ) {
      this.shownInputs.add(path);
      // "Given as", since the mission may have changed it by then.
      const value = jsonInWords(this.inputs[String(key.value)]);
      return `${path} (given as ${value.length > 400 ? "a large value" : value})`;
    }
    if (path) return path;
    const name =
      key.kind === "literal" && isName(key.value)
        ? marked(key.value)
        : `entry ${this.operand(key)}`;
    return `${name} of ${this.operand(object)}`;
  }

  private items(items: Item[]): string[] {
    return items.map(({ value, spread }) => `${spread ? "all of " : ""}${this.part(value)}`);
  }

  /** Words an operand, with brackets if it is a compound expression. */
  protected operand(node: Expression): string {
    const isCompound = [
      "binary",
      "logical",
      "conditional",
      "sequence",
      "assign",
      "modify",
      "unary",
      "delete",
    ].includes(node.kind);
    return isCompound && constantNumber(node) === undefined
      ? `(${this.phrase(node)})`
      : this.phrase(node);
  }

  /**
   * Words an item of a list or an object. A nested list gets brackets, so its items stay together.
   */
  private part(node: Expression): string {
    return node.kind === "list" ? `[${this.items(node.items).join(", ")}]` : this.operand(node);
  }

  protected phrase(node: Expression): string {
    const number = constantNumber(node);
    if (number !== undefined) return rounded(number);
    switch (node.kind) {
      case "literal":
        return typeof node.value === "string" ? quoted(node.value) : String(node.value);
      case "variable":
        return marked(node.variable.name);
      case "template":
        return node.parts.map((part) => this.operand(part)).join(" + ") || '""';
      case "list":
        return listed(this.items(node.items)) || "an empty list";
      case "object": {
        const fields = node.fields.map(({ key, value }) =>
          key ? this.field(key, this.part(value)) : `all of ${this.part(value)}`,
        );
        return fields.length > 0 ? `{${fields.join(", ")}}` : "an empty record";
      }
      case "member":
        return this.member(node);
      case "chain":
        return this.phrase(node.value);
      case "unary":
        return `${{ "!": "not ", typeof: "the type of " }[node.operator as string] ?? node.operator}${this.operand(node.value)}`;
      case "binary":
      case "logical": {
        const side = (part: Expression) =>
          (node.kind === "logical" && part.kind === "binary") ||
          (part === node.left && part.kind === node.kind && part.operator === node.operator)
            ? this.phrase(part)
            : this.part(part);
        return `${side(node.left)} ${OPERATORS[node.operator] ?? node.operator} ${side(node.right)}`;
      }
      case "conditional":
        return `if ${this.phrase(node.test)} then ${this.operand(node.yes)}, otherwise ${this.operand(node.no)}`;
      case "sequence":
        return node.values.map((value) => this.operand(value)).join(", then ");
      case "assign":
        return `set ${this.target(node.target)} to ${this.phrase(node.value)}`;
      case "modify": {
        const { operator, target } = node;
        const value = this.operand(node.value);
        if (operator === "+") return `add ${value} to ${this.target(target)}`;
        if (operator === "-") return `take ${value} from ${this.target(target)}`;
        return `set ${this.target(target)} to itself ${OPERATORS[operator] ?? operator} ${value}`;
      }
      case "delete":
        return `remove entry ${this.operand(node.key)} of ${this.operand(node.object)}`;
      case "tool":
        return `the result of (${this.call(node)})`;
      case "function":
        return node.name === "Error"
          ? listed(this.items(node.args)) || "an error"
          : `${node.name}(${this.items(node.args).join(", ")})`;
      case "method": {
        const [object, args] = [this.part(node.object), this.items(node.args)];
        if (node.name === "includes") return `${object} includes ${listed(args)}`;
        return `${object}.${node.name}(${args.join(", ")})`;
      }
      case "iterate": {
        const { parameters, body } = node.callback;
        const start = `${this.part(node.object)}.${node.name}(for each ${listed(parameters.map((each) => this.target(each))) || "item"}`;
        const initial = node.initial ? `, starting from ${this.part(node.initial)}` : "";
        if (body.kind === "return" && body.value)
          return `${start}: ${this.phrase(body.value)}${initial})`;
        this.below(node.callback);
        return `${start}: the steps below${initial})`;
      }
    }
  }
}
