import { describe, expect, test } from "vitest";
import {
  DEGREE,
  lidarBase,
  polar,
  seenScan,
  testReading,
  within,
} from "../../../test/support/lidar.js";
import { flawOf, markShadows, readBeams } from "./reading.js";
import { BLIND, returnsOf, SHADOW } from "./scan.js";

const { PI } = Math;
const box = (left, bottom, right, top) => [
  [left, bottom],
  [right, bottom],
  [right, top],
  [left, top],
];

test.each([
  [{}, undefined],
  [{ count: 0 }, "has 0 beams"],
  [{ count: 32_769 }, "has 32769 beams"],
  [{ count: 32_768, angleIncrement: PI / 16_384 }, undefined],
  [{ angleIncrement: PI / 16_385 }, "has invalid angles"],
  [{ angleIncrement: 0 }, "has invalid angles"],
  [{ angleIncrement: -PI / 2 }, undefined],
  [{ angleIncrement: 1.58 }, "has invalid angles"],
  [{ angleIncrement: NaN }, "has invalid angles"],
  [{ angleMin: NaN }, "has invalid angles"],
  [{ rangeMin: 0 }, undefined],
  [{ rangeMin: -1 }, "has invalid range limits"],
  [{ rangeMax: 0.05 }, "has invalid range limits"],
  [{ rangeMax: NaN }, "has invalid range limits"],
  [{ at: NaN }, "has no valid time or mount"],
  [{ mount: { yaw: Infinity } }, "has no valid time or mount"],
])("the flaw of a scan with %o is: %s", ({ count = 1, ...changes }, flaw) => {
  const reading = testReading(() => 1, { count: 0, ranges: new Float32Array(count), ...changes });
  expect(flawOf(reading)).toBe(flaw);
});

test.each([
  ["0 to 2π", {}, [0, 2]],
  ["-π to π", { angleMin: -PI }, [0, 2]],
  ["clockwise", { angleMin: PI, angleIncrement: -DEGREE }, [0, 2]],
  ["over 270°", { angleMin: -135 * DEGREE, angleIncrement: DEGREE / 2, count: 541 }, [0, 2]],
  ["turned a quarter", { mount: { yaw: PI / 2 } }, [-2, 0]],
  ["turned a half, and off centre", { mount: { yaw: PI, x: -0.15, y: 0.1 } }, [-0.15, -1.9]],
  ["upside down", { mount: { upsideDown: true } }, [0, -2]],
  [
    "upside down and turned",
    { mount: { upsideDown: true, yaw: PI / 2 }, angleMin: PI / 4 },
    [2, 0],
  ],
])("a return 2 m to the lidar's left lands in the right place: %s", (_, layout, point) => {
  const reading = testReading((degrees) => (degrees === 90 ? 2 : Infinity), layout);
  expect(returnsOf(readBeams(reading, lidarBase()))).toEqual([
    point.map((value) => expect.closeTo(value, 6)),
  ]);
});

test("what lies outside the field of view is blind, and a beam past the whole turn is kept", () => {
  const beamsOf = (count) => [
    ...readBeams(
      testReading(() => 2, { count, angleIncrement: -PI / 2 }),
      lidarBase(),
    ).beams,
  ];
  expect([beamsOf(3), beamsOf(5)]).toEqual([
    [2, 2, 2, BLIND],
    [2, 2, 2, 2, 2],
  ]);
});

/** What a value means in the one beam of a scan, which points straight ahead by default. */
function meaningOf(range, { masks = [], ...changes } = {}) {
  const reading = testReading(() => 0, { count: 0, ranges: [range], ...changes });
  return readBeams(reading, lidarBase({ masks })).beams[0];
}
const near = (range) => expect.closeTo(range, 5);

test.each([
  [0, 0, Infinity],
  [0, 0.3, Infinity],
  [Infinity, 0.3, Infinity],
  [NaN, 0.3, NaN],
  [9, 0.3, NaN],
  [8, 0.3, 8],
  [0.25, 0.25, 0.25],
  [-1, 0, NaN],
])("a range of %f, with range_min %f and range_max 8, is read as %f", (range, rangeMin, beam) => {
  expect(meaningOf(range, { rangeMin })).toBe(beam);
});

describe("under range_min", () => {
  const onTheNose = { mount: { x: 0.2 }, rangeMin: 0.105 };

  test("a value of less than 5 cm is an error code, and no obstacle", () => {
    expect([0.007, 0.049, 0.05].map((range) => meaningOf(range, onTheNose))).toEqual([
      NaN,
      NaN,
      near(0.005),
    ]);
  });

  test("there are no codes above a range_min of less than 5 cm", () => {
    const fine = { ...onTheNose, rangeMin: 0.02 };
    expect([0.019, 0.02].map((range) => meaningOf(range, fine))).toEqual([NaN, near(0.02)]);
  });

  test.each([-Infinity, 0.39])("%f is something right at the outline", (range) => {
    expect(meaningOf(range, { rangeMin: 0.405 })).toEqual(near(0.205));
    expect(meaningOf(range, { rangeMin: 0.405, angleMin: PI / 2 })).toEqual(near(0.155));
    expect(meaningOf(range, { rangeMin: 7 })).toBeLessThan(0.211);
  });

  test("something at a lidar outside the outline is still a return", () => {
    expect(meaningOf(-Infinity, { mount: { x: 0.3 }, rangeMin: 0.02 })).toEqual(near(0.01));
  });

  test("-Inf is the robot itself, if all that is too close lies within it or meets a mask", () => {
    expect(meaningOf(-Infinity, { rangeMin: 0.19 })).toBe(SHADOW);
    expect(meaningOf(-Infinity, { rangeMin: 0.4, masks: [box(0.3, -0.1, 0.35, 0.1)] })).toBe(
      SHADOW,
    );
    expect(meaningOf(-Infinity, { rangeMin: 0.405, masks: [box(0.3, 0.1, 0.35, 0.2)] })).toEqual(
      near(0.205),
    );
  });
});

describe("a return is the robot's own", () => {
  test("within the footprint, wherever the lidar is", () => {
    expect([0.199, 0.201].map((range) => meaningOf(range))).toEqual([SHADOW, near(0.201)]);
    const atTheBack = { mount: { x: -0.19 } };
    expect([0.389, 0.391].map((range) => meaningOf(range, atTheBack))).toEqual([
      SHADOW,
      near(0.391),
    ]);
  });

  test("within a mask, at that bearing alone", () => {
    const base = lidarBase({ masks: [box(-0.01, 0.6, 0.01, 0.8)] });
    const shadows = (range, mount?) =>
      [
        ...readBeams(
          testReading(() => range, { mount }),
          base,
        ).beams,
      ].flatMap((beam, i) => (beam === SHADOW ? i : []));
    expect([0.59, 0.61, 0.79, 0.81].map((range) => shadows(range))).toEqual([[], [90], [90], []]);
    expect(shadows(0.7, { upsideDown: true })).toEqual([270]);
  });
});

describe("a blind beam is the shadow of a post", () => {
  function shadowsOf(mask, range, layout?) {
    const scan = seenScan(range, layout);
    markShadows(scan, [mask]);
    const bearings = seenScan((degrees) => degrees, layout).beams;
    return [...bearings].filter((_, i) => scan.beams[i] === SHADOW).sort((a, b) => a - b);
  }
  const post = (from, to) => [polar(0.3, (from + to) / 2 + 0.2), polar(0.2, from), polar(0.2, to)];

  test("if it points at the post's mask", () => {
    expect(shadowsOf(post(39.5, 42.5), () => BLIND)).toEqual([40, 41, 42]);
    expect(shadowsOf(post(178.5, 181.5), () => BLIND)).toEqual([-180, -179, 179]);
  });

  test("as seen from a lidar that is off centre, turned and clockwise", () => {
    const layout = { origin: { x: 0.1, y: -0.1, yaw: PI / 2 }, increment: -DEGREE };
    const mask = post(39.5, 42.5).map(([x, y]) => [x + 0.1, y - 0.1]);
    expect(shadowsOf(mask, () => BLIND, layout)).toEqual([40, 41, 42]);
  });

  test("but not if it only grazes the mask", () => {
    expect(shadowsOf([[0.2, 0], [0.3, 0], polar(0.2, 2.5)], () => BLIND)).toEqual([1, 2]);
  });

  test("and a beam that gets past the post stays as it is", () => {
    expect(shadowsOf(post(39.5, 42.5), (degrees) => (within(degrees, 40, 41) ? 3 : BLIND))).toEqual(
      [42],
    );
  });
});

test("any scan is either flawed, or gives returns that are numbers", () => {
  const odd = [NaN, Infinity, -Infinity, -1, 0, 1e-30, 0.3, 1.5, 1e30];
  for (const angleIncrement of odd) {
    for (const rangeMin of odd) {
      for (const rangeMax of odd) {
        const reading = testReading(() => 0, {
          count: 0,
          ranges: odd,
          angleIncrement,
          rangeMin,
          rangeMax,
        });
        if (flawOf(reading)) continue;
        expect(returnsOf(readBeams(reading, lidarBase())).flat().every(Number.isFinite)).toBe(true);
      }
    }
  }
});
