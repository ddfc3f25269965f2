/** Decides what each call means: a tool, a built-in function, or a method. */
import type * as acorn from "acorn";
import { CALLBACK_METHODS } from "../runtime/callback-methods.js";
import { FUNCTIONS } from "../runtime/functions.js";
import { METHOD_NAMES } from "../runtime/methods.js";
import { listed, quoted, shortened } from "../text.js";
import { ExpressionReader, refuseUnsupported } from "./expressions.js";
import { hintForName, oneOf } from "./hints.js";
import { lineOf, refuse } from "./mission-error.js";
import { functionName } from "./names.js";
import type { Callback, Expression, Statement } from "./tree.js";

const ERRORS = new Set(["Error", "TypeError", "RangeError"]);
const CONVERSIONS = new Set(["Boolean", "Number", "String", "parseFloat"]);

export abstract class CallReader extends ExpressionReader {
  readonly named = new Set<string>();
  private readonly byFunctionName = new Map<string, string[]>();

  constructor(tools: readonly string[]) {
    super(tools);
    for (const tool of new Set(tools)) {
      const name = functionName(tool);
      this.byFunctionName.set(name, [...(this.byFunctionName.get(name) ?? []), tool]);
    }
  }

  protected abstract statement(node: acorn.AnyNode): Statement;

  protected call(node: acorn.CallExpression | acorn.NewExpression): Expression {
    const { callee } = node;
    if (node.type === "NewExpression") {
      const name = callee.type === "Identifier" ? callee.name : "";
      if (ERRORS.has(name)) return this.builtIn(node, "Error");
      refuse(node, "only an Error can be made with new", hintForName(name, [], "write [] or {}"));
    }
    // No variable holds a function, so `const places = places()` can only mean the tool.
    if (callee.type === "Identifier")
      return this.tool(node, callee.name) ?? this.builtIn(node, callee.name);
    if (callee.type !== "MemberExpression") {
      this.expression(callee);
      refuse(
        callee,
        "this cannot be called",
        "call a tool by its name, or end the line above with ;",
      );
    }
    const name = this.qualifiedName(callee);
    return name ? this.builtIn(node, name) : this.method(node, callee);
  }

  private tool(node: acorn.CallExpression, name: string): Expression | undefined {
    const candidates = this.byFunctionName.get(name) ?? [];
    const tool = candidates.includes(name) ? name : candidates[0];
    if (tool === undefined) return undefined;
    if (tool !== name && candidates.length > 1) {
      const tools = listed(
        candidates.map((each) => quoted(each)),
        "or",
      );
      refuse(node, `${name} could be the tool ${tools}`, "rename one in the config");
    }
    const [first, second] = node.arguments;
    const plainlyNoObject = [
      "Literal",
      "TemplateLiteral",
      "ArrayExpression",
      "SpreadElement",
      "BinaryExpression",
      "UnaryExpression",
      "AssignmentExpression",
    ];
    if (first && (second || plainlyNoObject.includes(first.type))) {
      const example = name === "go_to" ? 'place: "dock"' : "name: value";
      refuse(first, `${name} takes one object, or nothing`, `write ${name}({ ${example} })`);
    }
    this.named.add(tool);
    return { kind: "tool", tool, argument: first && this.expression(first), line: lineOf(node) };
  }

  private builtIn(node: acorn.CallExpression | acorn.NewExpression, name: string): Expression {
    if (!FUNCTIONS.has(name)) {
      const tools = [...this.byFunctionName.keys()];
      const [namespace, member] = name.split(".");
      const offered = member
        ? [...FUNCTIONS.keys()].filter((known) => known.startsWith(`${namespace}.`))
        : tools;
      const hint = hintForName(name, [...tools, ...FUNCTIONS.keys()], oneOf(offered));
      refuse(
        node,
        `there is no ${member ? "function" : "tool"} called ${shortened(name, 64)}`,
        hint,
      );
    }
    return {
      kind: "function",
      name,
      args: node.arguments.map((item) => this.item(item)),
      line: lineOf(node),
    };
  }

  private method(node: acorn.CallExpression, callee: acorn.MemberExpression): Expression {
    const key = this.key(callee.property, callee.computed);
    if (key.kind !== "literal")
      refuse(callee.property, "a method cannot be chosen at run time", "write its name");
    const name = String(key.value);
    if (callee.object.type === "Identifier" && !this.scopes.find(callee.object.name)) {
      const meant = [`${callee.object.name}_${name}`, name].find((each) =>
        this.byFunctionName.has(each),
      );
      if (meant) refuse(node, "a tool is a plain function", `write ${meant}(…)`);
    }
    const call = {
      object: this.expression(callee.object),
      name,
      optional: callee.optional,
      line: lineOf(node),
    };
    const [first, second, third] = node.arguments;
    if (CALLBACK_METHODS.has(name) && (first || !METHOD_NAMES.has(name))) {
      const extra = name === "reduce" ? third : second;
      if (extra) refuse(extra, `${name} has too many arguments`, "leave this one out");
      const callback = this.callback(first ?? node, name);
      return { kind: "iterate", ...call, callback, initial: second && this.expression(second) };
    }
    if (!METHOD_NAMES.has(name)) {
      const known = [...new Set([...METHOD_NAMES, ...CALLBACK_METHODS])];
      refuse(
        callee.property,
        `there is no method called ${quoted(name, 64)}`,
        hintForName(name, known, oneOf(known)),
      );
    }
    return { kind: "method", ...call, args: node.arguments.map((item) => this.item(item)) };
  }

  private callback(node: acorn.AnyNode, method: string): Callback {
    const line = lineOf(node);
    if (node.type === "Identifier" && CONVERSIONS.has(node.name) && !this.scopes.find(node.name)) {
      const variable = this.scopes.within([], () => this.scopes.add("item", false));
      const item = { kind: "variable", variable, line } as const;
      const value: Expression = {
        kind: "function",
        name: node.name,
        args: [{ value: item, spread: false }],
        line,
      };
      return { parameters: [item], hoisted: [], body: { kind: "return", value, line } };
    }
    if (node.type !== "ArrowFunctionExpression") {
      refuse(
        node,
        `${method} takes an arrow function, written in place`,
        `write ${method}((item) => …)`,
      );
    }
    if (node.async)
      refuse(node, "a callback cannot be async", "leave out async and await, or use for … of");
    return this.scopes.within(node.params, () => {
      const parameters = node.params.map((parameter) =>
        parameter.type === "RestElement"
          ? refuseUnsupported(parameter)
          : this.target(parameter, true),
      );
      const hoisted = this.scopes.hoist(node.body);
      const body: Statement = node.expression
        ? { kind: "return", value: this.expression(node.body), line }
        : this.statement(node.body);
      return { parameters, hoisted, body };
    });
  }
}
