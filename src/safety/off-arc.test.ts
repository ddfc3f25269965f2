import { describe, expect, test } from "vitest";
import { testBase, velocity } from "../../test/support/base.js";
import { compose, distanceTo, ORIGIN, toLocal, toWorld } from "../geometry/pose.js";
import { advance } from "../geometry/velocity.js";
import { Barriers, OBSTACLE } from "./barriers.js";
import { Obstacles } from "./obstacles.js";
import { OffArcCheck } from "./off-arc.js";
import { UnseenSpace } from "./unseen-space.js";

const base = testBase();
const offArc = new OffArcCheck(base, new UnseenSpace(base.footprint));
const barriersAt = (...points) =>
  new Barriers(base.footprint, new Obstacles(base.footprint, points), [], ORIGIN);

describe("Promise 4: a base that leaves its arc as it brakes", () => {
  // After a quarter of a circle it is at (1, 1), facing along y. From there it rolls 0.5 m.
  const ARC = velocity(1, 1);
  const QUARTER = Math.PI / 2;

  test("must keep half its margin from what lies straight on", () => {
    expect(offArc.barrier(ARC, QUARTER, barriersAt([1, 1.72]))).toBe(OBSTACLE);
    expect(offArc.barrier(ARC, QUARTER, barriersAt([1, 1.73]))).toBeUndefined();
  });

  test("and from where its tail swings, if it stops rolling first", () => {
    const spin = velocity(1, 3);
    expect(offArc.barrier(spin, 0, barriersAt([-0.02, -0.265]))).toBe(OBSTACLE);
    expect(offArc.barrier(spin, 0, barriersAt([-0.02, -0.3]))).toBeUndefined();
  });

  test.each([
    ["at once", 0],
    ["halfway through its reaction time", QUARTER / 2],
  ])("runs wide of the bend if it brakes %s", (_, seconds) => {
    const start = advance(ORIGIN, ARC, seconds);
    const ahead = (metres) => barriersAt(toWorld(start, [metres, -0.1]));
    expect(offArc.barrier(ARC, QUARTER, ahead(0.72))).toBe(OBSTACLE);
    expect(offArc.barrier(ARC, QUARTER, ahead(0.73))).toBeUndefined();
    const isOffPatch = (point) =>
      distanceTo(compose(start, { x: 0.6, y: -0.1, yaw: 0 }), point) > 0.04;
    expect(offArc.entersUnseen(ARC, QUARTER, isOffPatch)).toBe(true);
  });

  test("must have seen what lies straight on", () => {
    expect(offArc.entersUnseen(ARC, QUARTER, ([, y]) => y < 1.68)).toBe(true);
    expect(offArc.entersUnseen(ARC, QUARTER, ([, y]) => y < 1.74)).toBe(false);
  });

  test("the same holds for a base that moves sideways", () => {
    const sideways = velocity(0, 1, 1);
    expect(offArc.barrier(sideways, 0, barriersAt([0, 0.67]))).toBe(OBSTACLE);
    expect(offArc.barrier(sideways, 0, barriersAt([0, 0.68]))).toBeUndefined();
  });

  test("must have seen where its tail swings, beyond the margin, if it stops rolling first", () => {
    const there = { x: 0.1, y: 0.1, yaw: Math.PI / 2 };
    const seenUpTo = (right) => (point) => toLocal(there, point)[1] > -right;
    expect(offArc.entersUnseen(velocity(0.2, 2), Math.PI / 4, seenUpTo(0.21))).toBe(true);
    expect(offArc.entersUnseen(velocity(0.2, 2), Math.PI / 4, seenUpTo(0.251))).toBe(false);
    expect(offArc.entersUnseen(velocity(0.1, 0.5), 0, ([, y]) => y > -0.151)).toBe(false);
  });

  test.each([velocity(1), velocity(0, 2)])("%j is no arc, so it cannot leave it", (motion) => {
    expect(offArc.barrier(motion, 0, barriersAt([0.23, 0.1]))).toBeUndefined();
    expect(offArc.entersUnseen(motion, 0, () => false)).toBe(false);
  });
});
