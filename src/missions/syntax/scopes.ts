import type * as acorn from "acorn";
import { shortened } from "../text.js";
import { refuse } from "./mission-error.js";
import { INPUTS, type Variable } from "./tree.js";

type Node = acorn.AnyNode | null | undefined;

function namesIn(pattern: Node): string[] {
  switch (pattern?.type) {
    case "Identifier":
      return [pattern.name];
    case "VariableDeclaration":
      return pattern.declarations.flatMap(({ id }) => namesIn(id));
    case "ArrayPattern":
      return pattern.elements.flatMap(namesIn);
    case "ObjectPattern":
      return pattern.properties.flatMap(namesIn);
    case "Property":
      return namesIn(pattern.value);
    case "RestElement":
      return namesIn(pattern.argument);
    case "AssignmentPattern":
      return namesIn(pattern.left);
    default:
      return [];
  }
}

/** The `var` declarations in a statement, however deep. */
function varsIn(node: Node): Node[] {
  switch (node?.type) {
    case "VariableDeclaration":
      return node.kind === "var" ? [node] : [];
    case "Program":
    case "BlockStatement":
      return node.body.flatMap(varsIn);
    case "IfStatement":
      return [node.consequent, node.alternate].flatMap(varsIn);
    case "ForStatement":
      return [node.init, node.body].flatMap(varsIn);
    case "ForInStatement":
    case "ForOfStatement":
      return [node.left, node.body].flatMap(varsIn);
    case "WhileStatement":
    case "DoWhileStatement":
      return varsIn(node.body);
    case "SwitchStatement":
      return node.cases.flatMap(({ consequent }) => consequent.flatMap(varsIn));
    case "TryStatement":
      return [node.block, node.handler?.body, node.finalizer].flatMap(varsIn);
    default:
      return [];
  }
}

/** Resolves names to variables as JavaScript does, while the source is read from top to bottom. */
export class Scopes {
  slots = INPUTS.slot + 1;
  private readonly stack = [new Map([[INPUTS.name, INPUTS]])];
  /** The variables that are in scope but not declared yet: JavaScript's temporal dead zone. */
  private readonly early = new Set<Variable>();

  /** Reads with a new scope, which holds the `let`s, `const`s and parameters among `nodes`. */
  within<T>(nodes: readonly Node[], read: () => T): T {
    this.stack.push(new Map());
    for (const node of nodes) {
      const kind = node?.type === "VariableDeclaration" ? node.kind : "let";
      if (kind === "var") continue;
      for (const name of namesIn(node)) this.early.add(this.add(name, kind === "const"));
    }
    const result = read();
    this.stack.pop();
    return result;
  }

  /** Adds the `var`s of a mission's or a callback's body to the innermost scope. */
  hoist(body: Node): Variable[] {
    const names = new Set(varsIn(body).flatMap(namesIn));
    return [...names]
      .filter((name) => !this.stack.at(-1)?.has(name))
      .map((name) => this.add(name, false));
  }

  innermost(): Variable[] {
    return [...(this.stack.at(-1)?.values() ?? [])];
  }

  /** A `case` may be entered without the declarations of the cases above it. */
  forgetDeclarations(): void {
    for (const variable of this.innermost()) this.early.add(variable);
  }

  names(): string[] {
    return this.stack.flatMap((scope) => [...scope.keys()]);
  }

  find(name: string): Variable | undefined {
    return this.stack.findLast((scope) => scope.has(name))?.get(name);
  }

  /** `declaring` is true at the declaration itself. */
  resolve(node: acorn.Identifier, declaring = false): Variable | undefined {
    const variable = this.find(node.name);
    if (variable && declaring) this.early.delete(variable);
    if (variable && this.early.has(variable)) {
      refuse(
        node,
        `${shortened(node.name, 64)} is used before it has a value`,
        "declare it above this line",
      );
    }
    return variable;
  }

  add(name: string, constant: boolean): Variable {
    const variable = { name, slot: this.slots++, constant };
    this.stack.at(-1)?.set(name, variable);
    return variable;
  }
}
