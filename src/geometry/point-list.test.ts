import { expect, test } from "vitest";
import { flattened, pairsOf, thinned } from "./point-list.js";

const line = (length) => Array.from({ length }, (_, i) => [i, i + 0.5]);

test("a list within the limit is kept whole, and a longer one is thinned evenly", () => {
  expect(thinned([], 3)).toEqual([]);
  expect(thinned(line(3), 3)).toEqual(line(3));
  expect(thinned(line(7), 3).map(([x]) => x)).toEqual([0, 3, 6]);
});

test("points are flattened to x, y, x, y, and paired again", () => {
  expect(flattened(line(3))).toEqual(Float64Array.of(0, 0.5, 1, 1.5, 2, 2.5));
  expect(pairsOf(flattened(line(3)))).toEqual(line(3));
  expect(pairsOf(undefined)).toEqual([]);
});
