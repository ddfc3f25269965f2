import { expect, test } from "vitest";
import { box, testBase, velocity } from "../../test/support/base.js";
import { brakingExtremes } from "./braking-extremes.js";

const OMNI = { kind: "omni" };
const CAR = { kind: "ackermann", turningRadius: 0.5 };

/** Each extreme as the metres ahead and aside, and the radians, that its velocity adds up to. */
const extremes = (settings, motion) =>
  brakingExtremes(testBase(settings), motion).map(({ motion: { x, y, yaw }, seconds }) =>
    [x, y, yaw].map((speed) => Math.round(speed * seconds * 1000) / 1000 + 0),
  );

test.each([
  [{}, velocity(1)],
  [{}, velocity(0, 1)],
  [{}, velocity(1, 0, 0.1)],
  [OMNI, velocity(1)],
  [OMNI, velocity(0, 0, 1)],
  [CAR, velocity(1)],
  [CAR, velocity(0, 1)],
])("a base with %j keeps the course of %j", (settings, motion) => {
  expect(extremes(settings, motion)).toEqual([]);
});

test("a differential base stops straight, or turns on the spot", () => {
  expect(extremes({}, velocity(1, 1))).toEqual([
    [0.5, 0, 0],
    [0, 0, 0.25],
  ]);
});

test("a car stops straight, or finishes its turn at full lock", () => {
  expect(extremes(CAR, velocity(1, 1))).toEqual([
    [0.5, 0, 0],
    [0.125, 0, 0.25],
  ]);
  expect(extremes(CAR, velocity(-1, -1))[1]).toEqual([-0.125, 0, -0.25]);
});

test("a car turns no further than it rolls", () => {
  const slowToStraighten = { ...CAR, turnAcceleration: 0.1 };
  expect(extremes(slowToStraighten, velocity(1, 1))[1]).toEqual([0.5, 0, 1]);
  expect(extremes(slowToStraighten, velocity(-1, 1))[1]).toEqual([-0.5, 0, 1]);
});

test("an omni base slides to the far sides of a rectangle, within half its width of each other", () => {
  expect(extremes(OMNI, velocity(0.8, 0, -0.6))).toEqual([
    [0, -0.3, 0],
    [0.133, -0.3, 0],
    [0.267, -0.3, 0],
    [0.4, 0, 0],
    [0.4, -0.15, 0],
  ]);
  expect(extremes(OMNI, velocity(0.08, 1, 0.06))).toEqual([
    [0.004, 0.003, 0],
    [0, 0, 0.25],
    [0, 0.003, 0],
    [0.004, 0, 0],
  ]);
});

test("the slides of a base whose centre is at its edge stay few", () => {
  const footprint = box(-0.0001, -0.2, 0.4, 0.2);
  expect(extremes({ ...OMNI, footprint }, velocity(1, 0, 1))).toHaveLength(32);
});
