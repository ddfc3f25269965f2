import { expect, test } from "vitest";
import { lidarBase, testView } from "../../../test/support/lidar.js";
import { KnownFreeSpace } from "./known-free.js";
import { BLIND } from "./scan.js";

const room = (where?) => testView(() => 2, { count: 360, ...where });
const blind = (where?) => testView(() => BLIND, { increment: Math.PI / 4, ...where });

function after(...views) {
  const free = new KnownFreeSpace(lidarBase());
  for (const view of views) free.add(view);
  return free;
}
const timesOf = ({ views }) => views.map(({ at }) => at);

test("nothing is free before the first scan", () => {
  expect(after().has([0, 0])).toBe(false);
});

test("space is free where a scan saw through it, or the base stood", () => {
  const free = after(room(), blind({ at: 100, x: 5, yaw: Math.PI / 2 }), blind({ at: 200, x: 9 }));
  const points = [
    [0, 1.99],
    [0, 2.01],
    [5, 0.19],
    [5.19, 0],
  ];
  expect(points.map((point) => free.has(point))).toEqual([true, false, true, false]);
});

test.each([
  [{ at: 31_000, travelled: 13 }, true],
  [{ at: 31_001, travelled: 10 }, false],
  [{ at: 1100, travelled: 13.01 }, false],
])("what was free at 1 s and 10 m is still free at %o: %s", (where, isFree) => {
  expect(after(room({ at: 1000, travelled: 10 }), blind(where)).has([1, 0])).toBe(isFree);
});

test("at rest it keeps the newest view, and one for each second", () => {
  const views = [5000, 5500, 5999, 6000, 6500, 6600].map((at) => blind({ at }));
  expect(timesOf(after(...views))).toEqual([6600, 6000, 5000]);
});

test.each(["x", "yaw"])("in motion it keeps a view for each 0.1 of %s", (axis) => {
  const views = [0, 0.09, 0.11, 0.2, 0.21].map((value, at) => blind({ at, [axis]: value }));
  expect(timesOf(after(...views))).toEqual([4, 2, 0]);
});

test("a base that spins keeps 256 views besides the newest", () => {
  const times = timesOf(
    after(...Array.from({ length: 260 }, (_, at) => blind({ at, yaw: at % 2 }))),
  );
  expect([times[0], times.at(-1)]).toEqual([259, 3]);
});
