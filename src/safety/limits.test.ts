import { expect, test } from "vitest";
import { testBase, twist } from "../../test/support/base.js";
import { limited, slowingDistance } from "./limits.js";

const base = testBase();
const inTheOpen = (wanted, topSpeed = Infinity) => limited(base, wanted, topSpeed, Infinity);

test.each([1, -1])("speeds pass up to each limit, and not beyond (direction %i)", (sign) => {
  expect(inTheOpen(twist(sign * 0.499)).linear).toBe(sign * 0.499);
  expect(inTheOpen(twist(sign * 0.501)).linear).toBeCloseTo(sign * 0.5, 9);
  expect(inTheOpen(twist(0, sign * 0.999)).angular).toBe(sign * 0.999);
  expect(inTheOpen(twist(0, sign * 1.001)).angular).toBeCloseTo(sign, 9);
  expect(inTheOpen(twist(sign * 0.199), 0.2).linear).toBe(sign * 0.199);
  expect(inTheOpen(twist(sign * 0.201), 0.2).linear).toBeCloseTo(sign * 0.2, 9);
});

test("an arc that is too fast keeps its curve", () => {
  expect(inTheOpen(twist(2, 1))).toEqual(twist(0.5, 0.25));
  expect(inTheOpen(twist(0.5, -4))).toEqual(twist(0.125, -1));
});

test.each([
  [-1, 0.1],
  [0.05, 0.1],
  [0.06, 0.14],
  [0.14, 0.46],
  [0.16, 0.5],
])("%f m from something, it passes at %f m/s", (clearance, speed) => {
  expect(limited(base, twist(0.5), Infinity, clearance).linear).toBeCloseTo(speed, 9);
});

test("in a turn, the passing speed is that of the corners", () => {
  expect(limited(base, twist(0, 1), Infinity, 0.05).angular).toBeCloseTo(0.1 / 0.25, 9);
});

test.each([0.05, 0.3, 0.5])("nothing beyond the slowing distance slows %f m/s", (speed) => {
  const clearance = slowingDistance(base, speed);
  expect(clearance).toBeCloseTo(0.05 + speed / 4, 9);
  expect(limited(base, twist(speed), Infinity, clearance)).toEqual(twist(speed));
});
