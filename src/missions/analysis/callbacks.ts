/** Analyses a list method that takes a callback, such as `map`, by treating it as a loop. */
import type { ExpressionOf } from "../syntax/tree.js";
import type { Flow } from "./flow.js";
import type { Heap } from "./heap.js";
import type { Library } from "./library.js";
import { ANYTHING, decide, just, NOTHING, type Possible, UNDEFINED, union } from "./possible.js";
import { concatenated, exactList, joinLists, type ListShape, vagueList } from "./shapes.js";

export interface Iteration {
  flow: Flow;
  heap: Heap;
  library: Library;
  node: ExpressionOf<"iterate">;
  list: Possible;
  invoke(args: Possible[]): Possible;
}

/** Whether `index` is past the end of the list. Undefined if that cannot be known. */
export function hasEnded(list: ListShape, index: number | undefined): boolean | undefined {
  if (index === undefined) return undefined;
  if (index >= list.most) return true;
  return list.items ? false : undefined;
}

export const isBounded = (list: ListShape) => Number.isFinite(list.most);

export const itemOf = (heap: Heap, list: ListShape, index: number | undefined) =>
  (index === undefined ? undefined : list.items?.[index]) ?? heap.contents(list);

function sort({ flow, heap, library, node, list, invoke }: Iteration): Possible {
  const before = heap.items(list);
  const item = heap.contents(before);
  flow.landing("break", () =>
    flow.settle(() => {
      flow.jumpIf(undefined, "break");
      invoke([item, item]);
    }),
  );
  const sorted = library.shuffled(before);
  if (node.name === "toSorted") return heap.make(sorted, node);
  heap.update(list, item, (shape) => {
    if (shape.kind !== "list") return shape;
    // The callback may have changed the list, and the sorted items are then written over that.
    return shape === before
      ? sorted
      : vagueList(union(item, heap.contents(shape)), before.most + shape.most);
  });
  return list;
}

/**
 * The running total is kept in the spare variable `slot`, because a loop's fixed point is found
 * only for values that are in the state.
 */
function reduce(
  { flow, heap, node, list, invoke }: Iteration,
  initial: Possible | undefined,
  slot: number,
): Possible {
  const start = heap.items(list);
  flow.state.values[slot] = initial ?? itemOf(heap, start, 0);
  flow.loop(
    node,
    (round) => {
      const index = round === undefined || initial ? round : round + 1;
      const now = heap.items(list);
      flow.jumpIf(hasEnded(start, index), "break");
      flow.jumpIf(hasEnded(now, index), "break");
      const position = index === undefined ? ANYTHING : just(index);
      const total = invoke([
        flow.state.values[slot] ?? UNDEFINED,
        itemOf(heap, now, index),
        position,
        list,
      ]);
      flow.state.values[slot] = total;
    },
    isBounded(start),
  );
  return flow.state.values[slot] ?? UNDEFINED;
}

/** `find`, `some` and their kin, which stop at the first item that decides. */
function search({ flow, heap, node, list, invoke }: Iteration): Possible {
  const { name } = node;
  const start = heap.items(list);
  const isFind = name.startsWith("find");
  const otherwise = isFind ? (name.endsWith("Index") ? -1 : undefined) : name === "every";
  let result = NOTHING;
  const leaveIf = (holds: boolean | undefined, value: Possible) => {
    if (holds !== false && flow.state.reached) result = union(result, value);
    flow.spend(result.options.length / 8);
    flow.jumpIf(holds, "break");
  };
  flow.loop(
    node,
    (round) => {
      const now = heap.items(list);
      leaveIf(hasEnded(start, round), just(otherwise));
      if (!isFind) leaveIf(hasEnded(now, round), just(otherwise));
      let index = round;
      if (name.startsWith("findLast"))
        index = round !== undefined && start.items ? start.most - 1 - round : undefined;
      const position = index === undefined ? ANYTHING : just(index);
      // Unlike the others, a find goes on past the end of a list that its callback has shortened.
      const item = union(
        itemOf(heap, now, index),
        isFind && hasEnded(now, index) !== false ? UNDEFINED : NOTHING,
      );
      const stops = decide(
        invoke([item, position, list]),
        (answer) => Boolean(answer) !== (name === "every"),
      );
      leaveIf(stops, isFind ? (name.endsWith("Index") ? position : item) : just(name === "some"));
    },
    isBounded(start),
  );
  return result;
}

/** `forEach`, `map`, `flatMap` and `filter`. */
function collect({ flow, heap, library, node, list, invoke }: Iteration): Possible {
  const start = heap.items(list);
  const parts: ListShape[] = [];
  let isCounted = true;
  let isExact = true;
  flow.loop(
    node,
    (index) => {
      const now = heap.items(list);
      const ends = [hasEnded(start, index), hasEnded(now, index)];
      for (const holds of ends) flow.jumpIf(holds, "break");
      if (!flow.state.reached) return;
      isCounted &&= index !== undefined;
      isExact &&= !ends.includes(undefined);
      const item = itemOf(heap, now, index);
      const answer = invoke([item, index === undefined ? ANYTHING : just(index), list]);
      if (node.name === "map") parts.push(exactList([answer]));
      if (node.name === "flatMap") parts.push(library.flattened(answer));
      if (node.name !== "filter" || decide(answer) === false) return;
      parts.push(decide(answer) ? exactList([item]) : joinLists(exactList([]), exactList([item])));
    },
    isBounded(start),
  );
  if (node.name === "forEach") return UNDEFINED;
  const all = concatenated(parts);
  if (isExact) return heap.make(all, node);
  const most = node.name === "flatMap" ? Number.POSITIVE_INFINITY : start.most;
  return heap.make(vagueList(heap.contents(all), isCounted ? all.most : most), node);
}

export function iterate(
  iteration: Iteration,
  initial: Possible | undefined,
  spareSlot: () => number,
): Possible {
  const { name } = iteration.node;
  if (name === "sort" || name === "toSorted") return sort(iteration);
  if (name === "reduce") return reduce(iteration, initial, spareSlot());
  return name.startsWith("find") || name === "some" || name === "every"
    ? search(iteration)
    : collect(iteration);
}
