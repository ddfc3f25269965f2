import { expect, test } from "vitest";
import { randomSource } from "../../../test/support/worlds.js";
import { headingAfter, headingOf, legsOf } from "../../geometry/path.js";
import { distanceBetween, ORIGIN, wrapAngle } from "../../geometry/pose.js";
import { lengthOfPieces, shortestCurve, waypointsOf } from "./curves.js";

test.each([
  [{ x: 3, y: 0, yaw: 0 }, 1, 3],
  [{ x: -3, y: 0, yaw: 0 }, -1, 3],
  [{ x: 0, y: 4, yaw: Math.PI }, 1, Math.PI + 2],
  [{ x: 1, y: -3 }, 1, Math.PI / 2 + 2],
])("the shortest curve to %j in direction %i is %f m long", (goal, direction, metres) => {
  expect(lengthOfPieces(shortestCurve(ORIGIN, goal, 1, direction) ?? [])).toBeCloseTo(metres);
});

test("every curve ends at its goal, with no kink and nothing tighter than its radius", () => {
  const random = randomSource(1);
  const pose = () => ({ x: random(-3, 3), y: random(-3, 3), yaw: random(-3, 3) });
  for (let i = 0; i < 200; i++) {
    const [from, goal, radius, direction] = [pose(), pose(), random(0.2, 2), i % 2 ? 1 : -1];
    const legs = legsOf([
      { ...from, reverse: false },
      ...waypointsOf(from, shortestCurve(from, goal, radius, direction) ?? []),
    ]);
    let { yaw } = from;
    for (const [start, end] of legs) {
      expect(Math.abs(wrapAngle(headingOf(start, end) - yaw))).toBeLessThan(1e-3);
      expect(Math.abs(end.curvature as number) * radius).toBeLessThan(1 + 1e-9);
      expect(end.reverse).toBe(direction < 0);
      yaw = headingAfter(start, end);
    }
    expect(distanceBetween(legs.at(-1)?.[1] ?? from, goal)).toBeLessThan(1e-3);
    expect(Math.abs(wrapAngle(yaw - goal.yaw))).toBeLessThan(1e-3);
  }
});
