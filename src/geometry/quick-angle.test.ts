import { expect, test } from "vitest";
import { quickAngle } from "./quick-angle.js";

test("quickAngle agrees with Math.atan2 all round, on the axes and at the origin", () => {
  const places = Array.from({ length: 41 }, (_, i) => (i - 20) / 7);
  const errors = places.flatMap((y) => places.map((x) => quickAngle(y, x) - Math.atan2(y, x)));
  expect(Math.max(...errors.map(Math.abs))).toBeLessThan(2e-5);
});
