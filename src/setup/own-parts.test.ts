import { expect, test } from "vitest";
import { box, testBase } from "../../test/support/base.js";
import { scansAmong } from "../../test/support/scans.js";
import { contains } from "../geometry/polygon.js";
import { findPosts } from "./own-parts.js";

/** It ends 0.2 m ahead, and 0.15 m to each side. */
const base = testBase();
const POSTS = [0.1, -0.1].flatMap((x) => [0.1, -0.1].map((y) => [x, y, 0.01]));

test.each([
  ["a clean lidar", {}],
  ["a noisy one that loses beams", { noise: 0.02, lost: 0.05 }],
  [
    "one that hangs upside down, off the centre",
    { mount: { x: 0.03, y: 0, yaw: 2, upsideDown: true } },
  ],
  ["one whose angles differ in every scan", { wobble: 0.01 }],
])("%s gets a small mask for each post, which holds its returns", (_, habits) => {
  const masks = findPosts(scansAmong(POSTS, habits), base);
  expect(masks).toHaveLength(4);
  for (const [x, y] of POSTS) {
    const mask = masks.find((outline) => contains(outline, [x * 0.94, y * 0.94]));
    expect(Math.max(...mask.map(([a, b]) => Math.hypot(a - x, b - y)))).toBeLessThan(0.07);
  }
});

test("a post is the robot's up to 2 cm outside the footprint", () => {
  expect(findPosts(scansAmong([[0.22, 0, 0.01]]), base)).toHaveLength(1);
  expect(findPosts(scansAmong([[0.235, 0, 0.01]]), base)).toEqual([]);
});

test.each([
  ["a wall that touches the robot", [[0, 100.15, 100]]],
  ["a wall inside a footprint that was guessed too large", [[0, 100.1, 100]]],
  ["a shin that touches it", [[0.24, 0, 0.04]]],
  ["a shin inside the footprint", [[0.15, 0, 0.04]]],
  ["a chair's leg that stands near", [[0.3, 0, 0.01]]],
])("%s is never masked", (_, circles) => {
  expect(findPosts(scansAmong(circles), base)).toEqual([]);
  expect(findPosts(scansAmong(circles, { noise: 0.02, lost: 0.05 }), base)).toEqual([]);
});

test("nor is a wall that a lidar at the edge sees at a glancing angle", () => {
  const mount = { x: 0, y: 0.14, yaw: 0, upsideDown: false };
  const long = testBase({ footprint: box(-1, -0.15, 1, 0.15) });
  expect(findPosts(scansAmong([[0, 100.16, 100]], { mount }), long)).toEqual([]);
});

test("nor the sliver of a shin that shows beside a blanked sector", () => {
  const isBlank = (bearing) => bearing > -0.1 && bearing < 1;
  expect(findPosts(scansAmong([[0.24, 0, 0.04]], { isBlank }), base)).toEqual([]);
});

test("nor a thing that is there only for a while, or in too few scans", () => {
  const [there, gone] = [scansAmong(POSTS), scansAmong([])];
  expect(findPosts([...there.slice(0, 15), ...gone.slice(0, 5)], base)).toEqual([]);
  expect(findPosts([...there.slice(0, 16), ...gone.slice(0, 4)], base)).toHaveLength(4);
  expect(findPosts(there.slice(0, 4), base)).toEqual([]);
});
