import { expect, test } from "vitest";
import { testBase } from "../../test/support/base.js";
import { ORIGIN } from "../geometry/pose.js";
import { MapTransform } from "./localization.js";

const pose = (x, y = 0, yaw = 0) => ({ x, y, yaw });

function localized(frame = "map") {
  const transform = new MapTransform(testBase({ frame }));
  transform.take({ at: 1000, odomInMap: pose(5) }, ORIGIN);
  return transform;
}

test("it is not localised before the first transform", () => {
  const transform = new MapTransform(testBase({ frame: "map" }));
  expect(transform.isFresh(0)).toBe(false);
  expect(transform.frame).toEqual(ORIGIN);
});

test("a transform holds for 3 s, after which poses are given in odometry", () => {
  const transform = localized();
  expect([transform.isFresh(4000), transform.frameAt(4000)]).toEqual([true, pose(5)]);
  expect([transform.isFresh(4001), transform.frameAt(4001)]).toEqual([false, ORIGIN]);
  expect(transform.frame).toEqual(pose(5));
});

test("a robot whose places are in odometry is always localised, and ignores the map", () => {
  const transform = localized("odom");
  expect(transform.take({ at: 1000, odomInMap: pose(9) }, ORIGIN)).toBe(false);
  expect([transform.isFresh(1e9), transform.frame]).toEqual([true, ORIGIN]);
});

test.each([
  [pose(5.29), ORIGIN, false],
  [pose(5.31), ORIGIN, true],
  [pose(5, 0, 0.29), ORIGIN, false],
  [pose(5, 0, 0.31), ORIGIN, true],
  // Far from odometry's origin, a slight turn of the frame moves the base a long way.
  [pose(5, 0, 0.031), pose(10), true],
  [pose(5, -1, 0.1), pose(10), false],
])("a correction to %j, with the base at %j: a jump is %s", (odomInMap, base, isJump) => {
  const transform = localized();
  expect(transform.take({ at: 1100, odomInMap }, base)).toBe(isJump);
  expect(transform.frame).toEqual(odomInMap);
});

test.each([
  { at: Number.NaN, odomInMap: pose(9) },
  { at: 3000, odomInMap: pose(Number.NaN) },
  { at: 3000, odomInMap: pose(9, Infinity) },
  { at: 3000, odomInMap: pose(9, 0, Number.NaN) },
])("a transform that is not a number is ignored, and the last one ages (%#)", (reading) => {
  const transform = localized();
  expect(transform.take(reading, ORIGIN)).toBe(false);
  expect([transform.frame, transform.isFresh(4001)]).toEqual([pose(5), false]);
});
