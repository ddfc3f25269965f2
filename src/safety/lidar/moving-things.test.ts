import { expect, test } from "vitest";
import { testView } from "../../../test/support/lidar.js";
import { MovingThings } from "./moving-things.js";

const room = (at, range = 5) => testView(() => range, { at });
/** Three returns side by side, around a place. */
const legs = (x, y = 0) => [-0.0625, 0, 0.0625].map((aside) => [x, y + aside]);

function movingOf(returns, views = [room(1250), room(1000)]) {
  const things = new MovingThings();
  things.update(views, returns);
  return things.points;
}

test("nothing moves before the first scan", () => {
  expect(new MovingThings()).toMatchObject({ points: [], walkerSeenAt: -Infinity });
});

test("returns move if a scan of at least 250 ms before saw through them", () => {
  expect(movingOf(legs(1))).toEqual(legs(1));
  expect(movingOf(legs(1), [room(1249), room(1000)])).toEqual([]);
});

test("what was put down longer ago than that stands still", () => {
  expect(movingOf(legs(1), [room(2000), room(1700, 1), room(1000)])).toEqual([]);
});

test("a wall that is 12 cm nearer than it was is only noise", () => {
  const moves = (wall) => movingOf(legs(1), [room(1250), room(1000, wall)]).length > 0;
  expect([moves(1.125), moves(1.119)]).toEqual([true, false]);
});

test("only what is within 2 m of the lidar counts", () => {
  expect(movingOf([[1.99, 0], ...legs(1.9), [2, 0]])).toEqual([[1.99, 0], ...legs(1.9)]);
});

test("it takes three returns in a row", () => {
  const [pair, wall] = [legs(1).slice(1), [5, 0]];
  expect(movingOf([...pair, wall, ...pair])).toEqual([]);
  expect(movingOf([...legs(1), wall, ...pair, wall, ...legs(-1)])).toEqual([
    ...legs(1),
    ...legs(-1),
  ]);
});

/** When a walker was last seen, after scans that are a second apart. */
function walkerSeenAt(...scans) {
  const things = new MovingThings();
  for (const [i, returns] of scans.entries())
    things.update([room(1000 * (i + 1)), room(0)], returns);
  return things.walkerSeenAt;
}

test("what has moved over 0.3 m since it appeared is a walker", () => {
  expect(walkerSeenAt(legs(1, 1), legs(1.2, 1), legs(1.29, 1))).toBe(-Infinity);
  expect(walkerSeenAt(legs(1, 1), legs(1.2, 1), legs(1.31, 1), [])).toBe(3000);
  expect(walkerSeenAt(legs(1, 1), legs(1, 0.71))).toBe(-Infinity);
  expect(walkerSeenAt(legs(1, 1), legs(1, 0.69))).toBe(2000);
  expect(walkerSeenAt(legs(0, 1), legs(0.3, 1))).toBe(-Infinity);
});

test("two things that are put down one after the other are no walker", () => {
  expect(walkerSeenAt(legs(1), [], legs(-1))).toBe(-Infinity);
});

test("a walker is noticed after a time in which nothing moved", () => {
  expect(walkerSeenAt([], legs(1), legs(1.5))).toBe(3000);
});
