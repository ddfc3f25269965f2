import { expect, test } from "vitest";
import { FREE, OCCUPIED, UNKNOWN } from "../../protocol/sensors.js";
import { batteryGauge, gridOf, isActive } from "./readings.js";
import { stampOf } from "./ros-node.js";
import { Stamps } from "./stamps.js";

test("a battery's scale is kept once it is known", () => {
  const gauge = batteryGauge(undefined);
  expect([0.5, 1.02, 117, 0.9, Number.NaN].map(gauge)).toEqual([0.5, 1, 1, 0.9 / 100, null]);
  expect(batteryGauge(100)(0.5)).toBe(0.005);
  expect([80, 0.5].map(batteryGauge(1))).toEqual([1, 0.5]);
});

test.for([
  [{ data: true }, "data", [true], true],
  [{ data: false }, "data", [true], false],
  [{ data: 1 }, "data", [true], true],
  [{ data: false }, "data", [false], true],
  [{ data: false }, "dta", [true], true],
  [{ detections: [] }, "detections.type", [1], false],
  [{ detections: [{ type: 0 }, { type: 2 }] }, "detections.type", [1], false],
  [{ detections: [{ type: 0 }, { type: 2 }] }, "detections.type", [2], true],
  [{ cliffs: Uint8Array.of(0, 1) }, "cliffs", [1], true],
  [{ mode: "run" }, "mode", ["halt"], false],
] as const)("hazard %j at %s, active when %j: %s", ([message, field, values, active]) => {
  expect(isActive(message, { field, activeWhen: [...values] })).toBe(active);
});

test("a map keeps unknown apart from free, and a malformed one is refused", () => {
  const origin = { position: { x: 1, y: 2, z: 0 }, orientation: { x: 0, y: 0, z: 0, w: 1 } };
  const info = { resolution: 0.05, width: 2, height: 2, origin };
  const { cells } = gridOf({ info, data: Int8Array.of(-1, 0, 64, 100) });
  expect([...cells]).toEqual([UNKNOWN, FREE, FREE, OCCUPIED]);
  expect(() => gridOf({ info, data: Int8Array.of(0) })).toThrow("invalid");
});

test("a message is as old as its stamp, however promptly it arrives", () => {
  const stamps = new Stamps();
  expect(stamps.ageOf(stampOf(10_000), 11_500)).toBe(1500);
  expect(stamps.trouble).toContain("1.50 s old");
  expect(stamps.ageOf(stampOf(11_500), 11_450)).toBe(0);
  expect(stamps.trouble).toBeUndefined();
});

test("stamps that repeat or lie ahead are not used, and a clock may be set back", () => {
  const stamps = new Stamps();
  const ages = [
    [5000, 5000],
    [5000, 5000],
    [9000, 5100],
    [1000, 1000],
    [1100, 1100],
    [1200, 0],
  ].map(([stamp, now]) => stamps.ageOf(stampOf(stamp), now));
  expect(ages).toEqual([0, undefined, undefined, undefined, 0, undefined]);
  expect(stamps.trouble).toContain("/clock");
});
