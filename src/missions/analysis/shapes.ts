/** A shape is the abstract content of a list or an object. Shapes are immutable. */
import { ANYTHING, NOTHING, type Possible, UNDEFINED, union, unionOf } from "./possible.js";

interface Common {
  /** What it may hold beside its known `items` or `fields`. */
  others: Possible;
  /** True if an untracked value may refer to it, so that it may change at any time. */
  escaped?: boolean;
}

export interface ListShape extends Common {
  kind: "list";
  /** Set if the length is known. */
  items?: readonly Possible[];
  /** The greatest length. */
  most: number;
}

export interface ObjectShape extends Common {
  kind: "object";
  fields: ReadonlyMap<string, Possible>;
  /** True if it has exactly these fields, in this order. */
  exact: boolean;
}

export type Shape = ListShape | ObjectShape;

export const exactList = (items: readonly Possible[]): ListShape => ({
  kind: "list",
  items,
  others: NOTHING,
  most: items.length,
});
export const vagueList = (others: Possible, most = Number.POSITIVE_INFINITY): ListShape => ({
  kind: "list",
  others,
  most,
});
export const exactObject = (fields: ObjectShape["fields"]): ObjectShape => ({
  kind: "object",
  fields,
  others: NOTHING,
  exact: true,
});
export const vagueObject = (others: Possible): ObjectShape => ({
  kind: "object",
  fields: new Map(),
  others,
  exact: false,
});

export const escapedShape = ({ kind }: Shape): Shape => ({
  ...(kind === "list" ? vagueList(ANYTHING) : vagueObject(ANYTHING)),
  escaped: true,
});

const partsOf = (shape: Shape) =>
  shape.kind === "list" ? (shape.items ?? []) : [...shape.fields.values()];

export const contentsOf = (shape: Shape) => unionOf([...partsOf(shape), shape.others]);

/** Roughly the fuel that it costs to go through a shape. */
export const weightOf = (shape: Shape) =>
  partsOf(shape).reduce(
    (sum, { options }) => sum + 1 + options.length,
    1 + shape.others.options.length,
  ) / 8;

export const fieldOf = (shape: ObjectShape, key: string) =>
  shape.fields.get(key) ?? union(UNDEFINED, shape.others);

export function concatenated(lists: readonly ListShape[]): ListShape {
  if (lists.every(({ items }) => items))
    return exactList(lists.flatMap(({ items }) => items ?? []));
  return vagueList(
    unionOf(lists.map(contentsOf)),
    lists.reduce((sum, { most }) => sum + most, 0),
  );
}

/** The shape after a write to a field. If `key` is unknown, any field may get the value. */
export function withField(
  shape: ObjectShape,
  key: string | undefined,
  value: Possible,
): ObjectShape {
  if (key !== undefined) return { ...shape, fields: new Map(shape.fields).set(key, value) };
  const fields = new Map([...shape.fields].map(([name, held]) => [name, union(held, value)]));
  return { ...shape, fields, others: union(shape.others, value), exact: false };
}

type Merge = (a: Possible, b: Possible) => Possible;

export function joinLists(a: ListShape, b: ListShape, merge: Merge = union): ListShape {
  if (a.items && a.items.length === b.items?.length) {
    const items = a.items.map((item, index) => merge(item, b.items?.[index] ?? NOTHING));
    return items.every((item, index) => item === a.items?.[index]) ? a : exactList(items);
  }
  const others = merge(a.items ? contentsOf(a) : a.others, contentsOf(b));
  const isSame = !a.items && others === a.others && b.most <= a.most && (a.escaped || !b.escaped);
  return isSame
    ? a
    : { ...vagueList(others, Math.max(a.most, b.most)), escaped: a.escaped || b.escaped };
}

export function joinObjects(a: ObjectShape, b: ObjectShape, merge: Merge = union): ObjectShape {
  const [ours, theirs] = [[...a.fields.keys()], [...b.fields.keys()]];
  const exact =
    a.exact &&
    b.exact &&
    ours.length === theirs.length &&
    ours.every((key, index) => key === theirs[index]);
  const fields = new Map(
    [...ours, ...theirs].map((key) => [key, merge(fieldOf(a, key), fieldOf(b, key))]),
  );
  const others = merge(a.others, b.others);
  const isSame =
    exact === a.exact &&
    others === a.others &&
    (a.escaped || !b.escaped) &&
    [...fields].every(([key, value]) => value === a.fields.get(key));
  return isSame ? a : { kind: "object", fields, others, exact, escaped: a.escaped || b.escaped };
}

/** Gives `a` itself if `b` adds nothing. Both are shapes of one cell, so they are of one kind. */
export function joinShapes(a: Shape, b: Shape, merge: Merge = union): Shape {
  if (a === b) return a;
  return a.kind === "list"
    ? joinLists(a, b as ListShape, merge)
    : joinObjects(a, b as ObjectShape, merge);
}
