import { expect, test } from "vitest";
import { testBase, velocity } from "../../test/support/base.js";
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
