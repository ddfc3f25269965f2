import { expect, test } from "vitest";
import { cellKey, PointIndex } from "./point-index.js";

const grid = Array.from({ length: 441 }, (_, i) => [
  (i % 21) / 4 - 2.5,
  Math.floor(i / 21) / 4 - 2.5,
]);

test.each([
  [0, 0],
  [1.1, -1.4],
  [-1.3, 0.9],
  [-1e-17, -1e-17],
])("around (%f, %f) it finds each point within the radius once, and none far off", (x, y) => {
  const found = new PointIndex(grid, 0.5).around(x, y);
  const within = (metres) => (point) => Math.hypot(point[0] - x, point[1] - y) <= metres;
  expect(found.filter(within(0.49)).sort()).toEqual(grid.filter(within(0.49)).sort());
  expect(found.filter(within(1.42))).toHaveLength(found.length);
});

test("it finds nothing where there is nothing", () => {
  expect(new PointIndex(grid, 0.5).around(10, 0)).toEqual([]);
});

test("a search asks about one cell many times, and its points are gathered once", () => {
  const index = new PointIndex(grid, 0.5);
  expect(index.around(0.1, 0.1)).toBe(index.around(0.4, 0.4));
  expect(index.around(0.1, 0.1)).not.toEqual(index.around(0.6, 0.1));
});

test("points share a key only if they share a square", () => {
  expect(cellKey(0.5, -0.1, 0.5)).toBe(cellKey(0.99, -0.5, 0.5));
  expect(new Set(grid.map(([x, y]) => cellKey(x, y, 0.25))).size).toBe(441);
});
