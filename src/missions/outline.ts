import type { OutlineLine } from "../protocol/mission.js";
import {
  type Argument,
  callInWords,
  type DescribeTool,
  jsonInWords,
  Phrases,
} from "./outline/phrases.js";
import { constantNumber } from "./outline/tools.js";
import type { Mission } from "./parse.js";
import type { Callback, Expression, Statement, StatementOf } from "./syntax/tree.js";
import { listed } from "./text.js";

/**
 * A mission in plain words, with every call in it. `describeTool` gives the description of an
 * integrator's own tool, and undefined for the gateway's.
 */
export function outlineOf(
  mission: Mission,
  inputs: Record<string, unknown>,
  describeTool?: DescribeTool,
): OutlineLine[] {
  if (mission.program) {
    const writer = new OutlineWriter(inputs, describeTool);
    writer.statement(mission.program.body);
    return writer.lines;
  }
  return mission.steps.map(({ tool, args }, index) => {
    const given = Object.entries(args).map(([field, value]): [string, Argument] => [
      field,
      { number: typeof value === "number" ? value : undefined, words: () => jsonInWords(value) },
    ]);
    return {
      line: index + 1,
      depth: 0,
      text: capitalized(callInWords(tool, new Map(given), describeTool)),
    };
  });
}

const capitalized = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

class OutlineWriter extends Phrases {
  readonly lines: OutlineLine[] = [];
  private depth = 0;
  private callbacks: Callback[] = [];
  /** What a `break` and a `return` would exit at this point, for wording them. */
  private leaves = { break: "loop", return: "mission" };

  protected below(callback: Callback): void {
    this.callbacks.push(callback);
  }

  private write(line: number, text: string): void {
    this.lines.push({ line, depth: this.depth, text: capitalized(text) });
    for (const { body } of this.callbacks.splice(0)) this.indented(body, { return: "item" });
  }

  private indented(body: Statement, leaves: Partial<typeof this.leaves> = {}): void {
    const [outer, written] = [this.leaves, this.lines.length];
    this.leaves = { ...outer, ...leaves };
    this.depth++;
    this.statement(body);
    if (this.lines.length === written) this.write(body.line, "do nothing");
    this.depth--;
    this.leaves = outer;
  }

  private section(
    line: number,
    heading: string,
    body: Statement,
    leaves?: Partial<typeof this.leaves>,
  ): void {
    this.write(line, `${heading}:`);
    this.indented(body, leaves);
  }

  statement(node: Statement): void {
    const { line } = node;
    switch (node.kind) {
      case "block":
        for (const statement of node.body) this.statement(statement);
        break;
      case "expression":
        this.action(node.value);
        break;
      case "if": {
        let rest: Statement | undefined = node;
        for (; rest?.kind === "if"; rest = rest.no) {
          this.section(
            rest.line,
            `${rest === node ? "if" : "otherwise, if"} ${this.phrase(rest.test)}`,
            rest.yes,
          );
        }
        if (rest) this.section(rest.line, "otherwise", rest);
        break;
      }
      case "loop":
        this.loop(node);
        break;
      case "each": {
        const heading = `for each ${this.target(node.target)} of ${node.keys ? "the names in " : ""}${this.phrase(node.over)}`;
        this.section(line, heading, node.body, { break: "loop" });
        break;
      }
      case "switch":
        this.write(
          line,
          `depending on ${this.phrase(node.value)}, start at one of these, and go on down:`,
        );
        this.depth++;
        for (const { test, body } of node.cases) {
          this.section(
            body.line,
            test ? `if it is ${this.phrase(test)}` : "if it is none of the others",
            body,
            { break: "choice" },
          );
        }
        this.depth--;
        break;
      case "try":
        this.section(line, "try this", node.body);
        if (node.handler) {
          const caught = node.caught ? `, with the failure as ${this.target(node.caught)}` : "";
          this.section(node.handler.line, `if that fails${caught}`, node.handler);
        }
        if (node.finalizer)
          this.section(node.finalizer.line, "whether or not it failed", node.finalizer);
        break;
      case "throw":
        this.write(line, `fail with ${this.phrase(node.value)}`);
        break;
      case "return": {
        const finish = this.leaves.return === "item" ? "finish with this item" : "finish";
        if (node.value?.kind === "tool")
          this.write(line, `${this.call(node.value)}, and ${finish} with its result`);
        else this.write(line, node.value ? `${finish}, giving ${this.phrase(node.value)}` : finish);
        break;
      }
      default:
        this.write(
          line,
          node.kind === "break"
            ? `leave the ${this.leaves.break}`
            : "go on to the loop's next round",
        );
    }
  }

  private action(node: Expression): void {
    const { line } = node;
    if (node.kind === "tool") this.write(line, this.call(node));
    else if (node.kind === "assign" && node.value.kind === "tool") {
      this.write(
        line,
        `${this.call(node.value)}, and keep the result as ${this.target(node.target)}`,
      );
    } else if (
      node.kind === "method" &&
      node.name === "push" &&
      node.args.every(({ spread }) => !spread)
    ) {
      const items = node.args.map(({ value }) => this.operand(value));
      this.write(
        line,
        `add ${listed(items) || "nothing"} to the list ${this.operand(node.object)}`,
      );
    } else if (node.kind === "iterate" && node.name === "forEach" && !node.initial) {
      const { parameters, body } = node.callback;
      const names = listed(parameters.map((each) => this.target(each))) || "item";
      const steps: Statement =
        body.kind === "return" && body.value
          ? { kind: "expression", value: body.value, line }
          : body;
      this.section(line, `for each ${names} of ${this.phrase(node.object)}`, steps, {
        return: "item",
      });
    } else {
      const isAction = ["assign", "modify", "delete"].includes(node.kind);
      this.write(line, `${isAction ? "" : "work out "}${this.phrase(node)}`);
    }
  }

  private loop(node: StatementOf<"loop">): void {
    const { line, start, test, update, body, bodyFirst } = node;
    const counted = this.counting(node);
    if (start && !counted) this.statement(start);
    const isEndless = !test || (test.kind === "literal" && test.value === true);
    const heading = () => {
      const until = isEndless
        ? "repeat until something ends the loop"
        : `${bodyFirst ? "do this once, and again" : "repeat"} while ${this.phrase(test)}`;
      return update ? `${until}, and after each round ${this.phrase(update)}` : until;
    };
    this.section(line, counted ?? heading(), body, { break: "loop" });
  }

  /**
   * Words a loop like `for (let i = 0; i < 3; i++)`. It states no count, as the body may change
   * `i`.
   */
  private counting({ start, test, update }: StatementOf<"loop">): string | undefined {
    const first =
      start?.kind === "expression" && start.value.kind === "assign" ? start.value : undefined;
    if (first?.target.kind !== "variable" || test?.kind !== "binary" || update?.kind !== "modify")
      return undefined;
    const { variable } = first.target;
    const isCounter = (node: Expression) => node.kind === "variable" && node.variable === variable;
    const [from, bound] = [constantNumber(first.value), constantNumber(test.right)];
    const stepsByOne =
      isCounter(update.target) && update.operator === "+" && constantNumber(update.value) === 1;
    if (!stepsByOne || !isCounter(test.left) || from === undefined || bound === undefined)
      return undefined;
    if (!Number.isInteger(from) || !Number.isInteger(bound) || !["<", "<="].includes(test.operator))
      return undefined;
    const last = test.operator === "<" ? bound - 1 : bound;
    return last < from
      ? undefined
      : `for each ${this.target(first.target)} from ${from} to ${last}`;
  }
}
