import { expect, test } from "vitest";
import { Sweeps } from "./sweeps.js";

const scanOver = (seconds) => ({ time_increment: seconds / 100, ranges: new Float32Array(101) });
const SCAN = scanOver(0.2);

test.for([
  ["at its first ray", 1210, 1000],
  ["after its last ray", 1005, 800],
  ["in the middle", 1120, 920],
])("a scan that is stamped %s is dated from the start of its sweep", ([, now, start]) => {
  expect(new Sweeps().startOf(SCAN, 1000, now)).toBeCloseTo(start);
});

test("a lidar that stamps late is known for it when a scan is held up, but not for ever", () => {
  const sweeps = new Sweeps();
  sweeps.startOf(SCAN, 1000, 1005);
  expect(sweeps.startOf(SCAN, 1200, 1500)).toBeCloseTo(1000);
  for (let at = 2000; at < 12_000; at += 200) sweeps.startOf(SCAN, at, at + 210);
  expect(sweeps.startOf(SCAN, 12_000, 12_210)).toBe(12_000);
});

test("the way of the sweep makes no difference", () => {
  expect(new Sweeps().startOf(scanOver(-0.2), 1000, 1005)).toBeCloseTo(800);
});

test.for([0, 200, NaN, Infinity])("a sweep of %d s leaves the stamp as it is", (seconds) => {
  expect(new Sweeps().startOf(scanOver(seconds), 1000, 1005)).toBe(1000);
});
