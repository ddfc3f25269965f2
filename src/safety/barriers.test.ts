import { expect, test } from "vitest";
import { box, testBase, velocity } from "../../test/support/base.js";
import { Barriers, OBSTACLE } from "./barriers.js";
import { Obstacles } from "./obstacles.js";

const { footprint } = testBase();
/** The base is at (0, 10) and faces along y. Each fence is so many metres ahead of its centre. */
const barriersOf = (points, ...fencesAt) =>
  new Barriers(
    footprint,
    new Obstacles(footprint, points),
    fencesAt.map((y) => ({ name: `zone ${y}`, keepIn: false, polygon: box(-5, 10 + y, 5, 20) })),
    { x: 0, y: 10, yaw: Math.PI / 2 },
  );

test("the clearance is that of the nearest obstacle or fence", () => {
  expect(barriersOf([[1, 0]], 2).clearance).toBeCloseTo(0.8);
  expect(barriersOf([[3, 0]], 4, 2).clearance).toBeCloseTo(1.8);
});

test("both kinds are nearer once the base has moved towards them", () => {
  const moved = { x: 0.5, y: 0, yaw: 0 };
  expect(barriersOf([[1, 0]]).seenFrom(moved).clearance).toBeCloseTo(0.3);
  expect(barriersOf([], 1).seenFrom(moved).clearance).toBeCloseTo(0.3);
});

test("the first that a motion meets gives the time and the reason", () => {
  const first = (barriers) => barriers.first(velocity(1), 5, 0.05);
  const problem = { code: "blocked", reason: "it is at the edge of zone 2" };
  expect(first(barriersOf([[3, 0]], 4, 2, 5))).toEqual({ time: expect.closeTo(1.75), problem });
  expect(first(barriersOf([[1, 0]], 2))).toEqual({ time: expect.closeTo(0.75), problem: OBSTACLE });
  expect(first(barriersOf([[6, 0]], 6)).time).toBe(Infinity);
});
