import { expect, test } from "vitest";
import { ORIGIN } from "../geometry/pose.js";
import { StallWatch } from "./stall-watch.js";

const TICK = 1 / 16;
const watch = () => new StallWatch(ORIGIN, 0.25, 2);

/** When a base that is asked for `speed`, and is at `poseAt(seconds)`, is found to have stalled. */
function stallsAfter(speed, poseAt) {
  const stall = watch();
  for (let seconds = TICK; seconds < 10; seconds += TICK) {
    if (stall.isStalled({ ...ORIGIN, ...poseAt(seconds) }, speed, TICK)) return seconds;
  }
  return Infinity;
}

test("a base that does not move has stalled once the timeout has passed", () => {
  expect(stallsAfter(0.2, () => ({}))).toBe(2 + TICK);
});

test.each([0.5, 0.05, 0.002])("at %f m/s, it must make 15% of what was commanded", (speed) => {
  expect(stallsAfter(speed, (t) => ({ x: 0.16 * speed * t }))).toBe(Infinity);
  expect(stallsAfter(speed, (t) => ({ x: 0.14 * speed * t }))).toBe(2 + TICK);
});

test("exactly 15% is not enough", () => {
  expect(watch().isStalled({ ...ORIGIN, x: 0.6 }, 1, 4)).toBe(true);
});

test("a turn is measured at the corners", () => {
  expect(stallsAfter(0.25, (t) => ({ yaw: 0.16 * t }))).toBe(Infinity);
  expect(stallsAfter(0.25, (t) => ({ yaw: 0.14 * t }))).toBe(2 + TICK);
});

test("the timeout counts from when it last moved", () => {
  expect(stallsAfter(0.2, (t) => ({ x: 0.2 * Math.min(t, 3) }))).toBe(5 + TICK);
});

test.each([0.05, 0.1])("a pose that jitters by 4 mm does not hide a stall at %f m/s", (speed) => {
  expect(stallsAfter(speed, (t) => ({ x: 0.004 * ((t / TICK) % 2) }))).toBe(2 + TICK);
});

test("time in which it is not asked to move neither counts, nor starts the count again", () => {
  const stall = watch();
  expect(stall.isStalled(ORIGIN, 0.2, 1.5)).toBe(false);
  expect(stall.isStalled(ORIGIN, 0, 60)).toBe(false);
  expect(stall.isStalled(ORIGIN, 0.2, 0.5)).toBe(false);
  expect(stall.isStalled(ORIGIN, 0.2, 0.1)).toBe(true);
});
