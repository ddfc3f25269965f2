import { expect, test } from "vitest";
import { problemOf } from "../protocol/problem.js";
import { checkArmMove } from "./arm-limits.js";

const LIMITS = {
  elbow: { type: "revolute", lower: -1, upper: 2, velocity: 1.5 },
  lift: { type: "prismatic", lower: 0, upper: 0.4, velocity: 0.1 },
};

function refusalOf(joints, speed?) {
  try {
    return checkArmMove({ joints, speed }, LIMITS);
  } catch (error) {
    return problemOf(error);
  }
}

test.each([-1, 0, 2])("a joint may go to %f, which is within its limits", (elbow) => {
  expect(refusalOf({ elbow })).toBeUndefined();
});

test.each([-1.001, 2.001, Number.NaN])("it may not go to %f", (elbow) => {
  const reason = `elbow: ${elbow} is outside -1 to 2 rad`;
  expect(refusalOf({ elbow })).toEqual({ code: "out_of_range", reason });
});

test("every joint is checked, and one that slides is measured in metres", () => {
  expect(refusalOf({ elbow: 0, lift: 0.5 }).reason).toBe("lift: 0.5 is outside 0 to 0.4 m");
});

test("the speed is bounded by the slowest joint that the move names", () => {
  expect(refusalOf({ elbow: 0 }, 1.5)).toBeUndefined();
  expect(refusalOf({ elbow: 0 }, Number.NaN).code).toBe("out_of_range");
  expect(refusalOf({ elbow: 0, lift: 0 }, 0.101)).toEqual({
    code: "out_of_range",
    reason: "lift: its speed is at most 0.1 m/s",
  });
});

test.each(["wrist", "constructor"])("a joint named %s, which the arm lacks, is refused", (name) => {
  const reason = `the arm has no joint "${name}"`;
  expect(refusalOf({ [name]: 0 })).toEqual({ code: "invalid_args", reason });
});
