/** Turns the parser's expressions into the mission's own, and refuses all outside the subset. */
import type * as acorn from "acorn";
import { MAX_NESTING } from "../bounds.js";
import { FUNCTIONS } from "../runtime/functions.js";
import { HOST_KEYS } from "../runtime/values.js";
import { shortened } from "../text.js";
import { HOST_HINT, hintForName, oneOf } from "./hints.js";
import { lineOf, refuse, refuseNesting } from "./mission-error.js";
import { CONSTANTS, functionName, NAMESPACES } from "./names.js";
import { Scopes } from "./scopes.js";
import type {
  BinaryOperator,
  Expression,
  Field,
  Item,
  LogicalOperator,
  Primitive,
  Reference,
  Target,
} from "./tree.js";

const NO_FUNCTIONS: [string, string] = [
  "a mission has no functions of its own",
  "write the statements in place, or loop over a list; only a list method takes an arrow function",
];
const NO_CLASSES: [string, string] = ["a mission has no classes", "use plain objects"];
const UNSUPPORTED: Record<string, [wrong: string, instead: string]> = {
  FunctionDeclaration: NO_FUNCTIONS,
  FunctionExpression: NO_FUNCTIONS,
  ArrowFunctionExpression: NO_FUNCTIONS,
  ClassDeclaration: NO_CLASSES,
  ClassExpression: NO_CLASSES,
  ThisExpression: ["this is not available", HOST_HINT],
  ImportExpression: ["import is not available", HOST_HINT],
  LabeledStatement: ["a mission has no labels", "use a variable to leave an outer loop, or return"],
  TaggedTemplateExpression: ["a template cannot follow a value", "put + or ; between them"],
};

export function refuseUnsupported(node: acorn.AnyNode): never {
  const [wrong, instead] = UNSUPPORTED[node.type] ?? [
    "this is not part of the mission language",
    "use variables, if, loops, try and calls of tools",
  ];
  refuse(node, wrong, instead);
}

export const literal = (value: Primitive, line: number): Expression => ({
  kind: "literal",
  value,
  line,
});

export abstract class ExpressionReader {
  protected readonly scopes = new Scopes();
  private depth = 0;

  constructor(protected readonly tools: readonly string[]) {}

  protected abstract call(node: acorn.CallExpression | acorn.NewExpression): Expression;

  protected nested<T>(node: acorn.AnyNode, read: () => T): T {
    if (++this.depth > MAX_NESTING) refuseNesting(node);
    const result = read();
    this.depth--;
    return result;
  }

  protected expression(node: acorn.AnyNode): Expression {
    return this.nested(node, () => this.readExpression(node));
  }

  private readExpression(node: acorn.AnyNode): Expression {
    const line = lineOf(node);
    switch (node.type) {
      case "Literal":
        if (node.bigint !== undefined) refuse(node, "a mission has no BigInt", "leave out the n");
        if (/^0\d/.test(node.raw ?? ""))
          refuse(node, "a leading 0 makes a number octal", "leave it out");
        return literal(node.value as Primitive, line);
      case "Identifier":
        return this.name(node);
      case "TemplateLiteral": {
        const parts = node.quasis.flatMap(({ value }, index) => {
          const inserted = node.expressions[index];
          return [
            ...(value.cooked ? [literal(value.cooked, line)] : []),
            ...(inserted ? [this.expression(inserted)] : []),
          ];
        });
        return { kind: "template", parts, line };
      }
      case "ArrayExpression": {
        const items = node.elements.map((item) =>
          this.item(item ?? refuse(node, "this list has a gap", "remove the extra comma")),
        );
        return { kind: "list", items, line };
      }
      case "ObjectExpression":
        return { kind: "object", fields: node.properties.map((field) => this.field(field)), line };
      case "MemberExpression":
        return this.member(node);
      case "ChainExpression":
        return { kind: "chain", value: this.expression(node.expression), line };
      case "UnaryExpression": {
        const { operator, argument } = node;
        if (operator === "void") refuse(node, "a mission has no void", "write undefined");
        if (operator !== "delete")
          return { kind: "unary", operator, value: this.expression(argument), line };
        const member = this.expression(argument);
        if (member.kind !== "member")
          refuse(node, "only a field can be deleted", "write delete object.field");
        return { kind: "delete", object: member.object, key: member.key, line };
      }
      case "BinaryExpression": {
        const { operator } = node;
        if (operator === "instanceof") {
          refuse(node, "a mission has no instanceof", "use typeof, Array.isArray or problem.code");
        }
        return { kind: "binary", operator, ...this.sides(node), line };
      }
      case "LogicalExpression":
        return { kind: "logical", operator: node.operator, ...this.sides(node), line };
      case "ConditionalExpression": {
        const test = this.expression(node.test);
        const yes = this.expression(node.consequent);
        return { kind: "conditional", test, yes, no: this.expression(node.alternate), line };
      }
      case "SequenceExpression":
        return {
          kind: "sequence",
          values: node.expressions.map((value) => this.expression(value)),
          line,
        };
      case "AssignmentExpression": {
        if (node.operator === "=") {
          const target = this.target(node.left, false);
          return { kind: "assign", target, value: this.expression(node.right), line };
        }
        const operator = node.operator.slice(0, -1) as BinaryOperator | LogicalOperator;
        const target = this.reference(node.left, false);
        return { kind: "modify", target, operator, value: this.expression(node.right), line };
      }
      case "UpdateExpression":
        return {
          kind: "modify",
          target: this.reference(node.argument, false),
          operator: node.operator === "++" ? "+" : "-",
          value: literal(1, line),
          counts: node.prefix ? "new" : "old",
          line,
        };
      case "AwaitExpression":
        return this.expression(node.argument);
      case "CallExpression":
      case "NewExpression":
        return this.call(node);
      default:
        return refuseUnsupported(node);
    }
  }

  private sides({ left, right }: acorn.BinaryExpression | acorn.LogicalExpression) {
    return { left: this.expression(left), right: this.expression(right) };
  }

  protected item(node: acorn.Expression | acorn.SpreadElement): Item {
    const spread = node.type === "SpreadElement";
    return { value: this.expression(spread ? node.argument : node), spread };
  }

  private field(node: acorn.Property | acorn.SpreadElement): Field {
    if (node.type === "SpreadElement") return { value: this.expression(node.argument) };
    return { key: this.key(node.key, node.computed), value: this.expression(node.value) };
  }

  protected key(node: acorn.AnyNode, computed: boolean): Expression {
    const key =
      !computed && node.type === "Identifier"
        ? literal(node.name, lineOf(node))
        : this.expression(node);
    if (key.kind === "literal" && HOST_KEYS.has(key.value)) {
      refuse(node, `${key.value} is not available`, HOST_HINT);
    }
    return key;
  }

  /** "Math.max" for `Math.max`, unless the mission has a variable called Math. */
  protected qualifiedName({
    object,
    property,
    computed,
  }: acorn.MemberExpression): string | undefined {
    if (object.type !== "Identifier" || !NAMESPACES.has(object.name)) return undefined;
    if (computed || property.type !== "Identifier" || this.scopes.find(object.name))
      return undefined;
    return `${object.name}.${property.name}`;
  }

  private member(node: acorn.MemberExpression): Expression {
    const name = this.qualifiedName(node);
    if (name) return this.constant(node, name);
    const object = this.expression(node.object);
    const key = this.key(node.property, node.computed);
    return { kind: "member", object, key, optional: node.optional, line: lineOf(node) };
  }

  private name(node: acorn.Identifier): Expression {
    const variable = this.scopes.resolve(node);
    return variable
      ? { kind: "variable", variable, line: lineOf(node) }
      : this.constant(node, node.name);
  }

  private constant(node: acorn.AnyNode, name: string): Expression {
    if (CONSTANTS.has(name))
      return { kind: "literal", value: CONSTANTS.get(name), name, line: lineOf(node) };
    if (FUNCTIONS.has(name) || this.tools.some((tool) => functionName(tool) === name)) {
      refuse(node, `${name} is a function, not a value`, `call it: ${name}(…)`);
    }
    const known = [...this.scopes.names(), ...CONSTANTS.keys()];
    const members = [...FUNCTIONS.keys()].filter((known) =>
      known.startsWith(`${name.split(".")[0]}.`),
    );
    const otherwise =
      members.length > 0 ? oneOf(members) : "declare it with const or let, or put text in quotes";
    refuse(node, `${shortened(name, 64)} is not defined`, hintForName(name, known, otherwise));
  }

  private reference(node: acorn.AnyNode, declaring: boolean): Reference {
    if (node.type !== "Identifier") {
      const member = this.expression(node);
      if (member.kind === "member") return member;
      refuse(node, "this cannot be changed", "assign to a variable or a field");
    }
    const variable = this.scopes.resolve(node, declaring);
    const name = shortened(node.name, 64);
    if (!variable) {
      refuse(
        node,
        `${name} is not declared`,
        hintForName(name, this.scopes.names(), `write let ${name} first`),
      );
    }
    if (variable.constant && !declaring)
      refuse(node, `${name} is a constant`, "declare a variable with let");
    return { kind: "variable", variable, line: lineOf(node) };
  }

  protected target(node: acorn.AnyNode, declaring: boolean): Target {
    const inner = (part: acorn.AnyNode) => this.nested(part, () => this.target(part, declaring));
    const restOf = (last?: acorn.AnyNode | null) =>
      last?.type === "RestElement" ? inner(last.argument) : undefined;
    switch (node.type) {
      case "ArrayPattern": {
        const items = node.elements
          .filter((item) => item?.type !== "RestElement")
          .map((item) => (item ? inner(item) : undefined));
        return { kind: "items", items, rest: restOf(node.elements.at(-1)) };
      }
      case "ObjectPattern": {
        const fields = node.properties
          .filter((field) => field.type === "Property")
          .map(({ key, computed, value }) => ({
            key: this.key(key, computed),
            target: inner(value),
          }));
        return { kind: "fields", fields, rest: restOf(node.properties.at(-1)) };
      }
      case "AssignmentPattern": {
        const value = this.expression(node.right);
        return { kind: "default", target: inner(node.left), value };
      }
      default:
        return this.reference(node, declaring);
    }
  }
}
