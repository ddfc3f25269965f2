/** Turns the parser's statements into the mission's own. */
import type * as acorn from "acorn";
import { CallReader } from "./calls.js";
import { literal, refuseUnsupported } from "./expressions.js";
import { lineOf, refuse } from "./mission-error.js";
import type { Program, Statement } from "./tree.js";

export class ProgramReader extends CallReader {
  program(node: acorn.Program): Program {
    if (node.body.length === 0)
      refuse({}, "the mission is empty", 'write a call, such as go_to({ place: "dock" })');
    return this.scopes.within(node.body, () => {
      this.scopes.hoist(node);
      const body = this.block(node.body, 1);
      return { body, slots: this.scopes.slots, topLevel: this.scopes.innermost() };
    });
  }

  protected statement(node: acorn.AnyNode): Statement {
    return this.nested(node, () => this.readStatement(node));
  }

  private block(nodes: acorn.AnyNode[], line: number): Statement {
    // Refuse a function declaration first, since an earlier call of it would give a less clear
    // error.
    const declared = nodes.find(({ type }) => type === "FunctionDeclaration");
    if (declared) refuseUnsupported(declared);
    return { kind: "block", body: nodes.map((node) => this.statement(node)), line };
  }

  private readStatement(node: acorn.AnyNode): Statement {
    const line = lineOf(node);
    const optional = (part?: acorn.AnyNode | null) => (part ? this.expression(part) : undefined);
    switch (node.type) {
      case "EmptyStatement":
        return this.block([], line);
      case "BlockStatement":
        return this.scopes.within(node.body, () => this.block(node.body, line));
      case "ExpressionStatement":
        return { kind: "expression", value: this.expression(node.expression), line };
      case "VariableDeclaration":
        return this.declaration(node);
      case "IfStatement": {
        const test = this.expression(node.test);
        const yes = this.statement(node.consequent);
        return {
          kind: "if",
          test,
          yes,
          no: node.alternate ? this.statement(node.alternate) : undefined,
          line,
        };
      }
      case "WhileStatement":
      case "DoWhileStatement": {
        const bodyFirst = node.type === "DoWhileStatement";
        return {
          kind: "loop",
          test: this.expression(node.test),
          body: this.statement(node.body),
          bodyFirst,
          line,
        };
      }
      case "ForStatement": {
        const { init } = node;
        const declaration = init?.type === "VariableDeclaration" ? init : undefined;
        return this.scopes.within([declaration], () => {
          const value = declaration ? undefined : optional(init);
          return {
            kind: "loop",
            start: declaration
              ? this.declaration(declaration)
              : value && { kind: "expression", value, line },
            test: optional(node.test),
            update: optional(node.update),
            body: this.statement(node.body),
            bodyFirst: false,
            line,
          };
        });
      }
      case "ForOfStatement":
      case "ForInStatement":
        return this.each(node);
      case "SwitchStatement":
        return this.choice(node);
      case "TryStatement": {
        const body = this.statement(node.block);
        const { param, body: handled } = node.handler ?? {};
        const handling = this.scopes.within([param], () => ({
          caught: param ? this.target(param, true) : undefined,
          handler: handled && this.statement(handled),
        }));
        const finalizer = node.finalizer ? this.statement(node.finalizer) : undefined;
        return { kind: "try", body, ...handling, finalizer, line };
      }
      case "ThrowStatement":
        return { kind: "throw", value: this.expression(node.argument), line };
      case "ReturnStatement":
        return { kind: "return", value: optional(node.argument), line };
      case "BreakStatement":
        return { kind: "break", line };
      case "ContinueStatement":
        return { kind: "continue", line };
      default:
        return refuseUnsupported(node);
    }
  }

  private declaration(node: acorn.VariableDeclaration): Statement {
    const body = node.declarations
      .filter(({ init }) => init || node.kind !== "var")
      .map(({ id, init }): Statement => {
        const line = lineOf(id);
        const value = init ? this.expression(init) : literal(undefined, line);
        return {
          kind: "expression",
          value: { kind: "assign", target: this.target(id, true), value, line },
          line,
        };
      });
    return body.length === 1 && body[0] ? body[0] : { kind: "block", body, line: lineOf(node) };
  }

  private each(node: acorn.ForOfStatement | acorn.ForInStatement): Statement {
    const declaration = node.left.type === "VariableDeclaration" ? node.left : undefined;
    const [declared] = declaration?.declarations ?? [];
    if (declared?.init)
      refuse(declared.init, "the loop gives this variable its values", "leave this one out");
    return this.scopes.within([declaration], () => ({
      kind: "each",
      over: this.expression(node.right),
      target: this.target(declared?.id ?? node.left, declared !== undefined),
      keys: node.type === "ForInStatement",
      body: this.statement(node.body),
      line: lineOf(node),
    }));
  }

  private choice(node: acorn.SwitchStatement): Statement {
    const value = this.expression(node.discriminant);
    const cases = this.scopes.within(
      node.cases.flatMap(({ consequent }) => consequent),
      () =>
        node.cases.map((each) => {
          this.scopes.forgetDeclarations();
          const test = each.test ? this.expression(each.test) : undefined;
          return { test, body: this.block(each.consequent, lineOf(each)) };
        }),
    );
    return { kind: "switch", value, cases, line: lineOf(node) };
  }
}
