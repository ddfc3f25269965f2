import { describe, expect, test } from "vitest";
import { testBase, velocity } from "../../test/support/base.js";
import { drivable, swerves, turnProblem, unsteered } from "./kinematics.js";

const DIFFERENTIAL = testBase();
const OMNI = testBase({ kind: "omni" });
const CAR = testBase({ kind: "ackermann", turningRadius: 0.5 });

test("only a car cannot turn on the spot", () => {
  expect([DIFFERENTIAL, OMNI].map(turnProblem)).toEqual([undefined, undefined]);
  expect(turnProblem(CAR)).toEqual({
    code: "not_permitted",
    reason:
      "the base steers like a car, with a turning radius of 0.5 m, so it cannot turn on the spot; use go_to with a yaw",
  });
});

test.each([
  [{ kind: "ackermann" }, "an ackermann base needs one"],
  [{ turningRadius: 1 }, "only a base of the kind ackermann"],
  [{ kind: "omni", turningRadius: 1 }, "only a base of the kind ackermann"],
  [{ kind: "ackermann", turningRadius: 0 }, "turningRadius"],
  [{ maxSidewaysSpeed: 0.1 }, "only a base of the kind omni"],
])("a base with %j is refused", (settings, reason) => {
  expect(() => testBase(settings)).toThrow(reason);
});

test.each([
  [DIFFERENTIAL, velocity(1, 9, 1), velocity(1, 9)],
  [OMNI, velocity(1, 9, 1), velocity(1, 9, 1)],
  [CAR, velocity(1, 1.9, 1), velocity(1, 1.9)],
  [CAR, velocity(1, 2.1), velocity(1, 2)],
  [CAR, velocity(-1, 2.1), velocity(-1, 2)],
  [CAR, velocity(-1, -2.1), velocity(-1, -2)],
  [CAR, velocity(0, 1), velocity(0)],
])("a base does what it can of a velocity: %#", (base, asked, done) => {
  expect(drivable(base, asked)).toEqual(done);
});

describe("on its way to a new velocity", () => {
  test.each([DIFFERENTIAL, OMNI, CAR])(
    "a $kind base that keeps or gains speed has no swerve",
    (base) => {
      expect(swerves(base, velocity(3, 0, 4), velocity(3, 1, 4))).toEqual([]);
      expect(swerves(base, velocity(-0.5, 0, -0.5), velocity(-0.6, 1, -0.6))).toEqual([]);
    },
  );

  test("a differential base takes the new turn at its old speed", () => {
    expect(swerves(DIFFERENTIAL, velocity(0.5), velocity(0.4, 3))).toEqual([velocity(0.5, 3)]);
  });

  test("an omni base may still have its old speed along either axis", () => {
    expect(swerves(OMNI, velocity(0.5, 0, 0.5), velocity(0.4, 1, 2))).toEqual([
      velocity(0.5, 1, 2),
    ]);
    expect(swerves(OMNI, velocity(0.5, 0, 0.5), velocity(2, 1, 0.4))).toEqual([
      velocity(2, 1, 0.5),
    ]);
  });

  test("a car takes the new turn, or the new lock, and nothing tighter", () => {
    const from = (x, commanded) => swerves(CAR, velocity(x), commanded);
    expect(from(1, velocity(0.25, 0.5))).toEqual([velocity(1, 0.5), velocity(1, 2)]);
    expect(from(0.25, velocity(-1, 1))).toEqual([velocity(0.25, 0.5), velocity(0.25, -0.25)]);
    expect(from(1, velocity(0))).toEqual([velocity(1), velocity(1)]);
  });

  test("a car's wheels point along its measured arc, or anywhere while it hardly rolls", () => {
    const commanded = velocity(2, 1);
    expect(unsteered(CAR, velocity(0.5, -0.25), commanded)).toEqual([velocity(2, -1)]);
    expect(unsteered(CAR, velocity(-0.031, -1), commanded)).toEqual([velocity(2, 4)]);
    const any = [velocity(2, 4), velocity(2), velocity(2, -4)];
    expect(unsteered(CAR, velocity(0.03), commanded)).toEqual(any);
    expect(unsteered(OMNI, velocity(0), commanded)).toEqual([]);
  });
});
