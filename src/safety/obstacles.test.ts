import fc from "fast-check";
import { expect, test } from "vitest";
import { testBase, velocity } from "../../test/support/base.js";
import { signedDistance } from "../geometry/polygon.js";
import { ORIGIN, toLocal } from "../geometry/pose.js";
import { advance } from "../geometry/velocity.js";
import { Obstacles } from "./obstacles.js";

const { footprint } = testBase();
const timeTo = (points, motion, horizon = 10) =>
  new Obstacles(footprint, points).timeToReach(motion, horizon, 0.05);

test("the clearance is from the outline to the nearest point", () => {
  const points = [
    [0.5, 0],
    [0, -0.25],
    [-1, 1],
  ];
  expect(new Obstacles(footprint, points).clearance).toBeCloseTo(0.1);
  expect(new Obstacles(footprint, []).clearance).toBe(Infinity);
});

test("the first point that comes within the margin counts, in any order", () => {
  const points = [
    [2.25, 0],
    [1.25, 0.1],
    [3.25, 0],
    [-0.75, 0],
  ];
  expect(timeTo(points, velocity(0.5))).toBeCloseTo(2, 1);
  expect(timeTo(points, velocity(-0.5))).toBeCloseTo(1, 1);
});

test("a point counts up to the horizon, and not beyond", () => {
  expect(timeTo([[1.25, 0]], velocity(0.5), 2.03)).toBeCloseTo(2, 1);
  expect(timeTo([[1.25, 0]], velocity(0.5), 1.97)).toBe(Infinity);
});

test.each([1, -1])("a point beside the way counts only within the margin (side %i)", (side) => {
  expect(timeTo([[1, side * 0.197]], velocity(0.5))).toBeLessThan(2);
  expect(timeTo([[1, side * 0.203]], velocity(0.5))).toBe(Infinity);
});

test.each([1, -1])("a turn on the spot sweeps the corners (direction %i)", (side) => {
  expect(timeTo([[0, 0.295]], velocity(0, side))).toBeLessThan(1);
  expect(timeTo([[0, 0.305]], velocity(0, side))).toBe(Infinity);
});

test("within its margin it may slide along or leave, but come no nearer", () => {
  expect(timeTo([[0.24, 0]], velocity(0.1))).toBe(0);
  expect(timeTo([[0.24, 0]], velocity(-0.1))).toBe(Infinity);
  expect(timeTo([[0, 0.16]], velocity(0.1))).toBe(Infinity);
});

test("along a wall it keeps the clearance that it has, but at least half of the margin", () => {
  const wall = (gap, gapAhead) => [
    [0, 0.15 + gap],
    [0.5, 0.15 + gapAhead],
  ];
  expect(timeTo(wall(0.04, 0.041), velocity(0.1))).toBe(Infinity);
  expect(timeTo(wall(0.04, 0.039), velocity(0.1))).toBeLessThan(3.1);
  expect(timeTo(wall(0.01, 0.026), velocity(0.1))).toBe(Infinity);
  expect(timeTo(wall(0.01, 0.024), velocity(0.1))).toBeLessThan(3.1);
});

test("it agrees with a sweep in fine steps, on any arc", () => {
  const within = (most) => fc.integer({ min: -1000, max: 1000 }).map((n) => (n * most) / 1000);
  const point = fc.tuple(within(0.7), within(0.7));
  const property = fc.property(point, within(0.5), within(2), (at, linear, angular) => {
    const gapAfter = (seconds) =>
      signedDistance(
        footprint,
        ...toLocal(advance(ORIGIN, velocity(linear, angular), seconds), at),
      );
    fc.pre(gapAfter(0) > 0.05);
    const time = timeTo([at], velocity(linear, angular), 2);
    let least = Infinity;
    for (let t = 0; t < Math.min(time, 2); t += 0.02) least = Math.min(least, gapAfter(t));
    return least > 0.047 && (time === Infinity || Math.abs(gapAfter(time) - 0.05) < 0.006);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
