/** Follows statements and calls. It mirrors runtime/interpreter.ts, step for step. */
import { MAX_STEPS, type Step } from "../../protocol/plan.js";
import { Refusal } from "../../protocol/problem.js";
import { Exporter } from "../runtime/json.js";
import { withoutPauses } from "../runtime/meter.js";
import { Thrown } from "../runtime/values.js";
import {
  type Callback,
  type ExpressionOf,
  INPUTS,
  type Program,
  type Statement,
  type StatementOf,
} from "../syntax/tree.js";
import { hasEnded, isBounded, itemOf } from "./callbacks.js";
import { ExpressionAnalysis } from "./expressions.js";
import { Flow, type JumpKind, type State } from "./flow.js";
import {
  ANYTHING,
  anyOf,
  decide,
  isNothing,
  isSingle,
  just,
  NOTHING,
  type Possible,
  UNDEFINED,
  union,
  unionOf,
} from "./possible.js";
import {
  exactList,
  exactObject,
  fieldOf,
  type ObjectShape,
  vagueObject,
  weightOf,
} from "./shapes.js";
import { type Conditions, joinProgress, type Tally } from "./tally.js";

export class ProgramAnalysis extends ExpressionAnalysis {
  readonly certain: Step[] = [];
  /** What the callback that is being followed may return. */
  private returned = NOTHING;

  constructor(
    private readonly program: Program,
    private readonly tally: Tally,
    private readonly conditions: Conditions,
  ) {
    super(new Flow(tally), program.slots);
  }

  /** Gives the least time that it takes. Throws `OutOfFuel` if the source is too much work. */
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

  protected tool(node: ExpressionOf<"tool">): Possible {
    const { flow } = this;
    const ways = this.argumentsOf(node);
    flow.mayThrow();
    if (!flow.state.reached || ways.length === 0) return NOTHING;
    const outcomes = ways.map((args) => {
      const points = fieldOf(args, "x").options.length * fieldOf(args, "y").options.length;
      flow.spend(8 + 8 * weightOf(args) + Math.min(points, 256) + flow.state.progress.calls.size);
      return this.tally.call(
        flow.state.progress,
        node.tool,
        (field) => fieldOf(args, field),
        flow.unknownLoops > 0,
      );
    });
    this.noteIfCertain(node, ways);
    flow.state.progress = outcomes.map(({ failed }) => failed).reduce(joinProgress);
    flow.mayThrow();
    flow.state.progress = outcomes.map(({ succeeded }) => succeeded).reduce(joinProgress);
    return this.tally.isOwn(node.tool)
      ? ANYTHING
      : unionOf(ways.map((args) => this.resultOf(node, args)));
  }

  private argumentsOf({ argument }: ExpressionOf<"tool">): ObjectShape[] {
    // Nothing else can refer to an object that is written in place, so it needs no cell.
    if (argument?.kind === "object") return [this.object(argument)];
    const given = argument ? this.evaluate(argument) : UNDEFINED;
    return [
      ...this.heap.shapesOf(given).flatMap(([, shape]) => (shape.kind === "object" ? [shape] : [])),
      ...(given.options.includes(undefined) ? [exactObject(new Map())] : []),
      ...(given.open ? [vagueObject(ANYTHING)] : []),
    ];
  }

  private noteIfCertain(node: ExpressionOf<"tool">, [shape, other]: ObjectShape[]): void {
    const { flow, heap, certain } = this;
    const args =
      flow.isSure &&
      shape &&
      !other &&
      certain.length < MAX_STEPS &&
      heap.exactly(heap.make(shape, node));
    flow.isSure = false;
    if (!args) return;
    try {
      const plain = withoutPauses(
        new Exporter(flow.meter, { what: "arguments", exact: true }).copy(args.value),
      );
      certain.push({ tool: node.tool, args: plain as Step["args"] });
      flow.isSure = true;
    } catch (error) {
      if (!(error instanceof Thrown || error instanceof Refusal)) throw error;
    }
  }

  private resultOf(node: ExpressionOf<"tool">, args: ObjectShape): Possible {
    const { heap, flow, conditions } = this;
    if (node.tool === "places") {
      // The site may have changed by the time that it runs.
      flow.isSure = false;
      return heap.make(exactList(Object.keys(conditions.places).map(just)), node, "result");
    }
    if (node.tool !== "nearest" && node.tool !== "ask") return ANYTHING;
    const given = fieldOf(args, node.tool === "ask" ? "choices" : "places");
    const list = heap.items(given);
    const offered = heap.contents(list);
    const mayBeAbsent = given.options.includes(undefined);
    if (isSingle(offered)) flow.isSure = false;
    if (node.tool === "ask")
      return mayBeAbsent || list.most === 0 ? union(offered, ANYTHING) : this.copied(offered);
    const names = offered.options.filter((name) => typeof name === "string");
    const all = mayBeAbsent ? Object.keys(conditions.places) : [];
    flow.spend(names.length + all.length / 8);
    return this.copied(
      anyOf(
        [...names, ...names.map((name) => conditions.resolvePlace(name) ?? name), ...all],
        offered.open,
      ),
    );
  }

  /** A result is a copy, so of what was offered only the strings are known. */
  private copied(offered: Possible): Possible {
    return isNothing(offered) || offered.options.some((option) => typeof option !== "string")
      ? ANYTHING
      : offered;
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
    flow.loop(node, () => {
      if (!node.bodyFirst) test();
      flow.landing("continue", () => this.statement(node.body));
      if (node.update) this.evaluate(node.update);
      if (node.bodyFirst) test();
    });
  }

  private each(node: StatementOf<"each">): void {
    const { flow, heap } = this;
    const over = this.evaluate(node.over);
    const keys = node.keys ? heap.keys(over) : undefined;
    const before = heap.shapesOf(over);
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
      isBounded(keys ?? heap.items(over)),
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
