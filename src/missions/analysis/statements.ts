import {
  type Callback,
  type Expression,
  INPUTS,
  type Statement,
  type StatementOf,
} from "../syntax/tree.js";
import { hasEnded, isBounded, itemOf } from "./callbacks.js";
import { CallAnalysis } from "./calls.js";
import type { JumpKind, State } from "./flow.js";
import {
  ANYTHING,
  decide,
  isSingle,
  NOTHING,
  type Possible,
  UNDEFINED,
  union,
} from "./possible.js";

export class ProgramAnalysis extends CallAnalysis {
  /** What the callback that is being followed may return. */
  private returned = NOTHING;

  /**
   * Analyses the mission, and returns a lower bound on its seconds. Throws `OutOfFuel` if that is
   * too much work.
   */
  run(inputs: Record<string, unknown>): number {
    const { flow } = this;
    flow.state.values[INPUTS.slot] = this.heap.take(inputs, INPUTS);
    flow.landing("throw", () => flow.landing("return", () => this.statement(this.program.body)));
    return flow.state.reached ? flow.state.progress.leastSeconds : 0;
  }

  protected invoke({ parameters, hoisted, body }: Callback, args: Possible[]): Possible {
    const { flow } = this;
    const outer = this.returned;
    this.returned = NOTHING;
    flow.spend(1 + hoisted.length / 8);
    for (const { slot } of hoisted) flow.state.values[slot] = UNDEFINED;
    flow.landing("return", () => {
      for (const [index, parameter] of parameters.entries())
        this.assign(parameter, args[index] ?? UNDEFINED);
      this.statement(body);
      if (flow.state.reached) this.returned = union(this.returned, UNDEFINED);
    });
    const result = this.returned;
    this.returned = outer;
    return result;
  }

  private statement(node: Statement | undefined): void {
    const { flow } = this;
    if (!node || !flow.state.reached) return;
    flow.spend(1);
    switch (node.kind) {
      case "block":
        for (const statement of node.body) {
          if (!flow.state.reached) break;
          this.statement(statement);
        }
        break;
      case "expression":
        this.evaluate(node.value);
        break;
      case "if":
        flow.branch(
          this.holds(node.test),
          () => this.statement(node.yes),
          () => this.statement(node.no),
        );
        break;
      case "loop":
        this.loop(node);
        break;
      case "each":
        this.each(node);
        break;
      case "switch":
        this.choose(node);
        break;
      case "try":
        this.attempt(node);
        break;
      case "throw":
        this.heap.escape(this.evaluate(node.value));
        flow.jumpIf(true, "throw");
        break;
      case "return": {
        const value = node.value ? this.evaluate(node.value) : UNDEFINED;
        this.returned = union(this.returned, value);
        flow.spend(this.returned.options.length / 8);
        flow.jumpIf(true, "return");
        break;
      }
      default:
        flow.jumpIf(true, node.kind);
    }
  }

  private loop(node: StatementOf<"loop">): void {
    const { flow } = this;
    const isEndless = !node.test || (node.test.kind === "literal" && node.test.value === true);
    const test = () => {
      if (!node.test || isEndless) return;
      const holds = this.holds(node.test);
      flow.jumpIf(holds === undefined ? undefined : !holds, "break");
    };
    this.statement(node.start);
    flow.loop(
      node,
      () => {
        if (!node.bodyFirst) test();
        flow.landing("continue", () => this.statement(node.body));
        if (node.update) this.evaluate(node.update);
        if (node.bodyFirst) test();
      },
      true,
      this.roundsOf(node),
    );
  }

  /**
   * Estimates the rounds of a counting loop such as `for (let i = 0; i < 500; i++)`. The body may
   * change the counter, so this is not a bound.
   */
  private roundsOf({ test, update }: Pick<StatementOf<"loop">, "test" | "update">): number {
    if (test?.kind === "logical" && test.operator === "&&") {
      const sides = [test.left, test.right];
      return Math.max(...sides.map((side) => this.roundsOf({ test: side, update })));
    }
    if (test?.kind !== "binary" || !["<", "<=", ">", ">="].includes(test.operator)) return 1;
    const step = update?.kind === "modify" ? this.knownNumber(update.value) : 1;
    const gap = this.knownNumber(test.right) - this.knownNumber(test.left);
    const rounds = Math.abs(gap / step);
    if (!Number.isFinite(rounds)) return 1;
    return test.operator.endsWith("=") ? Math.floor(rounds) + 1 : Math.ceil(rounds);
  }

  /** The expression's value if it is one known number and has no side effect, and otherwise NaN. */
  private knownNumber(node: Expression): number {
    const isPlain = (part: Expression): boolean =>
      part.kind === "literal" ||
      part.kind === "variable" ||
      (part.kind === "member" && isPlain(part.object) && isPlain(part.key)) ||
      (part.kind === "binary" && isPlain(part.left) && isPlain(part.right));
    if (!this.flow.state.reached || !isPlain(node)) return Number.NaN;
    const before = this.flow.copy();
    const value = this.evaluate(node);
    this.flow.state = before;
    const [only] = value.options;
    return isSingle(value) && typeof only === "number" ? only : Number.NaN;
  }

  private each(node: StatementOf<"each">): void {
    const { flow, heap } = this;
    const over = this.evaluate(node.over);
    const keys = node.keys ? heap.keys(over) : undefined;
    const before = heap.shapesOf(over);
    const listed = keys ?? heap.items(over);
    flow.mayThrow();
    flow.loop(
      node,
      (index) => {
        const list = keys ?? heap.items(over);
        flow.jumpIf(hasEnded(list, index), "break");
        flow.landing("continue", () => {
          // A key is skipped if it has been deleted since the loop began.
          if (keys && before.some(([ref, shape]) => flow.state.shapes[ref.cell] !== shape))
            flow.jumpIf(undefined, "continue");
          this.assign(node.target, itemOf(heap, list, index));
          this.statement(node.body);
        });
      },
      isBounded(listed),
      isBounded(listed) ? listed.most : 1,
    );
  }

  private choose({ value, cases }: StatementOf<"switch">): void {
    const { flow } = this;
    const chosen = this.evaluate(value);
    flow.spend(cases.length);
    const entries = cases.map(({ test }) => {
      const matches = test ? decide(this.binary("===", chosen, this.evaluate(test))) : false;
      if (matches === false || !flow.state.reached) return undefined;
      const entry = flow.copy();
      if (matches) flow.state.reached = false;
      else flow.isSure = false;
      return entry;
    });
    const unmatched = flow.copy();
    flow.state.reached = false;
    flow.landing("break", () => {
      for (const [index, { test, body }] of cases.entries()) {
        flow.join(test ? entries[index] : unmatched);
        this.statement(body);
      }
    });
    if (cases.every(({ test }) => test)) flow.join(unmatched);
  }

  private attempt({ body, caught, handler, finalizer }: StatementOf<"try">): void {
    const { flow } = this;
    const outer = flow.jumps;
    flow.jumps = {};
    flow.isSure = false;
    flow.tries++;
    this.statement(body);
    const thrown = flow.jumps.throw;
    if (handler && thrown) {
      const passed = flow.state;
      flow.jumps.throw = undefined;
      flow.state = thrown;
      if (!finalizer) flow.tries--;
      if (caught) this.assign(caught, ANYTHING);
      this.statement(handler);
      if (!finalizer) flow.tries++;
      flow.join(passed);
    }
    flow.tries--;
    const passed = flow.state;
    const jumps = Object.entries(flow.jumps) as [JumpKind, State | undefined][];
    flow.jumps = outer;
    for (const [kind, state] of jumps) {
      if (!state) continue;
      flow.state = state;
      this.statement(finalizer);
      flow.jumpIf(true, kind);
    }
    flow.state = passed;
    this.statement(finalizer);
  }
}
