import { expect, test } from "vitest";
import { testBase, velocity } from "../../test/support/base.js";
import { scaled } from "../geometry/velocity.js";
import { limited, shareNearThings, slowingDistance } from "./limits.js";

const base = testBase();
const inTheOpen = (wanted, topSpeed = Infinity) => limited(base, wanted, { speed: topSpeed });
const shareAt = (wanted, standing) => shareNearThings(base, wanted, { standing, moving: Infinity });

test.each([1, -1])("speeds pass up to each limit, and not beyond (direction %i)", (sign) => {
  expect(inTheOpen(velocity(sign * 0.499)).x).toBe(sign * 0.499);
  expect(inTheOpen(velocity(sign * 0.501)).x).toBeCloseTo(sign * 0.5, 9);
  expect(inTheOpen(velocity(0, sign * 0.999)).yaw).toBe(sign * 0.999);
  expect(inTheOpen(velocity(0, sign * 1.001)).yaw).toBeCloseTo(sign, 9);
  expect(inTheOpen(velocity(sign * 0.199), 0.2).x).toBe(sign * 0.199);
  expect(inTheOpen(velocity(sign * 0.201), 0.2).x).toBeCloseTo(sign * 0.2, 9);
});

test("an arc that is too fast keeps its curve", () => {
  expect(inTheOpen(velocity(2, 1))).toEqual(velocity(0.5, 0.25));
  expect(inTheOpen(velocity(0.5, -4))).toEqual(velocity(0.125, -1));
});

test.each([
  [-1, 0.1],
  [0.05, 0.1],
  [0.06, 0.14],
  [0.14, 0.46],
  [0.16, 0.5],
])("%f m from something, it passes at %f m/s", (clearance, speed) => {
  expect(0.5 * shareAt(velocity(0.5), clearance)).toBeCloseTo(speed, 9);
});

test("in a turn, the passing speed is that of the corners", () => {
  expect(shareAt(velocity(0, 1), 0.05)).toBeCloseTo(0.1 / 0.25, 9);
});

test.each([0.05, 0.3, 0.5])("nothing beyond the slowing distance slows %f m/s", (speed) => {
  const clearance = slowingDistance(base, speed);
  expect(clearance).toBeCloseTo(0.05 + speed / 4, 9);
  expect(shareAt(velocity(speed), clearance)).toBe(1);
});

test("a step's own speeds bound the centre and the turn, and never raise the profile's", () => {
  expect(limited(base, velocity(0, -1), { turnSpeed: 0.25 })).toEqual(velocity(0, -0.25));
  expect(limited(base, velocity(1), { speed: 9 })).toEqual(velocity(0.5));
  expect(limited(base, velocity(0, 2), { turnSpeed: 9 })).toEqual(velocity(0, 1));
  expect(limited(base, velocity(3, 0, -4), {})).toEqual(scaled(velocity(3, 0, -4), 0.1));
});

test.each([
  ["a drive", velocity(-0.4), 0.4],
  ["a turn", velocity(0, 1), 0.25],
  ["a left arc", velocity(0.33, 1), 0.52],
  ["a right arc", velocity(0.33, -1), 0.52],
  ["a sideways arc", velocity(0, 1, 0.16), 0.39],
])("Promise 4: a role's limit bounds the fastest corner in %s", (_, motion, fastest) => {
  const limitedTo = (pointSpeed) => Object.values(limited(base, motion, { pointSpeed }));
  expect(limitedTo(fastest + 0.001)).toEqual(Object.values(motion));
  expect(limitedTo(fastest / 2)).toEqual(
    Object.values(motion).map((v) => expect.closeTo(v / 2, 9)),
  );
});

test.each([
  [0.02, 0.1],
  [0.25, 0.2],
  [0.83, 0.49],
  [0.87, 0.5],
])("%f m from something that moves, it passes at %f m/s", (moving, speed) => {
  const share = shareNearThings(base, velocity(0.5), { standing: Infinity, moving });
  expect(0.5 * share).toBeCloseTo(speed, 9);
});
