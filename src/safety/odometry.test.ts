import { describe, expect, test } from "vitest";
import { testBase, velocity } from "../../test/support/base.js";
import { ORIGIN } from "../geometry/pose.js";
import { advance, STILL } from "../geometry/velocity.js";
import { OdometryTrack } from "./odometry.js";

const base = testBase();
const reading = (at, pose = {}, twist = STILL) => ({ at, pose: { ...ORIGIN, ...pose }, twist });
const near = (values) =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [key, expect.closeTo(value, 6)]));

function trackOf(...readings) {
  const track = new OdometryTrack(base);
  for (const one of readings) track.take(one);
  return track;
}

/** `poseAt` and `twistAt` take the seconds, and the number of the reading. */
function driven(poseAt, twistAt = () => STILL, { every = 50, until = 1200 } = {}) {
  const readings = Array.from({ length: until / every + 1 }, (_, i) =>
    reading(i * every, poseAt((i * every) / 1000, i), twistAt((i * every) / 1000, i)),
  );
  return trackOf(...readings);
}

/** It starts facing along y, so its own frame is not odometry's. */
const steadily = (motion) => (seconds) =>
  advance({ x: 1, y: 2, yaw: Math.PI / 2 }, motion, seconds);
const zigzag = (i) => (i % 2 === 0 ? 1 : -1);

describe("Promise 4: the speed that the guard is given", () => {
  describe.each([
    ["forwards", velocity(0.3)],
    ["backwards on an arc", velocity(-0.3, 0.5)],
    ["sideways", velocity(0, 0, 0.3)],
    ["in a turn", velocity(0, -0.5)],
  ])("is right %s", (_, motion) => {
    test.each([
      ["right", () => motion],
      ["missing", () => STILL],
      ["in the odometry frame", () => velocity(-motion.y, motion.yaw, motion.x)],
      ["of the wrong sign", () => velocity(-motion.x, -motion.yaw, -motion.y)],
      ["biased ahead", () => ({ ...motion, x: motion.x + 0.021 })],
      ["biased sideways", () => ({ ...motion, y: motion.y - 0.021 })],
      ["biased in its turn", () => ({ ...motion, yaw: motion.yaw + 0.021 })],
      ["noisy", (_, i) => ({ ...motion, x: motion.x + 0.11 * zigzag(i >> 1) })],
      ["not a number", () => ({ ...motion, yaw: Number.NaN })],
      ["infinite", () => ({ ...motion, x: Infinity })],
    ])("with a twist that is %s", (_, twistAt) => {
      const track = driven(steadily(motion), twistAt);
      expect(track.velocity).toEqual(near(motion));
      expect(track.isAtRest(1200)).toBe(false);
    });
  });

  test.each(["x", "y", "yaw"])("a twist whose %s is within 0.02 of the poses is used", (axis) => {
    const twist = { ...STILL, [axis]: 0.319 };
    expect(driven(steadily({ ...STILL, [axis]: 0.3 }), () => twist).velocity).toEqual(twist);
  });

  test("a twist that is off by exactly 0.02 is not", () => {
    const twist = velocity(0.5, 0, 0.02);
    const track = trackOf(reading(0, {}, twist), reading(250, { x: 0.125 }, twist));
    expect(track.velocity).toEqual(velocity(0.5));
  });

  test("while it gathers speed, a good twist gives the speed of now, and the poses lag", () => {
    const poseAt = (t) => ({ x: (0.4 * t ** 2) / 2 });
    expect(driven(poseAt, (t) => velocity(0.4 * t)).velocity.x).toBeCloseTo(0.48, 9);
    expect(driven(poseAt).velocity.x).toBeCloseTo(0.46, 9);
  });

  test.each([
    ["x", 0.25],
    ["y", 0.25],
    ["yaw", 0.5],
  ])("a twist's %s may not change faster than the base could", (axis, most) => {
    const along = (value) => ({ ...STILL, [axis]: value });
    const measured = (change) =>
      trackOf(reading(0, {}, along(0.5 - change)), reading(250, along(0.125), along(0.5 + change)))
        .velocity[axis];
    expect(measured(most - 0.01)).toBeCloseTo(0.5 + most - 0.01, 9);
    expect(measured(most)).toBeCloseTo(0.5, 9);
  });

  test("a missing twist does not hide a crawl", () => {
    expect(driven(steadily(velocity(0.01))).velocity).toEqual(near(velocity(0.01)));
  });

  test("stamps that are 4 ms out, at 100 Hz, change the speed by about a tenth", () => {
    const track = trackOf();
    for (let i = 0; i < 60; i++) {
      track.take(reading(i * 10 + 4 * zigzag(i), { x: i * 0.003 }));
      if (i > 10) expect(Math.abs(track.velocity.x - 0.3)).toBeLessThan(0.035);
    }
  });

  test("the speed is first known once the readings span 75 ms", () => {
    expect(trackOf(reading(0), reading(74, { x: 0.03 })).velocity).toEqual(STILL);
    expect(trackOf(reading(0), reading(75, { x: 0.03 })).velocity).toEqual(near(velocity(0.4)));
  });
});

describe("at rest", () => {
  test.each([
    ["biased", () => velocity(0.015, 0.01)],
    ["stuck at its last speed", () => velocity(0.5)],
    ["noisy", (_, i) => velocity(0.01 * zigzag(i))],
    ["not a number", () => velocity(Number.NaN)],
  ])("a base that stands is at rest, though its twist is %s", (_, twistAt) => {
    const track = driven(() => ({ x: 3 }), twistAt);
    expect([track.isAtRest(1200), track.velocity]).toEqual([true, STILL]);
  });

  test.each([
    ["x", 0.005],
    ["y", 0.005],
    ["yaw", 0.008],
  ])("drift in %s counts as rest below %f a second", (axis, limit) => {
    const drifting = (speed) => driven((t) => ({ [axis]: speed * t })).isAtRest(1200);
    expect([drifting(limit * 0.98), drifting(limit * 1.02)]).toEqual([true, false]);
  });

  test("rest is seen 150 ms after the base has stopped", () => {
    const stopping = (until) =>
      driven(
        (t) => ({ x: 0.1 * Math.min(t, 1) }),
        () => velocity(0.01),
        { until },
      );
    expect(stopping(1100).isAtRest(1100)).toBe(false);
    expect(stopping(1150).isAtRest(1150)).toBe(true);
  });

  test("with a pose that jitters by millimetres, it is seen after a second", () => {
    const poseAt = (t, i) => ({
      x: 0.2 * Math.min(t, 1),
      y: 0.002 * (i % 3),
      yaw: 0.003 * (i % 3),
    });
    expect(driven(poseAt, undefined, { until: 1950 }).isAtRest(1950)).toBe(false);
    expect(driven(poseAt, undefined, { until: 2000 }).isAtRest(2000)).toBe(true);
  });

  test("a base that rocks back to where it was is not at rest", () => {
    const track = driven((_, i) => ({ x: i === 22 ? 0.02 : 0 }));
    expect(track.isAtRest(1200)).toBe(false);
  });

  test("a slow drive is not taken for jitter while there are few readings", () => {
    const track = driven((t) => ({ x: 0.04 * t }), undefined, { until: 100 });
    expect(track.velocity).toEqual(near(velocity(0.04)));
  });

  test("silent odometry does not show rest", () => {
    expect(driven(() => ({})).isAtRest(1401)).toBe(false);
    expect(trackOf().isAtRest(0)).toBe(false);
  });
});

describe("Promise 4: odometry that cannot be trusted", () => {
  test("it has not arrived", () => {
    expect(trackOf().trouble(0)).toBe("has not arrived");
  });

  test.each([1, -1])("its stamp is over the timeout from now (sign %i)", (sign) => {
    const track = trackOf(reading(1000));
    expect(track.trouble(1000 + sign * 200)).toBeUndefined();
    expect(track.trouble(1000 + sign * 201)).toBe("has been silent for over 0.2 s");
  });

  test.each([
    reading(Number.NaN),
    reading(50, { x: Number.NaN }),
    reading(50, { y: Infinity }),
    reading(50, { yaw: Number.NaN }),
  ])("it is not a number, until the next good reading (%#)", (bad) => {
    const track = trackOf(reading(0));
    expect(track.take(bad)).toBe(false);
    expect(track.trouble(50)).toBe("holds a value that is not a number");
    expect(track.latest).toEqual(reading(0));
    track.take(reading(100));
    expect(track.trouble(100)).toBeUndefined();
  });

  test.each([100, 99])("a reading stamped %i, after one stamped 100, is ignored", (at) => {
    const track = trackOf(reading(100));
    expect(track.take(reading(at, { x: 5 }))).toBe(false);
    expect(track.latest).toEqual(reading(100));
  });
});

describe("a jump", () => {
  test("the first reading is none, wherever it is", () => {
    const track = trackOf();
    expect(track.take(reading(0, { x: 100 }))).toBe(false);
    expect(track.travelled).toBe(0);
  });

  // After a silence, it may have gone on for the timeout of 0.2 s, and then taken 0.6 s to stop.
  test.each([
    ["x", 100, 0.35],
    ["yaw", 100, 0.4],
    ["x", 60_000, 0.7],
    ["yaw", 60_000, 1.1],
  ])("is 0.3 more than top speed explains: in %s after %i ms, over %f", (axis, ms, most) => {
    const jumps = (value) => trackOf(reading(500)).take(reading(500 + ms, { [axis]: value }));
    expect([jumps(most - 0.001), jumps(most + 0.001)]).toEqual([false, true]);
  });

  test.each(["x", "yaw"])("a base that is driven fast by hand may keep its %s speed", (axis) => {
    const jumps = (value) =>
      trackOf(reading(0), reading(100, { [axis]: -0.2 })).take(reading(200, { [axis]: value }));
    expect([jumps(-0.699), jumps(-0.701)]).toEqual([false, true]);
  });

  test("it is no travel and no speed, and earlier poses are forgotten", () => {
    const track = driven((t) => ({ x: 0.25 * t }));
    track.take(reading(1250, { x: 9 }));
    expect(track.velocity).toEqual(near(velocity(0.25)));
    expect(track.poseAt(600).x).toBe(9);
    track.take(reading(1350, { x: 9.01 }));
    expect(track.velocity).toEqual(near(velocity(0.1)));
    expect(track.travelled).toBeCloseTo(0.31, 9);
  });
});

describe("the pose at a given time", () => {
  test("is the origin before any reading", () => {
    expect(trackOf().poseAt(0)).toEqual(ORIGIN);
  });

  test("lies on the arc between two readings", () => {
    const poseAt = steadily(velocity(0.4, 1));
    expect(driven(poseAt).poseAt(625)).toEqual(near(poseAt(0.625)));
  });

  test("goes on from the last reading, for no longer than the timeout", () => {
    const track = driven((t) => ({ x: 0.5 * t }));
    expect(track.poseAt(1300).x).toBeCloseTo(0.65, 9);
    expect(track.poseAt(9000).x).toBeCloseTo(0.7, 9);
  });

  test("is exactly that of a reading at its own stamp", () => {
    const track = trackOf(reading(0), reading(100, { x: 0.03, y: 0.01, yaw: 0.1 }));
    expect(track.poseAt(100)).toEqual(track.latest.pose);
  });

  test("is known for the last 2.5 s", () => {
    const track = driven((t) => ({ x: 0.5 * t }), undefined, { every: 100, until: 4000 });
    expect(track.poseAt(1550).x).toBeCloseTo(0.775, 9);
    expect(track.poseAt(0).x).toBeCloseTo(0.75, 9);
  });

  test("comes from readings 10 ms apart, however fast the driver is", () => {
    const track = driven((_, i) => ({ y: i % 10 === 0 ? 0 : 0.01 }), undefined, {
      every: 1,
      until: 45,
    });
    for (let at = 0; at <= 40; at++) expect(track.poseAt(at).y).toBe(0);
    expect(track.poseAt(45).y).toBe(0.01);
  });
});

test("the odometer counts the way there and the way back", () => {
  expect(driven((t) => ({ y: 0.5 * Math.abs(t - 0.6) })).travelled).toBeCloseTo(0.6, 9);
});

test("the odometer stands while the pose only jitters", () => {
  const track = trackOf();
  const jitterUntil = (from, to) => {
    for (let at = from; at < to; at += 50)
      track.take(reading(at, { x: at % 100 === 0 ? 0 : 0.002 }));
    return track.travelled;
  };
  expect(jitterUntil(0, 2000)).toBe(jitterUntil(2000, 20_000));
});
