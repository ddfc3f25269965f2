import { expect, test } from "vitest";
import { box, testBase, velocity } from "../../test/support/base.js";
import { fenceClearance, sideOf, timeToFence } from "./geofence.js";

const base = testBase();
const yard = { name: "the yard", keepIn: true, polygon: box(-2, -2, 2, 2) };
const stairs = { name: "the stairs", keepIn: false, polygon: box(2, -2, 6, 2) };
const at = (x, y = 0, yaw = 0) => ({ x, y, yaw });
const timeTo = (fence, pose, motion, horizon = 3) =>
  timeToFence(fence, base, pose, motion, horizon);

// Both forbid what lies past x = 2.
const both = test.each([
  ["keep-in", yard],
  ["keep-out", stairs],
]);

both("%s: the forbidden side is negative", (_, fence) => {
  expect(sideOf(fence, 1.99, 0)).toBeCloseTo(0.01, 9);
  expect(sideOf(fence, 2.01, 0)).toBeCloseTo(-0.01, 9);
});

both("%s: the clearance is that of the nearest corner", (_, fence) => {
  expect(fenceClearance(fence, base.footprint, at(1))).toBeCloseTo(0.8);
  expect(fenceClearance(fence, base.footprint, at(1, 0, Math.atan(0.75)))).toBeCloseTo(0.75);
  expect(fenceClearance(fence, base.footprint, at(1.9))).toBeCloseTo(-0.1);
});

both("%s: a drive meets it a margin early", (_, fence) => {
  expect(timeTo(fence, at(0.75), velocity(0.5))).toBeCloseTo(2, 1);
  expect(timeTo(fence, at(0.75), velocity(0.5), 1.97)).toBe(Infinity);
  expect(timeTo(fence, at(0.75), velocity(-0.5))).toBe(Infinity);
});

both("%s: a turn may not swing a corner into the margin", (_, fence) => {
  expect(timeTo(fence, at(1.705), velocity(0, 1))).toBeLessThan(0.65);
  expect(timeTo(fence, at(1.695), velocity(0, 1))).toBe(Infinity);
});

both("%s: a base that is over the line may go back, and no further", (_, fence) => {
  for (const x of [1.77, 1.9, 2.1, 2.5]) {
    expect(timeTo(fence, at(x), velocity(0.1))).toBe(0);
    expect(timeTo(fence, at(x), velocity(-0.1))).toBe(Infinity);
  }
});

both("%s: it may turn round only once its centre is over the line", (_, fence) => {
  expect(timeTo(fence, at(2), velocity(0, 1))).toBe(0);
  expect(timeTo(fence, at(2.001), velocity(0, 1))).toBe(Infinity);
});

test("a zone that is narrower than the base cannot slip between its corners", () => {
  const post = { name: "the post", keepIn: false, polygon: box(1.25, -0.01, 1.27, 0.01) };
  expect(fenceClearance(post, base.footprint, at(0))).toBeCloseTo(1.05);
  expect(timeTo(post, at(0), velocity(0.5))).toBeCloseTo(2, 1);
});
