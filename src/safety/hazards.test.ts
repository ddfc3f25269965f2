import { describe, expect, test } from "vitest";
import { velocity } from "../../test/support/base.js";
import { allows, hazardOf } from "./hazards.js";

const MOVES = {
  ahead: velocity(0.1),
  back: velocity(-0.1),
  left: velocity(0, 0, 0.1),
  right: velocity(0, 0, -0.1),
  backLeft: velocity(-0.1, 0, 0.1),
  turn: velocity(0, 0.1),
  backOnAnArc: velocity(-0.1, -0.01),
};
const allowed = (kind, side, byHand) =>
  Object.keys(MOVES).filter((move) =>
    allows(hazardOf({ name: "it", kind, side }), MOVES[move], byHand),
  );

describe("Promise 4: an active hazard", () => {
  describe.each(["bumper", "cliff"])("a %s", (kind) => {
    test.each([
      ["front", "back"],
      ["back", "ahead"],
      ["left", "right"],
      ["right", "left"],
    ])("at the %s lets the robot go only straight %s", (side, away) => {
      expect(allowed(kind, side, false)).toEqual([away]);
    });

    test.each([
      ["front", ["back", "left", "right", "backLeft"]],
      ["back", ["ahead", "left", "right"]],
      ["left", ["ahead", "back", "right"]],
      ["right", ["ahead", "back", "left", "backLeft"]],
    ])("at the %s lets a person also slide along it, but not turn", (side, moves) => {
      expect(allowed(kind, side, true)).toEqual(moves);
    });

    test("whose side is not known lets only a person move the robot", () => {
      expect(allowed(kind, undefined, false)).toEqual([]);
      expect(allowed(kind, undefined, true)).toEqual(Object.keys(MOVES));
    });
  });

  test.each([true, false])("a limit bars only the way towards its side (by hand: %s)", (byHand) => {
    expect(allowed("limit", "back", byHand)).toEqual(["ahead", "left", "right", "turn"]);
  });

  test.each([undefined, "front"])("a hardware stop forbids even a jog (side %s)", (side) => {
    expect(allowed("stop", side, true)).toEqual([]);
    expect(allowed("stop", side, false)).toEqual([]);
  });
});

test.each([
  [{ name: "button", kind: "stop" }, "stopped", 'the hardware stop "button" is on'],
  [
    { name: "nose", kind: "bumper", side: "front" },
    "blocked",
    'the bumper "nose" is pressed, so it may only back away from its front',
  ],
  [
    { name: "reverse", kind: "limit", side: "back" },
    "blocked",
    'the base is at its own limit "reverse", and will not move towards its back',
  ],
  [
    { name: "drop", kind: "cliff" },
    "blocked",
    `the sensor "drop" sees a cliff, and ros.hazards.drop.side is not set, so only a person's jog may move it`,
  ],
])("the reason for %j says what may still be done", (input, code, reason) => {
  expect(hazardOf(input)).toEqual({ ...input, problem: { code, reason } });
});
