import { expect, test } from "vitest";
import { contains, outlineOf, reachOf, signedDistance } from "./polygon.js";

/** Its long side runs from (5, 2) to (1, 5), and is 5 m long. */
const triangle = [
  [1, 2],
  [5, 2],
  [1, 5],
];
const diamond = [
  [2, 0],
  [0, 2],
  [-2, 0],
  [0, -2],
];
/** Open at the top, between x = 1 and x = 2. */
const cup = [
  [0, 0],
  [3, 0],
  [3, 3],
  [2, 3],
  [2, 1],
  [1, 1],
  [1, 3],
  [0, 3],
];

test.each([
  ["below a side", triangle, 3, 0.5, 1.5],
  ["to the left", triangle, -1, 3, 2],
  ["off the slanted side", triangle, 3.6, 4.3, 1],
  ["just inside the slanted side", triangle, 2.94, 3.42, -0.1],
  ["off a corner", triangle, 8, -2, 5],
  ["off the next corner", triangle, -2, 9, 5],
  ["inside", triangle, 2, 2.25, -0.25],
  ["inside, level with two corners", diamond, 0, 0, -Math.SQRT2],
  ["outside, level with two corners", diamond, -3, 0, 1],
  ["outside, level with the top", diamond, -2, 2, Math.SQRT2],
  ["in a hollow", cup, 1.25, 2, 0.25],
  ["beside a hollow", cup, 0.75, 2, -0.25],
  ["an outline that repeats its first corner", [...triangle, [1, 2]], 3, 0.5, 1.5],
])("the distance to an outline, listed either way round: %s", (_, polygon, x, y, distance) => {
  expect(signedDistance(polygon, x, y)).toBeCloseTo(distance, 9);
  expect(signedDistance(polygon.toReversed(), x, y)).toBeCloseTo(distance, 9);
});

test("a point on the outline is not inside it", () => {
  const inside = (point) => contains(triangle, point);
  expect(
    [
      [1.01, 3],
      [1, 3],
      [0.99, 3],
      [3, 2],
      [3, 3.5],
    ].map(inside),
  ).toEqual([true, false, false, false, false]);
});

test("an outline's points are its corners, and even steps between them", () => {
  expect(outlineOf(triangle, 3)).toEqual([
    [1, 2],
    [3, 2],
    [5, 2],
    [3, 3.5],
    [1, 5],
  ]);
});

test("a footprint reaches as far as its furthest corner", () => {
  expect(
    reachOf([
      [1, 0],
      [-3, 4],
      [0, -2],
    ]),
  ).toBe(5);
});
