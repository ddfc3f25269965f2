import { Refusal } from "../../protocol/problem.js";
import { MAX_NESTING } from "../bounds.js";

/** A fault in a mission's source. Lines and columns count from 1. */
export class MissionError extends Refusal {
  constructor(
    readonly line: number,
    readonly column: number,
    wrong: string,
    instead: string,
  ) {
    super("invalid_args", `line ${line}, column ${column}: ${wrong}; ${instead}`);
  }
}

/** A node of the parser's, whose columns count from 0. */
export interface Located {
  loc?: { start: { line: number; column: number } } | null;
}

export const lineOf = (node: Located) => node.loc?.start.line ?? 1;

export function refuse(node: Located, wrong: string, instead: string): never {
  throw new MissionError(lineOf(node), (node.loc?.start.column ?? 0) + 1, wrong, instead);
}

export function refuseNesting(node: Located): never {
  refuse(
    node,
    `this is nested or chained more than ${MAX_NESTING} levels deep`,
    "split it into several statements",
  );
}
