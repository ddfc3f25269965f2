/**
 * Computes the values that each expression may have. It mirrors runtime/evaluator.ts, so a change
 * to one needs the same change to the other.
 */
import { binary, shortCircuits, unary } from "../runtime/operators.js";
import { isNullish, numberOf, textOf } from "../runtime/values.js";
import {
  type BinaryOperator,
  type Callback,
  type Expression,
  type ExpressionOf,
  type Item,
  isLink,
  isLogical,
  type Link,
  type LogicalOperator,
  type Target,
} from "../syntax/tree.js";
import { iterate } from "./callbacks.js";
import type { Flow, State } from "./flow.js";
import { Heap } from "./heap.js";
import { Library } from "./library.js";
import {
  decide,
  EITHER,
  isNothing,
  isRef,
  just,
  NOTHING,
  type Possible,
  UNDEFINED,
  union,
  unionOf,
  where,
} from "./possible.js";
import { concatenated, exactList, exactObject, type ListShape, vagueList } from "./shapes.js";

const EQUALITIES = new Set(["===", "!==", "==", "!="]);

export abstract class ExpressionAnalysis {
  protected readonly heap: Heap;
  private readonly library: Library;
  private readonly spareSlots = new Map<object, number>();

  constructor(
    protected readonly flow: Flow,
    private readonly slots: number,
  ) {
    this.heap = new Heap(flow);
    this.library = new Library(flow, this.heap);
  }

  protected abstract invoke(callback: Callback, args: Possible[]): Possible;
  protected abstract tool(node: ExpressionOf<"tool">): Possible;

  /** An expression with no possible value always throws, so the current path ends there. */
  protected evaluate(node: Expression): Possible {
    const { flow } = this;
    if (!flow.state.reached) return NOTHING;
    flow.spend(1);
    const value = this.valueOf(node);
    flow.spend(value.options.length / 8);
    if (isNothing(value)) {
      flow.mayThrow();
      flow.state.reached = false;
    }
    return flow.state.reached ? value : NOTHING;
  }

  /**
   * Whether a condition holds, or undefined if that is not known. Logical operators are followed
   * separately, because `unknown && false` is falsy although its value is unknown.
   */
  protected holds(node: Expression): boolean | undefined {
    if (node.kind !== "logical" || node.operator === "??") {
      const answer = decide(this.evaluate(node));
      if (answer !== undefined) this.flow.decisions++;
      return answer;
    }
    const [isOr, left] = [node.operator === "||", this.holds(node.left)];
    const answers = this.flow.branch(
      left === undefined ? undefined : left === isOr,
      () => isOr,
      () => this.holds(node.right),
    );
    return answers.every((answer) => answer === answers[0]) ? answers[0] : undefined;
  }

  private valueOf(node: Expression): Possible {
    const { flow, heap } = this;
    switch (node.kind) {
      case "literal":
        return just(node.value);
      case "variable":
        return flow.state.values[node.variable.slot] ?? UNDEFINED;
      case "template":
        return node.parts.reduce(
          (text, part) =>
            heap.fold(
              [text, this.evaluate(part)],
              node,
              ([a, b]) => `${a}${textOf(flow.meter, b)}`,
            ),
          just(""),
        );
      case "list":
        return heap.make(this.items(node.items), node);
      case "object":
        return heap.make(this.object(node), node);
      case "chain":
        return this.evaluate(node.value);
      case "unary": {
        const value = this.evaluate(node.value);
        if (node.operator !== "!")
          return heap.fold([value], node, ([each]) => unary(flow.meter, node.operator, each));
        return decide(value) === undefined ? EITHER : just(!decide(value));
      }
      case "binary":
        return this.binary(node.operator, this.evaluate(node.left), this.evaluate(node.right));
      case "logical":
        return this.logical(node.operator, this.evaluate(node.left), () =>
          this.evaluate(node.right),
        );
      case "conditional":
        return unionOf(
          flow.branch(
            this.holds(node.test),
            () => this.evaluate(node.yes),
            () => this.evaluate(node.no),
          ),
        );
      case "sequence":
        return node.values.map((value) => this.evaluate(value)).at(-1) ?? NOTHING;
      case "assign": {
        const place = node.target.kind === "member" ? this.locate(node.target) : undefined;
        const value = this.evaluate(node.value);
        if (place) place.set(value);
        else this.assign(node.target, value);
        return value;
      }
      case "modify":
        return this.modify(node);
      case "delete": {
        const [object, key] = [this.evaluate(node.object), this.evaluate(node.key)];
        flow.mayThrow();
        heap.update(object, NOTHING, (shape) =>
          shape.kind === "object" ? heap.without(shape, key) : shape,
        );
        return just(true);
      }
      case "tool":
        return this.tool(node);
      case "function": {
        const args = this.items(node.args);
        flow.mayThrow();
        return this.library.callFunction(node, args);
      }
      default: {
        const skipped: State[] = [];
        const value = this.link(node, skipped);
        const linked = flow.state.reached ? value : NOTHING;
        for (const state of skipped) flow.join(state);
        return skipped.length > 0 ? union(linked, UNDEFINED) : linked;
      }
    }
  }

  protected binary(operator: BinaryOperator, left: Possible, right: Possible): Possible {
    const { flow } = this;
    if (operator === "in") flow.mayThrow();
    if (EQUALITIES.has(operator) && left.options.some(isRef) && right.options.some(isRef))
      return EITHER;
    return this.heap.fold([left, right], this, ([a, b]) => binary(flow.meter, operator, a, b));
  }

  private logical(operator: LogicalOperator, left: Possible, right: () => Possible): Possible {
    const stays = (option: unknown) => shortCircuits(operator, option);
    return unionOf(this.flow.branch(decide(left, stays), () => where(left, stays), right));
  }

  private items(items: Item[]): ListShape {
    const parts = items.map(({ value, spread }) => {
      const item = this.evaluate(value);
      if (!spread) return exactList([item]);
      this.flow.mayThrow();
      const list = this.heap.items(item);
      this.heap.contents(list);
      return list;
    });
    return concatenated(parts);
  }

  protected object({ fields }: ExpressionOf<"object">) {
    const { heap } = this;
    return fields.reduce(
      (shape, { key, value }) =>
        key
          ? heap.written(shape, this.evaluate(key), this.evaluate(value))
          : heap.merged(shape, this.evaluate(value)),
      exactObject(new Map()),
    );
  }

  /** `skipped` gathers the paths that leave the chain at a `?.`. */
  private link(node: Link, skipped: State[]): Possible {
    const { flow, heap } = this;
    let object = isLink(node.object) ? this.link(node.object, skipped) : this.evaluate(node.object);
    flow.spend(1);
    if (!flow.state.reached || isNothing(object)) return NOTHING;
    if (node.optional && decide(object, isNullish) !== false) {
      if (decide(object, isNullish) === undefined) flow.isSure = false;
      skipped.push(flow.copy());
      object = where(object, (option) => !isNullish(option));
      flow.state.reached = !isNothing(object);
    }
    if (node.kind === "member") {
      const key = this.evaluate(node.key);
      flow.mayThrow();
      return heap.read(object, key);
    }
    flow.mayThrow();
    if (node.kind === "method") {
      const args = this.items(node.args);
      flow.mayThrow();
      return this.library.callMethod(node, object, args);
    }
    const initial = node.initial && this.evaluate(node.initial);
    flow.mayThrow();
    const invoke = (args: Possible[]) => this.invoke(node.callback, args);
    return iterate(
      { flow, heap, library: this.library, node, list: object, invoke },
      initial,
      () => {
        const slot = this.spareSlots.get(node) ?? this.slots + this.spareSlots.size;
        this.spareSlots.set(node, slot);
        return slot;
      },
    );
  }

  private locate(target: ExpressionOf<"variable" | "member">) {
    const { flow, heap } = this;
    if (target.kind === "variable") {
      return {
        get: () => this.evaluate(target),
        set: (value: Possible) => this.assign(target, value),
      };
    }
    const [object, key] = [this.evaluate(target.object), this.evaluate(target.key)];
    return {
      get() {
        flow.mayThrow();
        return heap.read(object, key);
      },
      set(value: Possible) {
        flow.mayThrow();
        heap.update(object, value, (shape) => heap.written(shape, key, value));
      },
    };
  }

  private modify({ target, operator, value, counts }: ExpressionOf<"modify">): Possible {
    const place = this.locate(target);
    const stored = (result: Possible) => {
      place.set(result);
      return result;
    };
    const held = place.get();
    if (isLogical(operator))
      return this.logical(operator, held, () => stored(this.evaluate(value)));
    const old = counts
      ? this.heap.fold([held], this, ([each]) => numberOf(this.flow.meter, each))
      : held;
    const result = stored(this.binary(operator, old, this.evaluate(value)));
    return counts === "old" ? old : result;
  }

  protected assign(target: Target, value: Possible): void {
    const { flow, heap } = this;
    if (!flow.state.reached) return;
    flow.spend(1);
    if (target.kind === "variable") flow.state.values[target.variable.slot] = value;
    else if (target.kind === "member") this.locate(target).set(value);
    else if (target.kind === "default") {
      const isMissing = (option: unknown) => option === undefined;
      const given = () => where(value, (option) => !isMissing(option));
      this.assign(
        target.target,
        unionOf(flow.branch(decide(value, isMissing), () => this.evaluate(target.value), given)),
      );
    } else if (target.kind === "items") {
      flow.mayThrow();
      flow.spend(target.items.length / 8);
      for (const [index, item] of target.items.entries()) {
        if (item) this.assign(item, heap.readShape(heap.items(value), String(index)));
      }
      if (!target.rest) return;
      const list = heap.items(value);
      const rest = list.items
        ? exactList(list.items.slice(target.items.length))
        : vagueList(list.others, list.most);
      this.assign(target.rest, heap.make(rest, target));
    } else {
      flow.mayThrow();
      const keys = target.fields.map((field) => {
        const key = this.evaluate(field.key);
        this.assign(field.target, heap.read(value, key));
        return key;
      });
      if (!target.rest) return;
      const rest = keys.reduce(
        (shape, key) => heap.without(shape, key),
        heap.merged(exactObject(new Map()), value),
      );
      this.assign(target.rest, heap.make(rest, target));
    }
  }
}
