/** The list methods that take an arrow function. */
import type { Meter, Work } from "./meter.js";
import { mistake, numberOf, textOf, type Value } from "./values.js";

export const CALLBACK_METHODS: ReadonlySet<string> = new Set(
  "forEach map flatMap filter find findIndex findLast findLastIndex some every reduce sort toSorted".split(
    " ",
  ),
);

type Invoke = (args: Value[]) => Work<Value>;

/** A stable merge sort that can pause. With no `compare` it orders by text, as JavaScript does. */
export function* sorted(meter: Meter, list: Value[], name: string, compare?: Invoke): Work<Value> {
  meter.items(list.length);
  let items: Value[] = list.filter((item) => item !== undefined);
  const missing = list.filter((item) => item === undefined);
  for (let width = 1; width < items.length; width *= 2) {
    const merged: Value[] = [];
    for (let start = 0; start < items.length; start += 2 * width) {
      const middle = Math.min(start + width, items.length);
      const end = Math.min(middle + width, items.length);
      let [left, right] = [start, middle];
      while (left < middle && right < end) {
        meter.spend(2);
        if (meter.pauseIsDue()) yield;
        const rightFirst = compare
          ? numberOf(meter, yield* compare([items[right], items[left]])) < 0
          : textOf(meter, items[right]) < textOf(meter, items[left]);
        merged.push(items[rightFirst ? right++ : left++]);
      }
      merged.push(...items.slice(left, middle), ...items.slice(right, end));
    }
    items = merged;
  }
  if (name === "toSorted") return [...items, ...missing];
  list.splice(0, items.length + missing.length, ...items, ...missing);
  return list;
}

function* reduced(meter: Meter, list: Value[], invoke: Invoke, initial: Value[]): Work<Value> {
  const { length } = list;
  if (length + initial.length === 0) mistake(meter, "reduce of an empty list needs a first value");
  let total = initial.length > 0 ? initial[0] : list[0];
  for (let index = 1 - initial.length; index < Math.min(length, list.length); index++) {
    total = yield* invoke([total, list[index], index, list]);
  }
  return total;
}

function* found(list: Value[], name: string, invoke: Invoke): Work<Value> {
  const { length } = list;
  const wantsIndex = name.endsWith("Index");
  for (let count = 0; count < length; count++) {
    const index = name.startsWith("findLast") ? length - 1 - count : count;
    const item = list[index];
    if (yield* invoke([item, index, list])) return wantsIndex ? index : item;
  }
  return wantsIndex ? -1 : undefined;
}

/** `name` is one of `CALLBACK_METHODS`. `initial` holds the first value of a `reduce`, if it has one. */
export function* iterate(
  meter: Meter,
  list: Value[],
  name: string,
  invoke: Invoke,
  initial: Value[],
): Work<Value> {
  if (name === "sort" || name === "toSorted") return yield* sorted(meter, list, name, invoke);
  if (name === "reduce") return yield* reduced(meter, list, invoke, initial);
  if (name.startsWith("find")) return yield* found(list, name, invoke);
  const { length } = list;
  const results: Value[] = [];
  for (let index = 0; index < Math.min(length, list.length); index++) {
    const item = list[index];
    const answer = yield* invoke([item, index, list]);
    if (name === "some" && answer) return true;
    if (name === "every" && !answer) return false;
    if (name === "filter" && answer) results.push(item);
    if (name === "flatMap" && Array.isArray(answer)) {
      meter.items(answer.length);
      results.push(...answer);
    } else if (name === "map" || name === "flatMap") results.push(answer);
    meter.checkItems(results.length);
  }
  if (name === "some" || name === "every") return name === "every";
  return name === "forEach" ? undefined : results;
}
