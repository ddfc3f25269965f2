import { describe, expect, test } from "vitest";
import { DEGREE, lidarBase, polar, testReading, within } from "../../../test/support/lidar.js";
import { Lidar } from "./lidar.js";

const near = (point) => point.map((value) => expect.closeTo(value, 6));
const room = () => 2;
const roomWith = (from, to, value) => (degrees) => (within(degrees, from, to) ? value : 2);

function lidarWith({ masks = [], ...changes } = {}) {
  const settings = { noReturn: "free", unfiltered: false, timeout: 0.3, ...changes };
  return new Lidar("front", settings, lidarBase({ masks }));
}

function take(lidar, range, { x = 0, y = 0, yaw = 0, travelled = 0, ...changes } = {}) {
  lidar.take(testReading(range, changes), { x, y, yaw }, travelled);
  return lidar;
}
const rememberedBy = (lidar) => [...lidar.remembered].map(({ point }) => point);

test("before its first scan it shows nothing, and forbids motion", () => {
  const lidar = lidarWith();
  expect(lidar).toMatchObject({
    kind: "lidar",
    readAt: -Infinity,
    visible: [],
    scan: undefined,
    hint: undefined,
  });
  expect([lidar.isKnownFree([1, 0]), lidar.covers([1, 0])]).toEqual([false, false]);
  expect(lidar.trouble(0)).toBe("has sent no scan");
});

test("what it sees is placed by its mount and by where the base was", () => {
  const post = (degrees) => (degrees === 0 ? 2 : Infinity);
  const where = { x: 3, y: 4, yaw: Math.PI / 2, mount: { x: 0.1, yaw: Math.PI / 2 } };
  const lidar = take(lidarWith({ unfiltered: true }), post, { ...where, at: 50 });
  expect(lidar).toMatchObject({
    readAt: 50,
    visible: [near([1, 4.1])],
    scan: { origin: { x: 3, y: 4.1 } },
  });
  expect([1.1, 0.9].map((x) => lidar.isKnownFree([x, 4.1]))).toEqual([true, false]);
});

describe("it forbids motion", () => {
  test("when its scan is older than its timeout, or as far in the future", () => {
    const lidar = take(lidarWith(), room, { at: 1000 });
    const silent = "has been silent for over 0.3 s";
    expect([699, 700, 1300, 1301].map((now) => lidar.trouble(now))).toEqual([
      silent,
      undefined,
      undefined,
      silent,
    ]);
  });

  test("from a flawed scan until the next good one", () => {
    const lidar = take(take(lidarWith(), room), room, { at: 100, rangeMin: -1 });
    expect([lidar.trouble(100), lidar.readAt]).toEqual([
      "sent a scan that has invalid range limits",
      0,
    ]);
    expect(take(lidar, room, { at: 200 }).trouble(200)).toBeUndefined();
  });

  test("when it sees nothing at all, unless the profile has a speed for that", () => {
    const empty = (settings?) => take(lidarWith(settings), () => Infinity);
    expect([empty().speedLimit, empty().trouble(0)]).toEqual([
      0,
      expect.stringContaining("set its emptyScanSpeed"),
    ]);
    const inAHall = empty({ emptyScanSpeed: 0.1 });
    expect([inAHall.speedLimit, inAHall.trouble(0)]).toEqual([0.1, undefined]);
    expect(take(inAHall, room).speedLimit).toBe(Infinity);
  });

  test("after a jump of odometry, until it has looked again", () => {
    const lidar = take(take(lidarWith(), room), roomWith(0, 10, 1), { at: 100 });
    expect(rememberedBy(lidar)).not.toEqual([]);
    lidar.forget();
    expect([lidar.visible, rememberedBy(lidar), lidar.isKnownFree([-1, 0])]).toEqual([
      [],
      [],
      false,
    ]);
    expect(lidar.trouble(100)).toBe("has yet to see anything since odometry jumped");
    // The same ranges from another pose are not the lidar's fault.
    expect(take(lidar, roomWith(0, 10, 1), { at: 200, x: 5 }).trouble(200)).toBeUndefined();
  });
});

test("a scan that is older than the last is dropped, and one of the same time is not", () => {
  const wallAfter = (at) => take(take(lidarWith(), room, { at: 100 }), () => 1, { at }).visible[0];
  expect([wallAfter(99), wallAfter(100)]).toEqual([
    [2, 0],
    [1, 0],
  ]);
});

describe("the same ranges again", () => {
  const frozen = () => take(take(lidarWith(), room), room, { at: 100, x: 0.011 });

  test.each(["x", "yaw"])("count as silence once the base has moved by 0.01 in %s", (axis) => {
    const lidar = lidarWith();
    const times = [0, 0.005, 0.01, 0.011].map(
      (value, at) => take(lidar, room, { at, [axis]: value }).readAt,
    );
    expect(times).toEqual([0, 1, 2, 2]);
  });

  test("are named as the trouble when the timeout has passed", () => {
    expect(frozen().trouble(301)).toBe("is frozen: it repeats one scan though the base has moved");
  });

  test("stay silence if the base comes back, and end when one range changes", () => {
    expect(take(frozen(), room, { at: 200 }).readAt).toBe(0);
    expect(take(frozen(), roomWith(9, 9, 2.001), { at: 200, x: 0.011 }).readAt).toBe(200);
  });

  test("are a new scan if there is one more of them", () => {
    expect(take(frozen(), room, { at: 200, x: 0.011, count: 361 }).readAt).toBe(200);
  });

  test("are to be expected in an empty hall", () => {
    expect(
      take(
        take(lidarWith(), () => 0),
        () => 0,
        { at: 100, x: 1 },
      ).readAt,
    ).toBe(100);
  });
});

describe.each([NaN, 9, 0, Infinity, 0.004])("a sector that reads %f", (value) => {
  const sees = (lidar, degrees) => [
    lidar.isKnownFree(polar(1, degrees)),
    lidar.covers(polar(1, degrees)),
  ];

  test.each([0, 90, 180, -90])("around %i° is unseen, from the start or from mid-run", (side) => {
    const blanked = roomWith(side - 45, side + 45, value);
    const fromStart = take(lidarWith(), blanked);
    expect([sees(fromStart, side), sees(fromStart, side + 50)]).toEqual([
      [false, false],
      [true, true],
    ]);
    const fromMidRun = take(take(lidarWith(), room), blanked, { at: 100 });
    expect(rememberedBy(fromMidRun)).toContainEqual(near(polar(2, side)));
    expect(sees(take(fromMidRun, blanked, { at: 30_001 }), side)).toEqual([false, false]);
  });

  test("is free if the profile or the driver says that nothing is filtered, and no return means free", () => {
    const open = roomWith(135, -135, value);
    expect(sees(take(lidarWith({ unfiltered: true }), open), 180)).toEqual([true, true]);
    expect(sees(take(lidarWith(), open, { unfiltered: true }), 180)).toEqual([true, true]);
    const wary = take(lidarWith({ unfiltered: true, noReturn: "unknown" }), open);
    expect([sees(wary, 180), sees(wary, 0)]).toEqual([
      [false, false],
      [true, false],
    ]);
  });
});

test.each([
  ["free", "unfiltered to true"],
  ["unknown", "noReturn to free"],
])("with noReturn %s, the hint names the blind sectors and says to set %s", (noReturn, fix) => {
  const range = (degrees) => (within(degrees, 60, 70) ? NaN : roomWith(135, -135, NaN)(degrees));
  expect(take(lidarWith({ noReturn }), range).hint).toBe(
    `the lidar "front" has had no return from 60° to 70° or from 135° to -135°; if that is open space, set base.lidars.front.${fix}, and if a post on the robot hides it, add that to base.masks`,
  );
});

test("an upside-down lidar's blind sector is named as the base has it", () => {
  const lidar = take(lidarWith(), roomWith(60, 100, NaN), { mount: { upsideDown: true } });
  expect(lidar.blindSectors).toEqual([{ from: -100, to: -60 }]);
});

test("a 270° lidar does not cover its back, and knows it free only after driving", () => {
  const layout = { angleMin: -135 * DEGREE, count: 271 };
  const lidar = take(lidarWith(), room, layout);
  expect([lidar.isKnownFree([-0.5, 0]), lidar.hint]).toEqual([false, undefined]);
  take(lidar, () => 1.9, { ...layout, at: 100, x: 1, travelled: 1 });
  expect([lidar.isKnownFree([0.5, 0]), lidar.covers([-0.5, 0])]).toEqual([true, false]);
  take(lidar, room, { ...layout, at: 200, x: 1, travelled: 3.01 });
  expect(lidar.isKnownFree([0.5, 0])).toBe(false);
});

test("the 9 cm behind a blanked post are bridged only if the post has a mask", () => {
  const masks = [[polar(0.1, 82.5), polar(0.1, 97.5), [0, 0.12]]];
  const seesBehind = (settings?) =>
    take(lidarWith(settings), roomWith(83, 97, NaN)).isKnownFree([0, 0.35]);
  expect([seesBehind({ masks }), seesBehind()]).toEqual([true, false]);
});

test.each([NaN, 0, Infinity, 0.004])(
  "a post that turns to %f in an undeclared blind zone stays",
  (value) => {
    const lidar = lidarWith();
    // The post is 0.6 m from the start, and the lidar is blind within 0.3 m.
    for (const [at, x] of [0, 0.1, 0.2, 0.28, 0.35].entries()) {
      take(lidar, roomWith(0, 0, x > 0.3 ? value : 0.6 - x), { at, x, rangeMin: 0.005 });
    }
    take(lidar, roomWith(0, 0, value), { at: 60_000, x: 0.35, rangeMin: 0.005 });
    expect(rememberedBy(lidar)).toEqual([near([0.6, 0])]);
    expect(rememberedBy(take(lidar, room, { at: 60_100, x: 0.35 }))).toEqual([]);
  },
);

test("it shows somebody who walks by", () => {
  const lidar = take(take(lidarWith(), room), roomWith(10, 12, 1), { at: 300 });
  expect([lidar.moving.length, lidar.walkerSeenAt]).toEqual([3, -Infinity]);
  expect(take(lidar, roomWith(30, 32, 1), { at: 600 }).walkerSeenAt).toBe(600);
});
