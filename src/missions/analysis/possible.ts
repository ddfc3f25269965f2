/**
 * Abstract values: the set of values that an expression may have, as far as the source tells. Every
 * operation here over-approximates, so the true value is always in the set.
 */
import type { Primitive } from "../syntax/tree.js";

/** A reference to a list or an object. `cell` is the index of its shape in the state. */
export interface Ref {
  cell: number;
  /**
   * True if it was allocated in a loop of unknown length. It then stands for many objects, so a
   * write adds to what they may hold and never replaces it.
   */
  many: boolean;
}

export type Option = Primitive | Ref;

export interface Possible {
  options: readonly Option[];
  /** If true, it may also be any primitive, or any list or object that is not tracked. */
  open: boolean;
}

export const MOST_OPTIONS = 256;

export const isRef = (option: Option): option is Ref =>
  typeof option === "object" && option !== null;
export const just = (option: Option): Possible => ({ options: [option], open: false });
export const NOTHING: Possible = { options: [], open: false };
export const ANYTHING: Possible = { options: [], open: true };
export const UNDEFINED = just(undefined);
export const EITHER: Possible = { options: [true, false], open: false };

export const isNothing = ({ options, open }: Possible) => !open && options.length === 0;
export const isSingle = ({ options, open }: Possible) => !open && options.length === 1;

/**
 * Widens a value to "any primitive". Its refs are kept, since writes through them must be tracked.
 */
export const opened = ({ options }: Possible): Possible => ({
  options: options.filter(isRef),
  open: true,
});

export function anyOf(all: readonly Option[], open = false): Possible {
  // A Set takes -0 for 0, and 1 / -0 tells them apart.
  const options =
    all.length < 2
      ? all
      : [...new Set(all), ...(all.some((each) => Object.is(each, -0)) ? [-0] : [])];
  return open || options.length > MOST_OPTIONS ? opened({ options, open }) : { options, open };
}

/** Returns `a` itself if `b` adds nothing, which is how a loop's fixed point is detected. */
export function union(a: Possible, b: Possible): Possible {
  if (a === b || isNothing(b)) return a;
  if (isNothing(a)) return b;
  const both = anyOf([...a.options, ...b.options], a.open || b.open);
  return both.open === a.open && both.options.length === a.options.length ? a : both;
}

export function unionOf(all: readonly Possible[]): Possible {
  const options: Option[] = [];
  for (const possible of new Set(all)) options.push(...possible.options);
  return anyOf(
    options,
    all.some(({ open }) => open),
  );
}

export const where = (
  { options, open }: Possible,
  keep: (option: Option) => boolean,
): Possible => ({
  options: options.filter(keep),
  open,
});

/** Whether a test holds. Undefined if it may go either way. */
export function decide(
  { options, open }: Possible,
  test: (option: Option) => boolean = Boolean,
): boolean | undefined {
  if (open) return undefined;
  if (options.every(test)) return true;
  return options.some(test) ? undefined : false;
}
