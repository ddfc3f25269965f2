import { describe, expect, test } from "vitest";
import { DEGREE, seenScan, within } from "../../../test/support/lidar.js";
import { Coverage } from "./coverage.js";
import { BLIND, SHADOW } from "./scan.js";

/** A room with walls 2 m off, in which each `[from, to, value]` replaces a sector. */
const room =
  (...sectors) =>
  (degrees) =>
    (sectors.findLast(([from, to]) => within(degrees, from, to)) ?? [0, 0, 2])[2];

/** The blind sectors after these scans, as `[from, to]`. */
function blindAfter(scans, layout = {}) {
  const coverage = new Coverage();
  for (const range of scans) coverage.resolve(seenScan(range, layout), Infinity, false);
  return coverage.blindSectors.map(({ from, to }) => [from + 0, to + 0]);
}

test("before any scan, it names no sector", () => {
  expect(blindAfter([])).toEqual([]);
});

test.each([
  [Infinity, false, [2, Infinity, BLIND, SHADOW, BLIND]],
  [Infinity, true, [2, Infinity, Infinity, SHADOW, BLIND]],
  [BLIND, true, [2, BLIND, BLIND, SHADOW, BLIND]],
])("with no return as %f and unfiltered %s, the beams become %o", (noReturn, unfiltered, beams) => {
  const coverage = new Coverage();
  coverage.resolve(seenScan(room([92, 94, NaN])), noReturn, unfiltered);
  const scan = seenScan(room([91, 92, NaN], [93, 93, SHADOW], [94, 94, BLIND]));
  coverage.resolve(scan, noReturn, unfiltered);
  expect([...scan.beams.slice(90, 95)]).toEqual(beams);
});

describe("a sector that has never had a return", () => {
  test.each([
    [-45, 45],
    [45, 135],
    [135, -135],
    [-135, -45],
  ])("is unseen from %i° to %i°, for as long as that lasts", (from, to) => {
    for (const value of [NaN, Infinity]) {
      const blanked = room([from, to, value]);
      expect(blindAfter([blanked, blanked, blanked])).toEqual([[from, to]]);
    }
  });

  test.each([
    ["runs clockwise", { increment: -DEGREE }],
    ["starts within the sector", { origin: { x: 0, y: 0, yaw: 100 * DEGREE } }],
    ["starts where the sector ends", { origin: { x: 0, y: 0, yaw: 120 * DEGREE } }],
    ["has a beam for each 2°", { increment: 2 * DEGREE }],
    ["sends its first beams twice", { count: 370 }],
  ])("has the same name if the lidar %s", (_, layout) => {
    expect(blindAfter([room([60, 120, NaN])], layout)).toEqual([[60, 120]]);
  });

  test("leaves out a degree that it shares with a return", () => {
    expect(blindAfter([room([60, 120, NaN])], { increment: DEGREE / 4 })).toEqual([[61, 119]]);
  });

  test("is the whole turn, if no beam has ever worked", () => {
    expect(blindAfter([() => NaN])).toEqual([[0, -1]]);
  });

  test("is named from 4° wide", () => {
    expect(blindAfter([room([60, 62, NaN], [90, 93, NaN])])).toEqual([[90, 93]]);
    expect(blindAfter([room([90, 92, NaN])], { increment: 2 * DEGREE })).toEqual([[90, 92]]);
  });

  test("shrinks by each bearing that has had one since, and no other", () => {
    const blanked = room([60, 120, NaN]);
    const post = room([60, 120, NaN], [80, 89, 1]);
    expect(blindAfter([blanked, post, blanked])).toEqual([
      [60, 79],
      [90, 120],
    ]);
  });

  test("is not vouched for by the robot's own parts", () => {
    expect(blindAfter([room([60, 80, SHADOW]), room([60, 80, NaN])])).toEqual([[60, 80]]);
  });
});

describe("a sector that loses its returns", () => {
  test.each([NaN, Infinity])("to %f is unseen if 45° go at once, until they are back", (value) => {
    const [narrow, wide] = [room([100, 143, value]), room([100, 144, value])];
    expect(blindAfter([room(), narrow])).toEqual([]);
    expect(blindAfter([room(), wide, wide])).toEqual([[100, 144]]);
    expect(blindAfter([room(), wide, room(), narrow])).toEqual([]);
  });

  test("is open space if they go bit by bit", () => {
    expect(blindAfter([room(), room([100, 139, NaN]), room([100, 179, NaN])])).toEqual([]);
  });

  test("at once is no blank if the lidar has changed to a shorter range", () => {
    const coverage = new Coverage();
    coverage.resolve(seenScan(room()), Infinity, false);
    coverage.resolve({ ...seenScan(room([90, 180, Infinity])), rangeMax: 1.9 }, Infinity, false);
    expect(coverage.blindSectors).toEqual([]);
  });

  test("at once takes the open space beside it along", () => {
    expect(blindAfter([room(), room([90, 99, NaN]), room([90, 150, NaN])])).toEqual([[90, 150]]);
  });

  test("at once is unseen ahead too, however much it looks like a hall", () => {
    const [half, more] = [room([-100, 100, Infinity]), room([-100, 160, Infinity])];
    expect(blindAfter([room(), half, half])).toEqual([[-100, 100]]);
    expect(blindAfter([room(), half, more])).toEqual([[-100, 160]]);
  });

  test("for one empty scan leaves the corridor ahead open afterwards", () => {
    const corridor = room([-10, 10, Infinity]);
    expect(blindAfter([corridor, () => Infinity, corridor])).toEqual([]);
  });
});

describe("a robot that has had no return from ahead", () => {
  const isOpen = (...sectors) => blindAfter([room(...sectors)], { rangeMax: 10 }).length === 0;

  test("may drive towards a gap of under 30°", () => {
    expect([isOpen([-14, 14, Infinity]), isOpen([-14, 15, Infinity])]).toEqual([true, false]);
  });

  test("takes it as open only if it comes within 40° of straight ahead", () => {
    const gaps = [
      [40, 60],
      [41, 60],
      [-60, -40],
      [-60, -41],
    ];
    expect(gaps.map((gap) => isOpen([...gap, Infinity]))).toEqual([true, false, true, false]);
  });

  test.each([-31, 31])(
    "may drive into a wide gap if the wall at %i° fades out of range",
    (edge) => {
      const fadesAt = (range) => isOpen([-30, 30, Infinity], [edge, edge, range]);
      expect([fadesAt(7.01), fadesAt(7)]).toEqual([true, false]);
    },
  );

  test("may drive into a hall, where most beams have no return", () => {
    expect([isOpen([-90, 90, Infinity]), isOpen([-89, 90, Infinity])]).toEqual([true, false]);
  });

  test("takes nothing as open that reads as a filter's work", () => {
    expect(isOpen([-10, 10, NaN])).toBe(false);
    expect(blindAfter([room([-100, 100, Infinity], [10, 30, NaN])])).toEqual([[10, 30]]);
    expect(blindAfter([room([-180, 179, Infinity], [135, -135, NaN])])).toEqual([[135, -135]]);
  });

  test("does not take the space behind it as open along with the hall ahead", () => {
    expect(blindAfter([room([100, 80, Infinity])])).toEqual([[121, -121]]);
  });

  test("is left to the profile's speed for empty scans if it has had no return at all", () => {
    expect(blindAfter([() => Infinity])).toEqual([]);
  });
});
