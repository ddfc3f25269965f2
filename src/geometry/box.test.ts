import { expect, test } from "vitest";
import { boxAround, distanceOutside } from "./box.js";

const box = { left: -2, bottom: 1, right: 4, top: 8 };

test("a box holds every point, with the padding on each side", () => {
  expect(
    boxAround(
      [
        [3, 4],
        [-1, 7],
        [0, 2],
      ],
      1,
    ),
  ).toEqual(box);
});

test.each([
  ["left", -5, 4, 3],
  ["right", 6, 4, 2],
  ["below", 0, -3, 4],
  ["above", 0, 9, 1],
  ["off a corner, where the true distance is 5", 7, 12, 4],
  ["inside", 3, 4, -1],
])("the distance to a box from %s", (_, x, y, distance) => {
  expect(distanceOutside(box, x, y)).toBe(distance);
});
