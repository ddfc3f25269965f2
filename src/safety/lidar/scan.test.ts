import { describe, expect, test } from "vitest";
import { DEGREE, polar, seenScan, within } from "../../../test/support/lidar.js";
import { BLIND, beamsAround, isReturn, returnsOf, SHADOW, seesThrough } from "./scan.js";

const near = (point) => point.map((value) => expect.closeTo(value, 6));
const origin = { x: 1, y: -2, yaw: 30 * DEGREE };
const fromOrigin = (range, degrees) => polar(range, degrees).map((value, i) => value + [1, -2][i]);

test("only a measured range is a return", () => {
  expect([0.01, 8, Infinity, BLIND, SHADOW, NaN].filter(isReturn)).toEqual([0.01, 8]);
});

describe("the points of a scan", () => {
  test.each([DEGREE, -DEGREE])("lie where the beams end, with a step of %f rad", (increment) => {
    const range = (degrees) => ({ 30: 3, 120: 2, 121: SHADOW, 122: BLIND })[degrees] ?? Infinity;
    const points = returnsOf(seenScan(range, { origin, increment }));
    expect(points).toEqual([near(fromOrigin(3, 30)), near(fromOrigin(2, 120))]);
  });

  test("are thinned out to 1% of their range apart", () => {
    // A beam is 0.44% of its range from the next, so each third one is kept.
    const scan = seenScan(() => 4, { increment: DEGREE / 4 });
    expect([returnsOf(scan).length, returnsOf(scan, 0).length]).toEqual([480, 1440]);
    expect(returnsOf(scan, DEGREE / 4)).toHaveLength(1440);
  });

  test("include a thin post just before a wall", () => {
    const hasPost = (range) => {
      const scan = seenScan((degrees) => (degrees === 0.25 ? range : 4), { increment: DEGREE / 4 });
      return returnsOf(scan).some((point) => Math.hypot(...point) < 3.99);
    };
    expect([hasPost(3.96), hasPost(3.97)]).toEqual([true, false]);
  });
});

test.each([DEGREE, -DEGREE])("a point is judged by the beams beside it, at %f rad", (increment) => {
  const scan = seenScan((degrees) => 200 + degrees, { origin, increment });
  const around = (degrees) => beamsAround(scan, ...fromOrigin(2, degrees));
  const distance = expect.closeTo(2);
  expect(around(100.4)).toEqual({ distance, shorter: 300, longer: 301, nearest: 300 });
  expect(around(-100.4)).toEqual({ distance, shorter: 99, longer: 100, nearest: 100 });
  expect(around(29.9)).toEqual({ distance, shorter: 229, longer: 230, nearest: 230 });
  expect(around(30.1)).toEqual({ distance, shorter: 230, longer: 231, nearest: 230 });
});

describe("space is seen through", () => {
  const sees = (scan, range, degrees, beyond?) =>
    seesThrough(scan, ...polar(range, degrees), beyond);
  const withGap = (from, to, value, layout?) =>
    seenScan((degrees) => (within(degrees, from, to) ? value : 5), layout);

  test("up to a return, or up to range_max", () => {
    expect(
      [1.99, 2].map((range) =>
        sees(
          seenScan(() => 2),
          range,
          0,
        ),
      ),
    ).toEqual([true, false]);
    expect(
      [7.99, 8].map((range) =>
        sees(
          seenScan(() => Infinity),
          range,
          0,
        ),
      ),
    ).toEqual([true, false]);
    expect(
      [0.49, 0.5].map((beyond) =>
        sees(
          seenScan(() => 2),
          1.5,
          0,
          beyond,
        ),
      ),
    ).toEqual([true, false]);
  });

  test("only if the beams on both sides pass it", () => {
    const post = withGap(90, 90, 1);
    expect([88.5, 89.5, 90.5, 91.5].map((degrees) => sees(post, 2, degrees))).toEqual([
      true,
      false,
      false,
      true,
    ]);
  });

  test("only within the field of view", () => {
    const scan = withGap(136, -136, BLIND);
    expect([134.5, -134.5, 135.5, -135.5, 180].map((degrees) => sees(scan, 1, degrees))).toEqual([
      true,
      true,
      false,
      false,
      false,
    ]);
  });

  // Two beams are 2° wide, which is 5 cm at 1.43 m and 12 cm at 3.44 m.
  test.each([
    ["lost beams that span under 5 cm", BLIND, 1.42, 1.44],
    ["a shadow that spans under 12 cm", SHADOW, 3.43, 3.45],
  ])("across %s", (_, value, bridged, tooFar) => {
    for (const increment of [DEGREE, -DEGREE]) {
      const scan = withGap(0, 1, value, { increment });
      for (const degrees of [-0.5, 0.5, 1.5]) {
        expect([sees(scan, bridged, degrees), sees(scan, tooFar, degrees)]).toEqual([true, false]);
      }
    }
  });

  test("across no gap of 45°, however near to the lidar", () => {
    expect([44, 45].map((to) => sees(withGap(1, to, SHADOW), 0.05, 20))).toEqual([true, false]);
  });

  test("across a gap only as far as the beams beside it go", () => {
    const scan = seenScan((degrees) => ({ 9: 0.5, 10: BLIND, 11: BLIND })[degrees] ?? 5);
    expect([sees(scan, 0.49, 11.5), sees(scan, 0.51, 11.5)]).toEqual([true, false]);
  });
});
