import { expect, test } from "vitest";
import { testBase, velocity } from "../../test/support/base.js";
import { UnseenSpace } from "./unseen-space.js";

const unseen = new UnseenSpace(testBase().footprint);

test.each([1, -1])("it tells when the leading edge leaves known ground (direction %i)", (sign) => {
  const isKnown = ([x]) => sign * x < 0.7;
  const time = unseen.timeToEnter(isKnown, velocity(sign * 0.5), 5);
  expect(time).toBeLessThanOrEqual(1);
  expect(time).toBeGreaterThan(1 - 0.03 / 0.5);
  expect(unseen.timeToEnter(isKnown, velocity(sign * 0.5), 0.9)).toBe(Infinity);
  expect(unseen.timeToEnter(isKnown, velocity(-sign * 0.5), 5)).toBe(Infinity);
});

test("the ground under the base, and beside its way, need not be known", () => {
  const isKnown = ([x, y]) => x > 0.2 && Math.abs(y) < 0.151;
  expect(unseen.timeToEnter(isKnown, velocity(0.5), 5)).toBe(Infinity);
  expect(unseen.timeToEnter(isKnown, velocity(-0.5), 5)).toBe(0);
});

test("a patch of 4 cm anywhere in the way is found", () => {
  for (let at = -0.15; at <= 0.15; at += 0.01) {
    const isKnown = ([x, y]) => Math.abs(x - 0.5 - at) > 0.02 || Math.abs(y - at) > 0.02;
    expect(unseen.timeToEnter(isKnown, velocity(0.5), 5)).toBeLessThan(1);
  }
});

test("a turn needs the circle that its corners sweep", () => {
  const within = (radius) => (point) => Math.hypot(...point) < radius;
  expect(unseen.timeToEnter(within(0.251), velocity(0, 1), 7)).toBe(Infinity);
  expect(unseen.timeToEnter(within(0.249), velocity(0, 1), 7)).toBe(0);
});

test("what is forgiven is counted from the footprint", () => {
  const isKnown = ([x, y]) => x > 0.24 || Math.abs(y) > 0.1;
  expect(unseen.timeToEnter(isKnown, velocity(0.5), 5, 0.2 + 0.03 - 0.2)).toBe(Infinity);
  expect(unseen.timeToEnter(isKnown, velocity(0.5), 5, 0.029)).toBe(0);
});

test("a straight drive looks up its leading edge alone, once for each 3 cm", () => {
  let lookups = 0;
  unseen.timeToEnter(() => ++lookups > 0, velocity(0.03), 4);
  expect(lookups).toBeLessThanOrEqual(4 * 13);
});
