import { expect, test } from "vitest";
import {
  between,
  firstPartOf,
  headingAfter,
  headingOf,
  isForwards,
  legsOf,
  lengthOf,
  motionOf,
} from "./path.js";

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

const near = (values) =>
  Object.fromEntries(
    Object.entries(values).map(([key, value]) => [key, expect.closeTo(value as number)]),
  );

test("a slide keeps its heading, whichever way it leads", () => {
  const [from, to] = [at(1, 2), { ...at(4, 6), facing: Math.PI / 2 }];
  expect([headingOf(from, to), headingAfter(from, to)]).toEqual([Math.PI / 2, Math.PI / 2]);
  expect(motionOf(from, to)).toEqual({
    start: { x: 1, y: 2, yaw: Math.PI / 2 },
    velocity: near({ x: 0.8, y: -0.6, yaw: 0 }),
    metres: 5,
  });
  expect([at(0, 0), at(0, 0, true), to].map(isForwards)).toEqual([true, false, false]);
});

test.each([
  [false, 0],
  [true, Math.PI],
])("a quarter of a circle, with reverse %s, starts and ends along its tangents", (reverse, yaw) => {
  const [from, to] = [at(1, 1), { ...at(3, 3, reverse), curvature: 0.5 }];
  expect(motionOf(from, to)).toEqual({
    start: near({ x: 1, y: 1, yaw }),
    velocity: { x: reverse ? -1 : 1, y: 0, yaw: 0.5 },
    metres: expect.closeTo(Math.PI),
  });
  expect(headingAfter(from, to)).toBeCloseTo(yaw + Math.PI / 2);
  expect(between(from, to, 1 / 3)).toEqual({ ...to, ...near({ x: 2, y: 3 - Math.sqrt(3) }) });
});
