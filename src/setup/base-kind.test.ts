import { describe, expect, test } from "vitest";
import { testBase, velocity } from "../../test/support/base.js";
import { parseUrdf } from "../drivers/urdf/urdf.js";
import { ORIGIN } from "../geometry/pose.js";
import { advance } from "../geometry/velocity.js";
import { checkKind, proposeKind } from "./base-kind.js";

const joint = (child, parent, type, xyz, axis, inside = "") =>
  `<link name="${child}"/><joint name="${child}_joint" type="${type}"><parent link="${parent}"/>
   <child link="${child}"/><origin xyz="${xyz}"/><axis xyz="${axis}"/>${inside}</joint>`;

/** Two wheels at `rear`, and two on upright pivots 0.3 m ahead of them. */
function vehicle({ rear = 0, pivot = "revolute", lock = Math.PI / 4, wheel = "wheel" } = {}) {
  const limit = `<limit lower="${-lock}" upper="${lock}" effort="1" velocity="1"/>`;
  const sides = Object.entries({ left: 0.1, right: -0.1 }).flatMap(([side, y]) => [
    joint(`rear_${side}_${wheel}`, "base_link", "continuous", `${rear} ${y} 0`, "0 1 0"),
    joint(`${side}_pivot`, "base_link", pivot, `${rear + 0.3} ${y} 0`, "0 0 1", limit),
    joint(`front_${side}_${wheel}`, `${side}_pivot`, "continuous", "0 0 0", "0 1 0"),
  ]);
  return parseUrdf(`<robot name="r"><link name="base_link"/>${sides.join("")}</robot>`);
}

const moving = (twist) =>
  Array.from({ length: 20 }, (_, i) => ({
    arrivedAt: i * 50,
    odometry: { at: i * 50, pose: advance(ORIGIN, twist, i / 20), twist },
  }));

const clues = (changes) => ({
  nodes: [],
  urdf: undefined,
  baseFrame: "base_link",
  readings: [],
  ...changes,
});
const car = (turningRadius) => testBase({ kind: "ackermann", turningRadius });

describe("the proposed kind", () => {
  test.each([
    ["steered wheels", { urdf: vehicle() }, { kind: "ackermann", turningRadius: 0.4 }],
    [
      "a car's controller",
      { nodes: ["ackermann_steering_controller"] },
      { kind: "ackermann", turningRadius: 0.7 },
    ],
    ["a mecanum controller", { nodes: ["amcl", "mecanum_drive_controller"] }, { kind: "omni" }],
    [
      "mecanum wheels",
      { urdf: vehicle({ pivot: "fixed", wheel: "mecanum_wheel" }) },
      { kind: "omni" },
    ],
    ["sideways motion", { readings: moving(velocity(0, 0, 0.1)) }, { kind: "omni" }],
    ["casters", { urdf: vehicle({ pivot: "continuous" }) }, {}],
    ["a wheel that can stand across", { urdf: vehicle({ lock: 1.57 }) }, {}],
    ["a frame that swings in a turn", { readings: moving(velocity(0, 1, 0.1)) }, {}],
    ["a URDF that lacks the base's frame", { urdf: vehicle(), baseFrame: "other" }, {}],
  ])("for %s", (_, seen, settings) => {
    const proposal = proposeKind(testBase(), clues(seen));
    expect(proposal.settings).toEqual(settings);
    expect(proposal.notes[0]).toContain("base.kind is");
  });
});

describe("the doctor", () => {
  test("fails a car that is taken for a differential base, and names its radius", () => {
    expect(checkKind(testBase(), clues({ urdf: vehicle() }))).toMatchObject({
      ok: false,
      fix: "set base.kind to ackermann, and base.turningRadius to 0.4",
    });
  });

  test("fails a car whose frame is not on its fixed axle", () => {
    const finding = checkKind(car(0.4), clues({ urdf: vehicle({ rear: -0.15 }) }));
    expect(finding).toMatchObject({ ok: false, detail: expect.stringContaining("x -0.15 m") });
  });

  test.each([
    [testBase(), { nodes: ["mecanum_drive_controller"] }, "set base.kind to omni"],
    [car(0.2), { urdf: vehicle() }, "measure it"],
    [car(0.4), { readings: moving(velocity(0, 0.5)) }, "if it turns on the spot"],
  ])("warns of what it cannot be sure of: %#", (base, seen, fix) => {
    expect(checkKind(base, clues(seen))).toMatchObject({
      ok: true,
      fix: expect.stringContaining(fix),
    });
  });

  test.each([
    [testBase(), {}],
    [testBase({ kind: "omni" }), {}],
    [car(0.4), { urdf: vehicle(), readings: moving(velocity(0.2, 0.5)) }],
  ])("passes a kind that nothing speaks against: %#", (base, seen) => {
    expect(checkKind(base, clues(seen))).toEqual({
      name: "kind of base",
      ok: true,
      detail: expect.stringContaining(base.kind),
    });
  });
});
