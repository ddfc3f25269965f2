/**
 * The abstract heap. Each list or object that a mission may create has a cell, which holds its
 * shape.
 */
import { Refusal } from "../../protocol/problem.js";
import { MAX_VALUE_DEPTH } from "../bounds.js";
import { isPrimitive, Thrown, type Value } from "../runtime/values.js";
import type { Flow } from "./flow.js";
import {
  ANYTHING,
  isRef,
  isSingle,
  just,
  MOST_OPTIONS,
  NOTHING,
  type Possible,
  type Ref,
  unionOf,
} from "./possible.js";
import {
  contentsOf,
  escapedShape,
  exactList,
  exactObject,
  joinShapes,
  type Shape,
  weightOf,
} from "./shapes.js";

/** Longer strings, and larger inputs, are treated as unknown values. */
const MOST_TEXT = 1024;
const MOST_TAKEN = 2000;

const NOT_EXACT = Symbol("not exact");

export class Cells {
  private cells = 0;
  private readonly summaries = new Map<object, Map<string, Ref>>();

  constructor(protected readonly flow: Flow) {}

  /**
   * Allocates a cell. In a loop of unknown length, all allocations by the same `part` of the same
   * `site` in the source share one cell. That keeps the number of cells finite, so that the
   * analysis of the loop reaches a fixed point.
   */
  make(shape: Shape, site: object, part = ""): Possible {
    const { flow } = this;
    flow.spend(1 + weightOf(shape));
    let ref: Ref = { cell: this.cells, many: flow.unknownLoops > 0 };
    if (ref.many) {
      const parts = this.summaries.get(site) ?? new Map<string, Ref>();
      ref = parts.get(shape.kind + part) ?? ref;
      this.summaries.set(site, parts.set(shape.kind + part, ref));
    }
    if (ref.cell === this.cells) this.cells++;
    const earlier = flow.state.shapes[ref.cell];
    if (earlier) flow.spend(4 * weightOf(earlier));
    flow.state.shapes[ref.cell] = earlier ? joinShapes(earlier, shape) : shape;
    return just(ref);
  }

  /** Converts a concrete value, such as an input, into an abstract one. */
  take(value: unknown, site: object): Possible {
    let room = MOST_TAKEN;
    const take = (value: unknown, depth: number): Possible => {
      if (typeof value === "number") return just(Number.isFinite(value) ? value + 0 : null);
      if (isPrimitive(value)) return just(value);
      const isPlain =
        value instanceof Map || Array.isArray(value) || !("toJSON" in (value as object));
      if (!isPlain || depth > MAX_VALUE_DEPTH || room <= 0) return ANYTHING;
      const keys =
        value instanceof Map
          ? [...value.keys()]
          : Array.isArray(value)
            ? value
            : Object.keys(value as object);
      if (keys.length > room / 2) return ANYTHING;
      room -= keys.length + 1;
      this.flow.spend(keys.length);
      if (Array.isArray(value))
        return this.make(
          exactList(value.map((item) => take(item ?? null, depth + 1))),
          site,
          `${depth}`,
        );
      const entries = (value instanceof Map ? [...value] : Object.entries(value as object)).filter(
        ([, item]) => item !== undefined,
      );
      return this.make(
        exactObject(new Map(entries.map(([key, item]) => [key, take(item, depth + 1)]))),
        site,
        `${depth}`,
      );
    };
    return take(value, 1);
  }

  /** The shapes that a value may have. A ref that was allocated only on another path is skipped. */
  shapesOf({ options }: Possible): [Ref, Shape][] {
    this.flow.spend(options.length / 4);
    return options.filter(isRef).flatMap((ref): [Ref, Shape][] => {
      const shape = this.flow.state.shapes[ref.cell];
      return shape ? [[ref, shape]] : [];
    });
  }

  contents(shape: Shape): Possible {
    this.flow.spend(weightOf(shape));
    return contentsOf(shape);
  }

  /**
   * Marks a value and everything inside it as escaped, which means that it may change at any time.
   */
  escape(value: Possible): void {
    const waiting = [value];
    for (let next = waiting.pop(); next; next = waiting.pop()) {
      for (const [ref, shape] of this.shapesOf(next)) {
        this.flow.state.shapes[ref.cell] = escapedShape(shape);
        waiting.push(this.contents(shape));
      }
    }
  }

  /**
   * Applies `change` to each list or object that `target` may be. `stored` is the value being
   * stored.
   */
  update(target: Possible, stored: Possible, change: (shape: Shape) => Shape): void {
    const shapes = this.shapesOf(target);
    for (const [ref, shape] of shapes) {
      this.flow.spend(1 + 4 * weightOf(shape));
      const isSurelyThis = isSingle(target) && !ref.many && !shape.escaped;
      this.flow.state.shapes[ref.cell] = isSurelyThis
        ? change(shape)
        : joinShapes(shape, change(shape));
    }
    if (target.open || shapes.some(([, shape]) => shape.escaped)) this.escape(stored);
  }

  /** Returns the concrete value, if only one is possible. */
  exactly(possible: Possible): { value: Value } | undefined {
    const exact = (whole: Possible, depth: number): Value | typeof NOT_EXACT => {
      const [option] = whole.options;
      this.flow.spend(typeof option === "string" ? 1 + option.length / 64 : 1);
      if (!isSingle(whole) || depth > MAX_VALUE_DEPTH) return NOT_EXACT;
      if (!isRef(option)) return option;
      const shape = this.flow.state.shapes[option.cell];
      const parts =
        shape?.kind === "list" ? shape.items?.entries() : shape?.exact ? shape.fields : undefined;
      if (!parts) return NOT_EXACT;
      const fields = new Map<string, Value>();
      for (const [key, part] of parts) {
        const value = exact(part, depth + 1);
        if (value === NOT_EXACT) return NOT_EXACT;
        fields.set(String(key), value);
      }
      return shape?.kind === "list" ? [...fields.values()] : fields;
    };
    const value = exact(possible, 1);
    return value === NOT_EXACT ? undefined : { value };
  }

  /**
   * Constant folding: runs the runtime's own `operation` on each combination of the operands. It
   * gets copies, so it must not change them, return a part of them, or compare them by identity.
   */
  fold(
    operands: readonly Possible[],
    site: object,
    operation: (values: Value[]) => Value,
  ): Possible {
    let combinations: Value[][] = [[]];
    for (const { options, open } of operands) {
      if (open || combinations.length * options.length > MOST_OPTIONS) return ANYTHING;
      const values: Value[] = [];
      for (const option of options) {
        const known = isRef(option) ? this.exactly(just(option)) : { value: option };
        if (!known || (typeof known.value === "string" && known.value.length > MOST_TEXT))
          return ANYTHING;
        values.push(known.value);
      }
      this.flow.spend((combinations.length * values.length * operands.length) / 8);
      const [only] = combinations;
      if (only && combinations.length === 1 && values.length === 1) only.push(values[0]);
      else
        combinations = combinations.flatMap((earlier) =>
          values.map((value) => [...earlier, value]),
        );
    }
    const results = combinations.map((values) => {
      this.flow.spend(1);
      try {
        const result = operation(values);
        return isPrimitive(result) ? just(result) : this.take(result, site);
      } catch (error) {
        if (!(error instanceof Thrown || error instanceof Refusal)) throw error;
        this.flow.spend(50);
        return NOTHING;
      }
    });
    return results.length === 1 && results[0] ? results[0] : unionOf(results);
  }
}
