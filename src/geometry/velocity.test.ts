import { expect, test } from "vitest";
import {
  advance,
  edgeDistance,
  edgeSpeed,
  isZero,
  pointSpeed,
  STILL,
  scaled,
  speedOf,
  speedToStopIn,
  velocityBetween,
} from "./velocity.js";

const { PI } = Math;
const of = (x, y, yaw) => ({ x, y, yaw });
const near = ({ x, y, yaw }) => of(...[x, y, yaw].map((value) => expect.closeTo(value, 9)));

test("a base is still only if it neither drives, slides nor turns", () => {
  const velocities = [STILL, of(-0.1, 0, 0), of(0, 0.1, 0), of(0, 0, 0.1)];
  expect(velocities.map(isZero)).toEqual([true, false, false, false]);
});

test("speed counts the sideways part, and slowing keeps the arc", () => {
  expect(speedOf(of(-3, 4, 9))).toBe(5);
  expect(scaled(of(2, -4, 6), 0.5)).toEqual(of(1, -2, 3));
});

// Each lasts 2 s. A quarter turn at π/2 m/s has a radius of 2 m.
test.each([
  ["straight on", of(1, 2, PI / 2), of(1.5, 0, 0), of(1, 5, PI / 2)],
  ["to the left", of(1, 2, PI / 2), of(0, 1.5, 0), of(-2, 2, PI / 2)],
  ["slantwise", of(1, 2, Math.atan2(3, 4)), of(5, 2.5, 0), of(6, 12, Math.atan2(3, 4))],
  ["on the spot, through π", of(1, 2, 3), of(0, 0, 0.5), of(1, 2, 4 - 2 * PI)],
  ["round a left bend", of(1, 2, 0), of(PI / 2, 0, PI / 4), of(3, 4, PI / 2)],
  ["round a right bend", of(1, 2, PI / 2), of(PI / 2, 0, -PI / 4), of(3, 4, 0)],
  ["backwards round a bend", of(1, 2, 0), of(-PI / 2, 0, -PI / 4), of(-1, 4, -PI / 2)],
  ["sideways round a bend", of(1, 2, 0), of(0, PI / 2, PI / 4), of(-1, 4, PI / 2)],
])("a velocity gives a pose, and the pose gives it back: %s", (_, from, velocity, to) => {
  expect(advance(from, velocity, 2)).toEqual(near(to));
  expect(velocityBetween(from, to, 2)).toEqual(near(velocity));
});

test("a point on the outside of a bend moves faster, and the bend's centre not at all", () => {
  expect(pointSpeed(of(1, 1, 2), [1.5, -1])).toBe(5);
  expect(pointSpeed(of(1, 1, 2), [-0.5, 0.5])).toBe(0);
});

test("the edge of a base moves as its centre does, plus its turn", () => {
  expect(edgeSpeed(of(3, 4, -2), 0.25)).toBe(5.5);
  expect(edgeDistance(of(1, 2, 3), of(4, 6, 1), 0.25)).toBe(5.5);
  expect(edgeDistance(of(0, 0, PI - 0.1), of(0, 0, 0.1 - PI), 2)).toBeCloseTo(0.4);
});

test("at 3 m/s, 0.5 s of delay and braking at 2 m/s² take 1.5 m and 2.25 m", () => {
  expect([speedToStopIn(3.75, 0.5, 2), speedToStopIn(0, 0.5, 2)]).toEqual([3, 0]);
});
