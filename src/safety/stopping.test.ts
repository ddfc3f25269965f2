import { expect, test } from "vitest";
import { testBase, velocity } from "../../test/support/base.js";
import { longestStop, reactionTime, shareThatStops, stoppingTime } from "./stopping.js";

const base = testBase({ acceleration: 0.5 });

test("the reaction counts the scan's age, the longest sensor timeout and the brake's latency", () => {
  expect(reactionTime(base, 0.07)).toBeCloseTo(0.07 + 0.3 + 0.1);
  expect(reactionTime(testBase({ odometryTimeout: 0.9 }), 0)).toBeCloseTo(0.9 + 0.1);
  const lidars = { ...base.lidars, rear: { noReturn: "free", timeout: 0.6 } };
  expect(reactionTime(testBase({ lidars }), 0)).toBeCloseTo(0.6 + 0.1);
});

test.each([0.1, 0.5, -0.5])("the stopping distance at %f m/s is vt + v²/2a", (speed) => {
  const metres = Math.abs(speed) * stoppingTime(base, velocity(speed), 0.4);
  expect(metres).toBeCloseTo(Math.abs(speed) * 0.4 + speed ** 2 / (2 * 0.5), 9);
});

test("an arc takes as long to brake as the slower of its two parts", () => {
  expect(stoppingTime(base, velocity(0.1, -1), 0)).toBeCloseTo(1 / 2 / 2);
  expect(stoppingTime(base, velocity(0.4, -1), 0)).toBeCloseTo(0.4 / 0.5 / 2);
});

test.each([0, 0.1, 0.5, 0.89])("the share for %f s of room stops at the end of it", (room) => {
  const share = shareThatStops(base, velocity(0.5), 0.4, room);
  expect(share).toBeLessThan(1);
  expect(share * stoppingTime(base, velocity(0.5 * share), 0.4)).toBeCloseTo(room, 9);
});

test.each([0.91, Infinity])("%f s of room is enough for full speed, and no more", (room) => {
  expect(shareThatStops(base, velocity(0.5), 0.4, room)).toBe(1);
});

test("the longest stop is the latency, and the slower of the two brakings from top speed", () => {
  expect(longestStop(base)).toBeCloseTo(0.1 + 0.5 / 0.5);
  expect(longestStop(testBase({ turnAcceleration: 0.5 }))).toBeCloseTo(0.1 + 1 / 0.5);
});
