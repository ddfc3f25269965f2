import { expect, test } from "vitest";
import { box, testBase } from "../../test/support/base.js";
import { Floor } from "../../test/support/worlds.js";
import { lengthOf } from "../geometry/path.js";
import { NO_WAY } from "./path-finder.js";
import { PathPlanner } from "./path-planner.js";

const REQUEST = {
  shape: testBase(),
  from: { x: 0, y: 0, yaw: 0 },
  goal: { x: 3, y: 0 },
  ...{ now: 0, startedAt: 0, jumps: 0, scans: [], near: [], unseen: [], fences: [] },
};

function plan(map, changes = {}) {
  const planner = new PathPlanner();
  if (map) planner.setMap(map);
  let found;
  planner.find({ ...REQUEST, ...changes }, (answer) => {
    found = answer.path ?? answer;
  });
  return found;
}

const room = () => Floor.room(-1, -2, 4, 2);
const door = (width) =>
  room()
    .box(1.5, -2, 1.7, 2)
    .clear(1.5, 1, 1.7, 1 + width);

test("on an open floor the path is one straight leg", () => {
  expect(plan(undefined, { goal: { x: -7, y: 3 } })).toMatchObject([
    { x: 0, y: 0 },
    { x: -7, y: 3, reverse: false },
  ]);
});

test("a door is taken if the footprint and its margin fit, even with no room to turn", () => {
  expect(lengthOf(plan(door(0.475)))).toBeGreaterThan(3.5);
  expect(plan(door(0.375))).toBe(NO_WAY);
});

test("a goal inside a wall has no way, and one just too near it is approached", () => {
  expect(plan(room().box(2.5, -0.5, 3.5, 0.5))).toBe(NO_WAY);
  const end = plan(room().box(3.2, -2, 4, 2)).at(-1);
  expect(Math.hypot(end.x - 3, end.y)).toBeLessThan(0.1);
});

test("a fence is not crossed, however large", () => {
  expect(lengthOf(plan(undefined, { fences: [box(1, -1, 2, 1)] }))).toBeGreaterThan(4);
  expect(plan(undefined, { fences: [box(-1, -1, 2, 1)] })).toBe(NO_WAY);
  expect(plan(undefined, { fences: [box(-1e6, -1e6, 1e6, 1e6)] })).toHaveLength(2);
});

test("a path is kept while it is clear, unless a much better one is found", () => {
  const via = (y) => [0, 1.5, 3].map((x) => ({ x, y: x === 1.5 ? y : 0, reverse: false }));
  expect(plan(room(), { current: via(1.5) })).toBe("keep");
  expect(plan(room(), { current: via(0.2), improve: true })).toBe("keep");
  expect(plan(room(), { current: via(1.5), improve: true })).toHaveLength(2);
  expect(plan(room().disc(1.5, 1.5, 0.1), { current: via(1.5) })).toHaveLength(2);
});

test("a goal is searched for up to 200 m away", () => {
  expect(plan(undefined, { goal: { x: 199, y: 0 } })).toHaveLength(2);
  expect(plan(undefined, { goal: { x: 201, y: 0 } })).toMatchObject({ code: "out_of_range" });
});
