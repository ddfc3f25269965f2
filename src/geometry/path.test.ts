import { expect, test } from "vitest";
import { between, firstPartOf, headingOf, legsOf, lengthOf } from "./path.js";

const at = (x, y, reverse = false) => ({ x, y, reverse });
/** 5 m forwards, then 2 m backwards. */
const path = [at(1, 2), at(4, 6), at(4, 8, true)];

test("the base faces along a leg, or away from its end if it reverses", () => {
  expect(headingOf(at(1, 2), at(3, 4))).toBeCloseTo(Math.PI / 4);
  expect(headingOf(at(1, 2), at(3, 4, true))).toBeCloseTo((5 * Math.PI) / 4);
});

test("a path is as long as its legs together", () => {
  expect(legsOf(path)).toEqual([path.slice(0, 2), path.slice(1)]);
  expect([lengthOf(path), lengthOf([at(1, 2)])]).toEqual([7, 0]);
});

test("a point on a leg is reached the way that the leg's end is", () => {
  expect(between(at(1, 2), at(5, 10, true), 0.25)).toEqual(at(2, 4, true));
});

test.each([
  [0, [at(1, 2)]],
  [2.5, [at(1, 2), at(2.5, 4)]],
  [5, [at(1, 2), at(4, 6)]],
  [6, [at(1, 2), at(4, 6), at(4, 7, true)]],
  [9, path],
])("the first %f m of a path", (metres, part) => {
  expect(firstPartOf(path, metres)).toEqual(part);
});
