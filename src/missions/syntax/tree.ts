/**
 * A mission after parsing: the few forms that the executor, the limits and the outline know.
 * Every name is resolved, so none of them deals with scopes.
 */
import type * as acorn from "acorn";
import type { Step } from "../../protocol/plan.js";

export type Primitive = string | number | boolean | null | undefined;

/** Nothing recurses and no callback outlives its call, so each declaration needs just one slot. */
export interface Variable {
  name: string;
  slot: number;
  constant: boolean;
}

export const INPUTS: Variable = { name: "inputs", slot: 0, constant: true };

export type BinaryOperator = Exclude<acorn.BinaryOperator, "instanceof">;
export type LogicalOperator = "&&" | "||" | "??";
export type UnaryOperator = "-" | "+" | "!" | "~" | "typeof";

export const isLogical = (operator: string): operator is LogicalOperator =>
  operator === "&&" || operator === "||" || operator === "??";

/** An item of a list, or an argument. */
export interface Item {
  value: Expression;
  spread: boolean;
}

/** With no key, the value is spread. */
export interface Field {
  key?: Expression;
  value: Expression;
}

export interface Callback {
  parameters: Target[];
  /** Its `var`s, which are undefined again at each call. */
  hoisted: Variable[];
  body: Statement;
}

export type Expression = { line: number } & (
  | { kind: "literal"; value: Primitive; name?: string }
  | { kind: "variable"; variable: Variable }
  | { kind: "template"; parts: Expression[] }
  | { kind: "list"; items: Item[] }
  | { kind: "object"; fields: Field[] }
  | { kind: "member"; object: Expression; key: Expression; optional: boolean }
  /** An optional chain: the whole expression that a `?.` inside it short-circuits. */
  | { kind: "chain"; value: Expression }
  | { kind: "unary"; operator: UnaryOperator; value: Expression }
  | { kind: "binary"; operator: BinaryOperator; left: Expression; right: Expression }
  | { kind: "logical"; operator: LogicalOperator; left: Expression; right: Expression }
  | { kind: "conditional"; test: Expression; yes: Expression; no: Expression }
  | { kind: "sequence"; values: Expression[] }
  | { kind: "assign"; target: Target; value: Expression }
  /** `a += b` and its kin. `counts` marks `++a` and `a++`, by the value that they give. */
  | {
      kind: "modify";
      target: Reference;
      operator: BinaryOperator | LogicalOperator;
      value: Expression;
      counts?: "new" | "old";
    }
  | { kind: "delete"; object: Expression; key: Expression }
  | { kind: "tool"; tool: string; argument?: Expression }
  | { kind: "function"; name: string; args: Item[] }
  | { kind: "method"; object: Expression; name: string; args: Item[]; optional: boolean }
  /** A list method with a callback. `initial` is the second argument of `reduce`. */
  | {
      kind: "iterate";
      object: Expression;
      name: string;
      callback: Callback;
      initial?: Expression;
      optional: boolean;
    }
);
export type ExpressionOf<Kind> = Extract<Expression, { kind: Kind }>;

/** One step of `a.b.c()`. */
export type Link = ExpressionOf<"member" | "method" | "iterate">;
export const isLink = (node: Expression): node is Link =>
  node.kind === "member" || node.kind === "method" || node.kind === "iterate";

export type Reference = ExpressionOf<"variable" | "member">;

/** What a value can be assigned to. */
export type Target =
  | Reference
  | { kind: "items"; items: (Target | undefined)[]; rest?: Target }
  | { kind: "fields"; fields: { key: Expression; target: Target }[]; rest?: Target }
  | { kind: "default"; target: Target; value: Expression };

export type Statement = { line: number } & (
  | { kind: "block"; body: Statement[] }
  | { kind: "expression"; value: Expression }
  | { kind: "if"; test: Expression; yes: Statement; no?: Statement }
  | {
      kind: "loop";
      start?: Statement;
      test?: Expression;
      update?: Expression;
      body: Statement;
      /** `do … while`. */
      bodyFirst: boolean;
    }
  /** `for … of`, or with `keys`, `for … in`. */
  | { kind: "each"; target: Target; over: Expression; keys: boolean; body: Statement }
  | { kind: "switch"; value: Expression; cases: { test?: Expression; body: Statement }[] }
  | { kind: "try"; body: Statement; caught?: Target; handler?: Statement; finalizer?: Statement }
  | { kind: "throw"; value: Expression }
  | { kind: "return"; value?: Expression }
  | { kind: "break" | "continue" }
);
export type StatementOf<Kind> = Extract<Statement, { kind: Kind }>;

export interface Program {
  body: Statement;
  slots: number;
  topLevel: Variable[];
}

export type Mission = {
  source: string;
  /** The tools that it names. */
  tools: string[];
} & ({ program: Program; steps?: undefined } | { steps: Step[]; program?: undefined });
