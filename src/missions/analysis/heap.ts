import { getMember, indexOf, inKeyOrder, isNullish } from "../runtime/values.js";
import { Cells } from "./cells.js";
import {
  ANYTHING,
  anyOf,
  isNothing,
  isRef,
  isSingle,
  just,
  type Possible,
  UNDEFINED,
  union,
  unionOf,
} from "./possible.js";
import {
  exactList,
  fieldOf,
  joinLists,
  joinShapes,
  type ListShape,
  type ObjectShape,
  type Shape,
  vagueList,
  weightOf,
  withField,
} from "./shapes.js";

export class Heap extends Cells {
  /** The property names that `key` may have. Undefined stands for an unknown name. */
  private namesOf(key: Possible): (string | undefined)[] {
    const isKnown = !key.open && !key.options.some(isRef);
    return isKnown ? key.options.map(String) : [undefined];
  }

  private lengthOf({ items, most }: ListShape): Possible {
    if (items) return just(items.length);
    return most < 64 ? anyOf(Array.from({ length: most + 1 }, (_, length) => length)) : ANYTHING;
  }

  readShape(shape: Shape, name: string | undefined): Possible {
    if (shape.kind === "object") {
      return name === undefined ? union(this.contents(shape), UNDEFINED) : fieldOf(shape, name);
    }
    if (name === undefined) return unionOf([this.contents(shape), UNDEFINED, this.lengthOf(shape)]);
    if (name === "length") return this.lengthOf(shape);
    const index = indexOf(name);
    if (index === undefined) return UNDEFINED;
    return shape.items ? (shape.items[index] ?? UNDEFINED) : union(shape.others, UNDEFINED);
  }

  read(object: Possible, key: Possible): Possible {
    const results = object.open ? [ANYTHING] : [];
    const names = this.namesOf(key);
    for (const [, shape] of this.shapesOf(object)) {
      for (const name of names) {
        const result = this.readShape(shape, name);
        this.flow.spend(0.5 + result.options.length / 8);
        results.push(result);
      }
    }
    const primitives = anyOf(
      object.options.filter((option) => !isRef(option) && !isNullish(option)),
    );
    if (!isNothing(primitives)) {
      results.push(
        this.fold([primitives, key], this, ([value, name]) =>
          getMember(this.flow.meter, value, name),
        ),
      );
    }
    return results.length === 1 && results[0] ? results[0] : unionOf(results);
  }

  /** `shape` after `shape[key] = value`. */
  written<S extends Shape>(shape: S, key: Possible, value: Possible): S {
    const results = this.namesOf(key).map((name): Shape => {
      this.flow.spend(1 + 4 * weightOf(shape));
      if (shape.kind === "object") return withField(shape, name, value);
      const index = name === undefined ? undefined : indexOf(name);
      if (shape.items && index !== undefined && index <= shape.items.length)
        return exactList(shape.items.toSpliced(index, 1, value));
      return vagueList(union(this.contents(shape), value), shape.most + 1);
    });
    return results.reduce((a, b) => joinShapes(a, b), results[0] ?? shape) as S;
  }

  /** `shape` after `delete shape[key]`. */
  without(shape: ObjectShape, key: Possible): ObjectShape {
    const [name, other] = [...this.namesOf(key), null];
    if (typeof name !== "string" || other !== null) {
      const fields = new Map(
        [...shape.fields].map(([name, held]) => [name, union(held, UNDEFINED)]),
      );
      return { ...shape, fields, exact: false };
    }
    return { ...shape, fields: new Map([...shape.fields].filter(([each]) => each !== name)) };
  }

  /** What `for … of` or a spread would go through. */
  items(value: Possible): ListShape {
    const lists = this.shapesOf(value).flatMap(([, shape]) =>
      shape.kind === "list" ? [shape] : [],
    );
    if (value.open) lists.push(vagueList(ANYTHING));
    for (const text of value.options.filter((option) => typeof option === "string")) {
      lists.push(text.length > 64 ? vagueList(ANYTHING) : exactList([...text].map(just)));
    }
    return lists.slice(1).reduce((a, b) => {
      this.flow.spend(4 * (weightOf(a) + weightOf(b)));
      return joinLists(a, b);
    }, lists[0] ?? exactList([]));
  }

  /** What `Object.keys` would give. */
  keys(value: Possible): ListShape {
    const shapes = this.shapesOf(value).map(([, shape]) => shape);
    const isTracked = !value.open && !value.options.some((option) => typeof option === "string");
    const names = shapes.map((shape) => {
      this.flow.spend(4 * weightOf(shape));
      if (shape.kind === "list") return shape.items?.map((_, index) => String(index));
      return isNothing(shape.others) ? inKeyOrder([...shape.fields.keys()]) : undefined;
    });
    if (!isTracked || names.includes(undefined)) return vagueList(ANYTHING);
    const [only] = shapes;
    const all = names.flatMap((each) => each ?? []);
    if (isSingle(value) && (only?.kind !== "object" || only.exact)) return exactList(all.map(just));
    return vagueList(anyOf(all), Math.max(0, ...names.map((each) => each?.length ?? 0)));
  }

  /** `{ ...target, ...source }`. */
  merged(target: ObjectShape, source: Possible): ObjectShape {
    const { items, others } = this.keys(source);
    if (items)
      return items.reduce((shape, key) => this.written(shape, key, this.read(source, key)), target);
    return this.namesOf(others).reduce((shape, name) => {
      const key = name === undefined ? ANYTHING : just(name);
      return joinShapes(shape, this.written(shape, key, this.read(source, key))) as ObjectShape;
    }, target);
  }
}
