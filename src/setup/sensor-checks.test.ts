import { describe, expect, test } from "vitest";
import { testBase } from "../../test/support/base.js";
import { scansAmong } from "../../test/support/scans.js";
import { ORIGIN } from "../geometry/pose.js";
import { STILL } from "../geometry/velocity.js";
import { findPosts } from "./own-parts.js";
import { Replay } from "./replay.js";
import { timeoutFor } from "./timing.js";
import { checkTwist } from "./twist-check.js";
import { checkView } from "./view-checks.js";

const has = (pattern) => expect.stringMatching(pattern);

/** Two seconds of these scans, with odometry at 20 Hz that `odometryAt` gives by the second. */
function replayOf(scans, base = testBase(), odometryAt = (_: number) => ({})) {
  const odometry = Array.from({ length: 41 }, (_, index) => {
    const at = 50 * index;
    return {
      arrivedAt: at,
      odometry: { at, pose: ORIGIN, twist: STILL, ...odometryAt(at / 1000) },
    };
  });
  const readings = [...odometry, ...scans.map((scan) => ({ arrivedAt: scan.at, scan }))];
  return new Replay(
    base,
    readings.toSorted((a, b) => a.arrivedAt - b.arrivedAt),
    2000,
  );
}

describe("a lidar's trouble lasts", () => {
  const scans = scansAmong([]);
  const lastingIn = (replay) => replay.logOf(replay.surroundings.lidars[0]).lasting;
  const lasting = (kept) => lastingIn(replayOf(scans.filter((_, index) => kept(index))));

  test("not if it is found late, or hiccups once", () => {
    expect(lasting((index) => index > 14)).toBeUndefined();
    expect(lasting((index) => index < 5 || index > 9)).toBeUndefined();
  });

  test("if all but its last few scans are too old on arrival", () => {
    const readings = [
      { arrivedAt: 0, odometry: { at: 0, pose: ORIGIN, twist: STILL } },
      ...scans.map((scan) => ({ arrivedAt: 2000 + scan.at / 10 + (scan.at - 2000) * 0.7, scan })),
    ];
    expect(lastingIn(new Replay(testBase(), readings, 2200))).toContain("silent");
  });

  test("if it is late again and again, falls silent, or never sends", () => {
    expect(lasting((index) => index % 4 === 0)).toContain("silent for over 0.3 s");
    expect(lasting((index) => index < 5)).toContain("silent for over 0.3 s");
    expect(lasting(() => false)).toBe("has sent no scan");
  });
});

describe("a lidar's view", () => {
  function viewOf(scans, base = testBase()) {
    const replay = replayOf(scans, base);
    return checkView(replay, replay.surroundings.lidars[0]);
  }

  test("needs no word in an empty room, though beams are lost", () => {
    expect(viewOf(scansAmong([], { lost: 0.1 }))).toEqual([]);
  });

  test("names a sector that never returns", () => {
    const isBlank = (bearing) => bearing > 1.56 && bearing < 2.1;
    expect(viewOf(scansAmong([], { isBlank }))).toMatchObject([
      { ok: true, detail: has(/never returns from 90° to 120°/), fix: has(/front.unfiltered/) },
    ]);
  });

  test("names a post's shadow, and warns only of one that hinders a turn", () => {
    const [thin] = viewOf(scansAmong([[0.1, 0.1, 0.01]]));
    expect(thin.detail).toMatch(/hide from 41° to 49°; the guard sees enough to turn/);
    expect(thin.fix).toBeUndefined();
    expect(viewOf(scansAmong([[0, 0.1, 0.045]]))).toMatchObject([
      { detail: has(/from 64° to 116° is too wide/), fix: has(/base.creep/) },
    ]);
  });

  test("offers a mask for a post at the edge, which then ends the warning", () => {
    const scans = scansAmong([[0.22, 0, 0.01]]);
    const masks = findPosts(scans, testBase());
    const [{ fix }] = viewOf(scans);
    expect(fix).toContain(JSON.stringify(masks));
    expect(viewOf(scans, testBase({ masks })).filter(({ fix }) => fix)).toEqual([]);
  });
});

describe("odometry's twist", () => {
  const detailOf = (odometryAt) => checkTwist(replayOf([], testBase(), odometryAt))[0]?.detail;
  /** It faces the odometry frame's -x, and drives forwards. */
  const driving = (twist) => (seconds) => ({
    pose: { x: -0.2 * seconds, y: 0, yaw: Math.PI },
    twist: { ...STILL, ...twist },
  });

  test("passes if it is right, or only noisy", () => {
    expect(detailOf(driving({ x: 0.2 }))).toBeUndefined();
    const noisy = (seconds) => ({ twist: { ...STILL, yaw: 0.3 * Math.sin(50 * seconds) } });
    expect(detailOf(noisy)).toBeUndefined();
  });

  test.each([
    [
      "in the odometry frame",
      driving({ x: -0.2 }),
      "linear.x says -0.20 m/s while the pose moves at 0.20",
    ],
    ["missing", driving({}), "linear.x says 0.00"],
    ["biased", () => ({ twist: { ...STILL, yaw: 0.06 } }), "angular.z says 0.06"],
    ["not a number", driving({ x: Number.NaN }), "says NaN"],
  ])("is named if it is %s", (_, odometryAt, words) => {
    expect(detailOf(odometryAt)).toContain(words);
  });
});

describe("a proposed timeout", () => {
  /** Three seconds at this rate. `delayOf` gives each reading's milliseconds from stamp to arrival. */
  const timeoutAt = (hertz, delayOf) =>
    timeoutFor(
      Array.from({ length: 3 * hertz }, (_, index) => {
        const at = (1000 * index) / hertz;
        return { at, arrivedAt: at + delayOf(index) };
      }),
    );

  test("is three periods for a prompt sensor, and at least 0.3 s", () => {
    expect([5, 7, 50].map((hertz) => timeoutAt(hertz, (n) => 30 + (n % 4) * 10))).toEqual([
      0.6, 0.4, 0.3,
    ]);
  });

  test("goes by the true rate of a sensor that is read on a coarser timer", () => {
    const times = Array.from({ length: 21 }, (_, index) => 50 * Math.ceil((20 * index) / 7));
    expect(timeoutFor(times.map((at) => ({ at, arrivedAt: at + 50 })))).toBe(0.4);
  });

  test("leaves room for a lost reading after a long delay, and for regular jitter", () => {
    expect(timeoutAt(10, () => 250)).toBe(0.5);
    expect(timeoutAt(50, (n) => 300 - 20 * (n % 15))).toBe(0.4);
  });

  test("follows neither one hiccup nor a clock that is off", () => {
    expect(timeoutAt(10, (n) => (n === 29 ? 900 : 10))).toBe(0.3);
    expect(timeoutAt(10, () => 5000)).toBeUndefined();
  });
});
