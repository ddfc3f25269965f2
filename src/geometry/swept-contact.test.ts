import { expect, test, vi } from "vitest";
import { timeUntilContact } from "./swept-contact.js";

/** A wall 1 m off, neared at 2 m/s. */
const wall = (seconds) => 1 - 2 * seconds;

test("it gives the last moment before contact, if that is before the horizon", () => {
  expect([3, 0.501, 0.5, 0.4].map((horizon) => timeUntilContact(wall, 2, horizon))).toEqual([
    0.5,
    0.5,
    Infinity,
    Infinity,
  ]);
});

test("it looks no further than the horizon", () => {
  expect(timeUntilContact((seconds) => 0.002 - seconds, 2, 0.0015)).toBe(Infinity);
});

test("it skips as far as the slack allows, and measures nothing that cannot matter", () => {
  const alongside = vi.fn(() => 1);
  expect(timeUntilContact(alongside, 2, 2, 1)).toBe(Infinity);
  expect(alongside.mock.calls).toEqual([[0.5], [1], [1.5]]);
});

test("it finds a corner that cuts in by 3 mm, wherever that is", () => {
  for (let at = 0.1; at < 0.11; at += 0.001) {
    const corner = (seconds) => Math.min(0.001, 2 * Math.abs(seconds - at) - 0.003);
    const early = at - 0.0015 - timeUntilContact(corner, 2, 1);
    expect(early).toBeGreaterThan(-1e-9);
    expect(early).toBeLessThan(0.0026);
  }
});

test("sliding along with no slack is not contact, even if rounding makes it negative", () => {
  expect([0, -1e-9, -2e-9].map((slack) => timeUntilContact(() => slack, 1, 0.1))).toEqual([
    Infinity,
    Infinity,
    0,
  ]);
});

test("what is in contact already has no time left, unless it does not move", () => {
  expect(timeUntilContact(() => -1, 1, 0.1)).toBe(0);
  expect(timeUntilContact(() => -1, 1, 0)).toBe(Infinity);
  expect(timeUntilContact(() => 0, 0, 1)).toBe(Infinity);
});
