import { describe, expect, test } from "vitest";
import { lidarBase, polar, testView, within } from "../../../test/support/lidar.js";
import { ObstacleMemory } from "./obstacle-memory.js";
import { BLIND, SHADOW } from "./scan.js";

/** A scan in which every beam reads `range`, or which a function of the bearing gives. */
const scan = (range, where?) => [
  testView(typeof range === "function" ? range : () => range, where),
  [],
];
/** A scan that has these returns. */
const showing = (returns, where?) => [testView(() => 5, where), returns];
const twice = (returns, where?) => [showing(returns, where), showing(returns, where)];

function remembered(...scans) {
  const memory = new ObstacleMemory(lidarBase());
  for (const [view, returns] of scans) memory.add(view, returns);
  return [...memory.points].map(({ point }) => point);
}

/** Whether a point that two scans showed is remembered after these further ones. */
const keeps = (point, ...scans) => remembered(...twice([point]), ...scans).length === 1;

describe("an obstacle 1 m away", () => {
  const post = [1, 0];

  test.each([BLIND, SHADOW, 0.5])("is remembered behind beams that read %f", (range) => {
    expect(remembered(showing([post]), scan(range), scan(range))).toEqual([post]);
  });

  test.each([Infinity, 5, 1])("is dropped once the beams read %f", (range) => {
    expect([keeps(post, scan(range)), keeps(post, scan(BLIND), scan(range))]).toEqual([
      false,
      false,
    ]);
  });

  test("is the same surface as a return less than 3 cm before it", () => {
    expect([keeps([1.029, 0], scan(1)), keeps([1.03, 0], scan(1))]).toEqual([false, true]);
  });

  test("is dropped if one of the beams beside it gets past, so that a walker leaves no trail", () => {
    expect(
      keeps(
        polar(1, 0.4),
        scan((degrees) => (degrees === 0 ? 0.5 : 5)),
      ),
    ).toBe(false);
  });

  test.each([1, -1])("is remembered just past the end of the field of view, on side %i", (side) => {
    const view = scan((degrees) => (Math.abs(degrees) <= 135 ? 5 : BLIND));
    const kept = [135.4, 135.6, 137, 140].map((degrees) => keeps(polar(1, side * degrees), view));
    expect(kept).toEqual([false, true, true, true]);
  });

  test.each([BLIND, SHADOW])(
    "is remembered in a gap of %f that is narrow enough to bridge",
    (gap) => {
      const view = scan((degrees) => (within(degrees, 0, 1) ? gap : 5));
      expect([keeps(polar(1, 0.5), view), keeps(polar(0.3, 0.5), view)]).toEqual([true, true]);
    },
  );

  test("is forgotten 30 s after it was last seen, as the free space around it is", () => {
    const after = (at) =>
      remembered(showing([post], { at: 1000 }), scan(BLIND, { at: 1100 }), scan(BLIND, { at }));
    expect([after(31_000), after(31_001)]).toEqual([[post], []]);
  });

  test("is forgotten beyond the memory's 3 m, the base's reach and range_min", () => {
    const from = (x) => keeps(post, scan(BLIND, { x, rangeMin: 0.25 }));
    expect([from(4.5), from(4.51)]).toEqual([true, false]);
  });

  test("is forgotten once the base stands on it", () => {
    expect([0.79, 0.81].map((x) => keeps(post, scan(BLIND, { x })))).toEqual([true, false]);
  });

  test("is kept once for each square centimetre, as it was last seen", () => {
    const scans = [
      showing([
        [1.001, 0],
        [1.011, 0],
      ]),
      scan(BLIND),
      [scan(BLIND)[0], [[1.009, 0]]],
      scan(BLIND),
    ];
    expect(remembered(...scans)).toEqual([
      [1.009, 0],
      [1.011, 0],
    ]);
  });
});

describe("a return that vanishes", () => {
  test.each([
    [0, 0.35],
    [0.12, 0.35],
    [0.5, 0.65],
  ])("with range_min %f is still there if it was nearer than %f m", (rangeMin, edge) => {
    const empty = scan(Infinity, { rangeMin });
    expect([edge - 0.001, edge].map((x) => keeps([x, 0], empty))).toEqual([true, false]);
  });

  test("as the base nears it is still there within 0.6 m, whatever range_min says", () => {
    const nearing = (x) => scan(Infinity, { x, rangeMin: 0 });
    expect([0.01, 0, -0.01].map((x) => keeps([0.5, 0], nearing(x)))).toEqual([true, false, false]);
    expect([0.11, 0.09].map((x) => keeps([0.7, 0], nearing(x)))).toEqual([true, false]);
  });

  test("stays for as long as the base is that near", () => {
    const later = (x) => keeps([0.3, 0], scan(Infinity), scan(Infinity, { at: 3_600_000, x }));
    expect([later(0), later(-0.06)]).toEqual([true, false]);
  });

  test("is gone only when real returns on both sides come from it or from behind it", () => {
    const between = (one, other) =>
      keeps(
        polar(0.3, 0.4),
        scan((degrees) => (degrees > 0 ? other : one)),
      );
    expect([between(5, 5), between(0.28, 0.28)]).toEqual([false, false]);
    expect([between(5, Infinity), between(5, 0.26), between(5, BLIND)]).toEqual([true, true, true]);
  });
});

describe("a return that only one scan had", () => {
  const speck = [0.3, 0];
  const leg = [speck, [0.3, 0.01], [0.3, 0.02]];
  /** How many of `returns` are left at time `at`, if the scan before theirs had `before`. */
  const left = (before, returns, at = 3001) =>
    remembered(
      showing(before),
      showing(returns, { at: 1000 }),
      scan(Infinity, { at: 1100 }),
      scan(Infinity, { at }),
    ).length;

  test("holds the base for 2 s, and no longer", () => {
    expect([left([], [speck], 3000), left([], [speck], 3001)]).toEqual([1, 0]);
  });

  test("may have been the very first scan's", () => {
    expect(remembered(showing([speck]), scan(Infinity), scan(Infinity, { at: 2001 }))).toEqual([]);
  });

  test("is a thin thing, and stays, if the scan before had a return within 6 cm", () => {
    expect(
      [0.059, 0.06].map((y) =>
        left(
          [
            [5, 5],
            [0.3, y],
          ],
          [speck],
        ),
      ),
    ).toEqual([1, 0]);
  });

  test("is a walker, and stays, if it is three returns wide and was within 0.4 m", () => {
    expect([0.69, 0.71].map((x) => left([[x, 0]], leg))).toEqual([3, 0]);
    expect(left([[0.69, 0]], [speck, [0.3, 0.01], [0.3, 0.08]])).toBe(0);
  });

  test("stays if it is hidden further off, where it cannot have vanished by being near", () => {
    expect(remembered(showing([[1, 0]]), scan(BLIND), scan(BLIND, { at: 2001 }))).toHaveLength(1);
  });

  test("does not take the place of an obstacle in the same spot", () => {
    const flicker = [scan(Infinity)[0], [[0.301, 0]]];
    expect(
      keeps([0.302, 0], scan(Infinity), flicker, scan(Infinity), scan(Infinity, { at: 9000 })),
    ).toBe(true);
  });
});
