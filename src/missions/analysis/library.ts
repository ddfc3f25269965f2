/** What the built-in functions and the methods may give, and what they may change. */
import { callFunction } from "../runtime/functions.js";
import { withoutPauses } from "../runtime/meter.js";
import { callMethod } from "../runtime/methods.js";
import { isNullish } from "../runtime/values.js";
import type { ExpressionOf } from "../syntax/tree.js";
import type { Flow } from "./flow.js";
import type { Heap } from "./heap.js";
import {
  ANYTHING,
  anyOf,
  decide,
  EITHER,
  isRef,
  isSingle,
  just,
  NOTHING,
  type Possible,
  UNDEFINED,
  union,
  unionOf,
} from "./possible.js";
import {
  concatenated,
  exactList,
  joinLists,
  type ListShape,
  vagueList,
  vagueObject,
} from "./shapes.js";

const CHANGING = new Set(["push", "pop", "shift", "unshift", "splice", "reverse", "fill", "sort"]);
const STORING = new Set(["push", "unshift", "splice", "fill", "concat"]);
/** The methods that return a primitive and change nothing. */
const READING = new Set([
  "includes",
  "indexOf",
  "lastIndexOf",
  "join",
  "toString",
  "hasOwnProperty",
]);

export class Library {
  constructor(
    private readonly flow: Flow,
    private readonly heap: Heap,
  ) {}

  callFunction(node: ExpressionOf<"function">, args: ListShape): Possible {
    const { heap } = this;
    const { name } = node;
    const [first = UNDEFINED, ...others] = args.items ?? [];
    if (!args.items || name === "Error") {
      if (name.startsWith("Object.")) heap.escape(heap.contents(args));
      return ANYTHING;
    }
    switch (name) {
      case "Boolean": {
        const holds = decide(first);
        return holds === undefined ? EITHER : just(holds);
      }
      case "Object.keys":
        return heap.make(heap.keys(first), node);
      case "Object.values":
        return this.mapped(heap.keys(first), node, (key) => heap.read(first, key));
      case "Object.entries":
        return this.mapped(heap.keys(first), node, (key) =>
          this.pair(key, heap.read(first, key), node),
        );
      case "Object.fromEntries":
        return heap.make(vagueObject(heap.read(heap.contents(heap.items(first)), just(1))), node);
      case "Object.assign":
        for (const source of others) {
          const stored = heap.read(source, ANYTHING);
          heap.update(first, stored, (shape) =>
            shape.kind === "object" ? heap.merged(shape, source) : shape,
          );
          this.flow.mayThrow();
        }
        return first;
      default:
        return heap.fold(args.items, node, (values) =>
          withoutPauses(callFunction(this.flow.meter, name, values)),
        );
    }
  }

  private pair(key: Possible, value: Possible, site: object): Possible {
    return this.heap.make(exactList([key, value]), site, "pair");
  }

  private mapped(
    list: ListShape,
    site: object,
    change: (item: Possible, index: Possible) => Possible,
  ): Possible {
    const { items, others, most } = list;
    if (items)
      return this.heap.make(exactList(items.map((item, index) => change(item, just(index)))), site);
    return this.heap.make(vagueList(change(others, ANYTHING), most), site);
  }

  callMethod(node: ExpressionOf<"method">, receiver: Possible, args: ListShape): Possible {
    const { heap } = this;
    const { name } = node;
    const run = (on: Possible) =>
      args.items
        ? heap.fold([on, ...args.items], node, ([value, ...values]) =>
            withoutPauses(callMethod(this.flow.meter, value, name, values)),
          )
        : ANYTHING;
    const given = heap.contents(args);
    if (READING.has(name)) return given.options.some(isRef) ? ANYTHING : run(receiver);
    const results = [receiver.open ? ANYTHING : NOTHING];
    const primitives = receiver.options.filter((option) => !isRef(option) && !isNullish(option));
    if (primitives.length > 0) results.push(run(anyOf(primitives)));
    for (const [ref, shape] of heap.shapesOf(receiver)) {
      if (shape.kind === "list") results.push(this.resultOf(node, just(ref), shape, args));
    }
    if (CHANGING.has(name)) {
      heap.update(receiver, STORING.has(name) ? given : NOTHING, (shape) =>
        shape.kind === "list" ? this.changed(name, shape, args) : shape,
      );
    } else if (receiver.open && STORING.has(name)) heap.escape(given);
    return unionOf(results);
  }

  /** The first two arguments, if they are known numbers. */
  private positions({ items }: ListShape): number[] | undefined {
    const numbers = items
      ?.slice(0, 2)
      .map((item) => (isSingle(item) ? item.options[0] : undefined));
    return numbers?.every((each) => typeof each === "number") ? numbers : undefined;
  }

  /** The list after `splice`, and the part that was cut out. */
  private spliced(list: ListShape, args: ListShape): [ListShape, ListShape] {
    const [start, count = Number.POSITIVE_INFINITY] = this.positions(args) ?? [];
    if (list.items && args.items && start !== undefined) {
      const items = [...list.items];
      const cut = items.splice(start, count, ...args.items.slice(2));
      return [exactList(items), exactList(cut)];
    }
    const added = args.items ? exactList(args.items.slice(2)) : args;
    const held = vagueList(this.heap.contents(list), list.most);
    return [concatenated([held, added]), held];
  }

  /** The same items in an order that is not known. */
  shuffled(list: ListShape): ListShape {
    const contents = this.heap.contents(list);
    this.flow.spend(((list.items?.length ?? 0) * contents.options.length) / 8);
    return list.items ? exactList(list.items.map(() => contents)) : vagueList(contents, list.most);
  }

  private changed(name: string, list: ListShape, args: ListShape): ListShape {
    const { items, others, most } = list;
    switch (name) {
      case "push":
        return concatenated([list, args]);
      case "unshift":
        return concatenated([args, list]);
      case "pop":
      case "shift":
        if (!items) return vagueList(others, Math.max(0, most - 1));
        return exactList(name === "pop" ? items.slice(0, -1) : items.slice(1));
      case "splice":
        return this.spliced(list, args)[0];
      case "reverse":
        return items ? exactList(items.toReversed()) : vagueList(others, most);
      case "fill":
        return vagueList(
          unionOf([this.heap.contents(list), this.heap.contents(args), UNDEFINED]),
          most,
        );
      default:
        return this.shuffled(list);
    }
  }

  /**
   * The items that a value adds in `concat` or `flatMap`: a list's own items, or else the value
   * itself.
   */
  flattened(value: Possible): ListShape {
    const shapes = this.heap.shapesOf(value);
    const lists = new Map(
      shapes.flatMap(([ref, shape]) => (shape.kind === "list" ? [[ref, shape] as const] : [])),
    );
    const others = value.options.filter((option) => !isRef(option) || !lists.has(option));
    const ways = [
      ...[...lists.values()].map((list) => (list.items ? list : vagueList(list.others, list.most))),
      ...(others.length > 0 ? [exactList([anyOf(others)])] : []),
      ...(value.open ? [vagueList(ANYTHING)] : []),
    ];
    for (const way of ways) this.heap.contents(way);
    return ways.slice(1).reduce((a, b) => joinLists(a, b), ways[0] ?? exactList([]));
  }

  private flat(list: ListShape): ListShape {
    if (list.items) return concatenated(list.items.map((item) => this.flattened(item)));
    return vagueList(this.heap.contents(this.flattened(list.others)));
  }

  private resultOf(
    node: ExpressionOf<"method">,
    self: Possible,
    list: ListShape,
    args: ListShape,
  ): Possible {
    const { heap } = this;
    const { items, most } = list;
    const positions = this.positions(args);
    const itemAt = (index?: number) =>
      items && index !== undefined
        ? (items.at(index) ?? UNDEFINED)
        : union(heap.contents(list), UNDEFINED);
    switch (node.name) {
      case "at":
        return itemAt(positions?.[0]);
      case "pop":
        return itemAt(-1);
      case "shift":
        return itemAt(0);
      case "push":
      case "unshift":
        return items && args.items ? just(items.length + args.items.length) : ANYTHING;
      case "reverse":
      case "fill":
      case "sort":
        return self;
      case "toReversed":
        return heap.make(this.changed("reverse", list, args), node);
      case "toSorted":
        return heap.make(this.shuffled(list), node);
      case "slice":
        return heap.make(
          items && positions
            ? exactList(items.slice(...positions))
            : vagueList(heap.contents(list), most),
          node,
        );
      case "splice":
        return heap.make(this.spliced(list, args)[1], node);
      case "concat":
        return heap.make(concatenated([list, this.flat(args)]), node);
      case "keys":
        return this.mapped(list, node, (_, index) => index);
      case "entries":
        return this.mapped(list, node, (item, index) => this.pair(index, item, node));
      case "flat":
        if (args.items?.length === 0) return heap.make(this.flat(list), node);
        heap.escape(self);
        return ANYTHING;
      default:
        heap.escape(unionOf([self, heap.contents(args)]));
        return ANYTHING;
    }
  }
}
