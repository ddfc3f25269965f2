import { expect, test } from "vitest";
import {
  clamp,
  compose,
  distanceBetween,
  distanceTo,
  isApart,
  ORIGIN,
  toLocal,
  toWorld,
  wrapAngle,
} from "./pose.js";

const near = (value) => expect.closeTo(value, 9);
/** Its heading has a cosine of 0.8 and a sine of 0.6. */
const pose = { x: 1, y: 2, yaw: Math.atan2(3, 4) };

test.each([
  [3, 3],
  [-3, -3],
  [4, 4 - 2 * Math.PI],
  [-4, 2 * Math.PI - 4],
  [1 + 6 * Math.PI, 1],
])("an angle of %f is %f", (angle, wrapped) => {
  expect(wrapAngle(angle)).toBeCloseTo(wrapped, 9);
});

test("distances are straight lines", () => {
  expect([distanceBetween(pose, { x: 4, y: 6 }), distanceTo(pose, [4, 6])]).toEqual([5, 5]);
});

test("10 m ahead and 5 m to the left is one point in both frames", () => {
  expect(toWorld(pose, [10, 5])).toEqual([near(6), near(12)]);
  expect(toLocal(pose, [6, 12])).toEqual([near(10), near(5)]);
});

test("a pose on a pose adds up its heading, and wraps it", () => {
  const yaw = near(pose.yaw + 3 - 2 * Math.PI);
  expect(compose(pose, { x: 10, y: 5, yaw: 3 })).toEqual({ x: near(6), y: near(12), yaw });
  expect(compose(ORIGIN, pose)).toEqual(pose);
});

test("a value is kept within its limits", () => {
  expect([0, 2, 4].map((value) => clamp(value, 1, 3))).toEqual([1, 2, 3]);
});

test.each([
  [{ x: 0.5 }, false],
  [{ x: 0.51 }, true],
  [{ yaw: 1.25 }, false],
  [{ yaw: 1.26 }, true],
  [{ yaw: 0.74 }, true],
  [{ yaw: 1.1 - 2 * Math.PI }, false],
])("is a change to %o more than 0.5 m or 0.25 rad? %s", (change, expected) => {
  const from = { x: 0, y: 0, yaw: 1 };
  expect(isApart(from, { ...from, ...change }, 0.5, 0.25)).toBe(expected);
});

test("one limit serves for both metres and radians", () => {
  expect([0.49, 0.51].map((yaw) => isApart(ORIGIN, { ...ORIGIN, yaw }, 0.5))).toEqual([
    false,
    true,
  ]);
});
