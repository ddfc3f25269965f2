/**
 * Analyses tool calls: what each costs, whether it is certain to happen, and what it may return.
 */
import { MAX_STEPS, type Step } from "../../protocol/plan.js";
import { Refusal } from "../../protocol/problem.js";
import { Exporter } from "../runtime/json.js";
import { withoutPauses } from "../runtime/meter.js";
import { Thrown } from "../runtime/values.js";
import type { ExpressionOf, Program } from "../syntax/tree.js";
import { ExpressionAnalysis } from "./expressions.js";
import { Flow } from "./flow.js";
import {
  ANYTHING,
  anyOf,
  isNothing,
  isSingle,
  just,
  NOTHING,
  type Possible,
  UNDEFINED,
  unionOf,
} from "./possible.js";
import { joinProgress } from "./progress.js";
import {
  exactList,
  exactObject,
  fieldOf,
  type ObjectShape,
  vagueObject,
  weightOf,
} from "./shapes.js";
import type { Conditions, Tally } from "./tally.js";

export abstract class CallAnalysis extends ExpressionAnalysis {
  readonly certain: Step[] = [];

  constructor(
    protected readonly program: Program,
    private readonly tally: Tally,
    private readonly conditions: Conditions,
  ) {
    super(new Flow(tally), program.slots);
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
        flow.expectedRounds,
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
    // Nothing else can refer to an object literal in an argument, so it needs no heap cell.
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
      // The places may change before the mission runs, so later calls are no longer certain.
      flow.isSure = false;
      return heap.make(exactList(Object.keys(conditions.places).map(just)), node, "result");
    }
    if (node.tool !== "nearest" && node.tool !== "ask") return ANYTHING;
    const given = fieldOf(args, node.tool === "ask" ? "choices" : "places");
    const offered = heap.contents(heap.items(given));
    const mayBeAbsent = given.options.includes(undefined);
    if (isSingle(offered)) flow.isSure = false;
    if (node.tool === "ask") {
      // With no choices, the answer is any text.
      const mayBeEmpty = heap
        .shapesOf(given)
        .some(([, shape]) => shape.kind === "list" && !shape.items?.length);
      return mayBeAbsent || mayBeEmpty ? ANYTHING : this.copied(offered);
    }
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

  /**
   * The result is a copy of one of the offered values, which can be tracked only if all are
   * strings.
   */
  private copied(offered: Possible): Possible {
    return isNothing(offered) || offered.options.some((option) => typeof option !== "string")
      ? ANYTHING
      : offered;
  }
}
