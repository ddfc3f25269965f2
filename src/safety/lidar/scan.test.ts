import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { box, testBase, testScan } from "../../../test/support/base.js";
import { ORIGIN } from "../../geometry/pose.js";
import { Lidar } from "./lidar.js";
import { flawOf } from "./reading.js";
import { returnsOf, seesThrough } from "./scan.js";

const DEGREE = Math.PI / 180;
const base = testBase();
const wary = testBase({ lidars: { front: { noReturn: "unknown" } } });
function read(scan, profile = base) {
  const lidar = new Lidar("front", profile.lidars.front, profile);
  lidar.take({ ...scan, unfiltered: true }, ORIGIN, 0);
  return lidar.scan;
}
const near = (x, y) => [expect.closeTo(x, 1), expect.closeTo(y, 1)];
const mounted = (changes) => ({ mount: { x: 0, y: 0, yaw: 0, upsideDown: false, ...changes } });

describe("a return 2 m to the lidar's left lands in the right place", () => {
  const onTheLeft = (layout) => {
    const step = Math.abs(layout.angleIncrement ?? DEGREE);
    const range = (angle) => (Math.abs(angle - Math.PI / 2) < step / 2 ? 2 : Infinity);
    return returnsOf(read(testScan(range, layout)));
  };

  test.each([
    ["0 to 2π", {}, near(0, 2)],
    ["-π to π", { angleMin: -Math.PI }, near(0, 2)],
    ["a negative increment", { angleMin: Math.PI, angleIncrement: -0.0174 }, near(0, 2)],
    ["an odd count and start", { angleMin: 0.31, angleIncrement: 0.0271, beams: 231 }, near(0, 2)],
    ["turned a quarter", mounted({ yaw: Math.PI / 2 }), near(-2, 0)],
    ["turned a half, and set back", mounted({ yaw: Math.PI, x: -0.15 }), near(-0.15, -2)],
    ["upside down", mounted({ upsideDown: true }), near(0, -2)],
    ["upside down, from 1 rad", { ...mounted({ upsideDown: true }), angleMin: 1 }, near(0, -2)],
  ])("%s", (_, layout, point) => {
    expect(onTheLeft(layout)).toEqual([point]);
  });
});

test.each([0, Number.NaN, Infinity, 10.01])("a range of %f is no return", (range) => {
  // One driver's range_min is 0, which would put a range of 0 within its limits.
  const scan = testScan(() => range, { rangeMin: 0 });
  expect(returnsOf(read(scan))).toEqual([]);
  expect(seesThrough(read(scan), 9.9, 0)).toBe(true);
  expect(seesThrough(read(scan), 10.1, 0)).toBe(false);
  expect(seesThrough(read(scan, wary), 0.5, 0)).toBe(false);
});

test.each([-Infinity, 0.39])("a range of %f, under range_min, is right at the outline", (range) => {
  const scan = read(testScan((_, i) => (i === 0 ? range : Infinity), { rangeMin: 0.4 }));
  expect(returnsOf(scan)).toEqual([[expect.closeTo(0.205, 1.8), 0]]);
});

test("a return within the footprint or a mask is the robot's own, and hides what is behind it", () => {
  const ahead = (range, profile?) =>
    read(
      testScan((angle) => (Math.abs(angle) < 0.2 ? range : Infinity)),
      profile,
    );
  const masked = testBase({ masks: [box(0.2, -0.1, 0.4, 0.1)] });
  expect(returnsOf(ahead(0.199))).toEqual([]);
  expect(returnsOf(ahead(0.201))).not.toEqual([]);
  expect(returnsOf(ahead(0.399, masked))).toEqual([]);
  expect(returnsOf(ahead(0.401, masked))).not.toEqual([]);
  expect(seesThrough(ahead(0.199), 1, 0)).toBe(false);
});

test("space is seen up to a return, and only within the field of view", () => {
  const scan = read(testScan(() => 2, { angleMin: -135 * DEGREE, beams: 271 }));
  const sees = (degrees, range) =>
    seesThrough(scan, range * Math.cos(degrees * DEGREE), range * Math.sin(degrees * DEGREE));
  expect([sees(0, 1.99), sees(134.5, 1), sees(-134.5, 1)]).toEqual([true, true, true]);
  expect([sees(0, 2.01), sees(135.5, 1), sees(-135.5, 1)]).toEqual([false, false, false]);
});

test("lost beams are bridged while they span under 5 cm", () => {
  const scan = testScan((_, i) => (i === 90 || i === 91 ? Number.NaN : 5));
  const sees = (range) => seesThrough(read(scan, wary), -0.005 * range, range);
  expect([sees(0.8), sees(1.5)]).toEqual([true, false]);
});

test.each([
  [{ beams: 0 }, "has 0 beams"],
  [{ beams: 32_769 }, "has 32769 beams"],
  [{ angleIncrement: 0 }, "has invalid angles"],
  [{ angleIncrement: 2 }, "has invalid angles"],
  [{ angleMin: Number.NaN }, "has invalid angles"],
  [{ rangeMin: -1 }, "has invalid range limits"],
  [{ rangeMax: 0 }, "has invalid range limits"],
  [{ rangeMax: Number.NaN }, "has invalid range limits"],
  [{ at: Number.NaN }, "has no valid time or mount"],
  [{ beams: 32_768, angleIncrement: 0.0002 }, undefined],
])("the flaw of a scan with %o is: %s", (changes, flaw) => {
  expect(flawOf(testScan(() => 1, changes))).toBe(flaw);
});

test("any scan is either flawed, or gives returns that are numbers", () => {
  const number = fc.oneof(fc.float(), fc.float({ min: 0, max: 1.5 }));
  const scans = fc.record({
    angleMin: number,
    angleIncrement: number,
    rangeMin: number,
    rangeMax: number,
    ranges: fc.array(number, { maxLength: 30 }),
  });
  const property = fc.property(scans, (changes) => {
    const scan = { ...testScan(() => 1, { beams: 0 }), ...changes };
    return flawOf(scan) !== undefined || returnsOf(read(scan)).flat().every(Number.isFinite);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
