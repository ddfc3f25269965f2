import { expect, test } from "vitest";
import type { Polygon } from "../geometry/polygon.js";
import { overhangOf } from "./arm-overhang.js";

const SQUARE: Polygon = [
  [1, 1],
  [-1, 1],
  [-1, -1],
  [1, -1],
];
const disc = (x: number, y: number, radius = 0) => ({ x, y, radius });

test("an arm inside the footprint is stowed", () => {
  expect(overhangOf([disc(0, 0, 0.9), disc(0.5, -0.5, 0.5)], SQUARE)).toBeUndefined();
});

test("it may stick out by 5 mm, and no more", () => {
  expect(overhangOf([disc(1, 0, 0.005)], SQUARE)).toBeUndefined();
  expect(overhangOf([disc(1, 0, 0.0051)], SQUARE)).toBe(0.0051);
});

test("the part that sticks out furthest counts, with its thickness", () => {
  expect(overhangOf([disc(1.1, 0), disc(0, -1.25, 0.25), disc(0, 0)], SQUARE)).toBe(0.5);
});

test("a position that is not a number is not stowed", () => {
  expect(overhangOf([disc(Number.NaN, 0), disc(0, 0)], SQUARE)).toBeNaN();
});
