import { existsSync, readFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { loadConfig, profileFile } from "../../config/load.js";
import { systemClock } from "../../protocol/clock.js";
import { transformOf } from "../ros2/transforms.js";
import { ArmModel } from "../urdf/arm-model.js";
import { parseUrdf } from "../urdf/urdf.js";
import { readUrdfFile } from "../urdf/urdf-file.js";
import { simPeripherals } from "./sim-peripherals.js";
import { StowCheck } from "./stow-check.js";

const { PI } = Math;
const sim = loadConfig(profileFile("sim"));
const SIM = readFileSync("urdf/sim.urdf", "utf8");
const { stow, reach, raised } = sim.arm.poses;
const by = (metres) => ({ code: "blocked", reason: expect.stringContaining(`by ${metres} m`) });
const doubt = (cause) => ({ code: "sensor_fault", reason: expect.stringContaining(cause) });

/** The simulated robot's check, with `positions` as joint states that are `age` seconds old. */
function checkOf(positions, { text = SIM, arm = {}, age = 0, ...options } = {}) {
  const urdf = parseUrdf(text);
  const read = (joint) =>
    joint in positions ? { position: positions[joint], at: -age * 1000 } : undefined;
  return new StowCheck({
    arm: { ...sim.arm, ...arm },
    footprint: sim.base.footprint,
    clock: { ...systemClock, monotonic: () => 0 },
    joints: { read },
    urdf: () => urdf,
    baseFrame: () => "base_link",
    locate: () => undefined,
    ...options,
  });
}

describe("the simulated arm", () => {
  const { overhang } = simPeripherals(sim, systemClock);

  test("lets the base move as it starts, stowed and raised", () => {
    expect([overhang(), overhang(stow), overhang(raised)]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  test("at reach sticks out to its fingertip, and the reason names a pose that stows it", () => {
    // 0.25 sin 0.8 + (0.2 + 0.1) sin 1.6 = 0.479 m ahead, and the footprint ends at 0.21 m.
    expect(overhang(reach)).toEqual({
      code: "blocked",
      reason: 'the arm sticks out of the footprint by 0.27 m: move it to the pose "stow" first',
    });
    expect(overhang({ ...reach, waist: PI / 2 })).toEqual(by("0.31"));
    expect(overhang()).toBeUndefined();
  });
});

test("planned joints are laid over the present ones", () => {
  const check = checkOf(reach);
  expect(check.overhang({ gripper: 0 })).toEqual(by("0.27"));
  expect(check.overhang(stow)).toBeUndefined();
});

test("a pose that would not stow it is not offered", () => {
  const poses = { reach, turned: { waist: 1 } };
  expect(checkOf(reach, { arm: { poses } }).overhang().reason).toContain("no pose in arm.poses");
  expect(checkOf(reach, { arm: { poses: { ...poses, raised } } }).overhang().reason).toContain(
    '"raised"',
  );
});

test("doubt holds the base too", () => {
  expect(checkOf(stow, { age: 0.5 }).overhang()).toBeUndefined();
  expect(checkOf(stow, { age: 0.501 }).overhang()).toEqual(doubt("no fresh position"));
  expect(checkOf({ ...stow, elbow: Number.NaN }).overhang()).toEqual(doubt('"elbow"'));
  expect(checkOf(raised).overhang()).toEqual(doubt('"gripper"'));
  expect(checkOf(stow, { baseFrame: () => undefined }).overhang()).toEqual(doubt("odometry"));
  expect(checkOf(stow, { urdf: () => readUrdfFile("none") }).overhang()).toEqual(doubt("no such"));
  expect(checkOf(stow, { arm: { joints: ["knee"] } }).overhang()).toEqual(doubt('"knee"'));
});

test.each([
  ['<axis xyz="0 1 0"/>', '<axs xyz="0 1 0"/>', "expected <axis>"],
  ['<axis xyz="0 1 0"/>', '<axis xyz="0 0 0"/>', "no direction"],
  ['"0.02 0.01 0.06"', '"0,02 0,01 0,06"', "no comma"],
  ['"wrist" type="revolute"', '"wrist" type="floating"', "could be anywhere"],
])("a flaw in what the arm carries is named (%#)", (sound, flawed, cause) => {
  expect(checkOf(stow, { text: SIM.replace(sound, flawed) }).overhang()).toEqual(doubt(cause));
});

test("joints that only jitter cost no kinematics, and a slow creep is still seen", () => {
  const kinematics = vi.spyOn(ArmModel.prototype, "spheresAt");
  const positions = { ...raised, gripper: 0 };
  const check = checkOf(positions);
  for (const shoulder of [0, 5e-5, -5e-5, 0]) {
    positions.shoulder = shoulder;
    expect(check.overhang()).toBeUndefined();
  }
  expect(kinematics).toHaveBeenCalledTimes(1);
  kinematics.mockRestore();
  while (!check.overhang() && positions.shoulder < 1) positions.shoulder += 9e-5;
  // The fingertip's far corner, 0.55 m up and 0.01 m ahead, passes 0.215 m.
  expect(positions.shoulder).toBeCloseTo(0.383, 2);
});

test("a new description is read at once", () => {
  let urdf = parseUrdf(SIM);
  const check = checkOf(stow, { urdf: () => urdf });
  expect(check.overhang()).toBeUndefined();
  urdf = parseUrdf(SIM.replace('xyz="0 0 0.24"', 'xyz="-0.3 0 0.24"'));
  expect(check.overhang()).toMatchObject({ code: "blocked" });
});

describe("a joint that the controller does not drive", () => {
  const arm = { joints: ["waist", "shoulder", "elbow"], poses: {} };
  // The wrist is 0.2 m ahead, so the hand is inside only if it points up, down or back.
  const level = { waist: 0, shoulder: 0, elbow: PI / 2 };

  test("is where the joint states have it, or else anywhere", () => {
    expect(checkOf({ ...level, wrist: 1.8 }, { arm }).overhang()).toBeUndefined();
    expect(checkOf({ ...level, wrist: 0 }, { arm }).overhang()).toEqual(by("0.09"));
    expect(checkOf(level, { arm }).overhang()).toEqual(by("0.09"));
    expect(checkOf({ waist: 0, shoulder: -0.6, elbow: 2.2 }, { arm }).overhang()).toBeUndefined();
  });

  test("follows the one that it mimics", () => {
    const mimicking = (mimic) => ({
      arm,
      text: SIM.replace('<child link="hand"/>', `$&<mimic joint="elbow" ${mimic}/>`),
    });
    expect(checkOf(level, mimicking('offset="0.2"')).overhang()).toBeUndefined();
    expect(checkOf(level, mimicking('multiplier="2" offset="-3.14"')).overhang()).toEqual(
      by("0.09"),
    );
  });

  test("slides over its whole stroke", () => {
    const text = SIM.replace('upper="0.06"', 'upper="0.3"');
    const upright = { waist: 0, shoulder: 0, elbow: 0, wrist: 0 };
    expect(checkOf(upright, { arm, text }).overhang()).toEqual(by("0.11"));
    expect(checkOf({ ...upright, gripper: 0 }, { arm, text }).overhang()).toBeUndefined();
  });
});

test("a mesh is as thick as arm.linkRadius, and a collision shape outranks a visual one", () => {
  const mesh = '<collision><geometry><mesh filename="hand.stl"/></geometry></collision>';
  const text = SIM.replace('<link name="hand">', `$&${mesh}`);
  const upright = { ...raised, gripper: 0 };
  const check = checkOf(upright, { text });
  expect(check.overhang()).toBeUndefined();
  expect(check.unsizedLinks).toEqual(["hand"]);
  // The capsule ends at the finger's joint, 0.03 m to the right.
  expect(checkOf(upright, { text, arm: { linkRadius: 0.235 } }).overhang()).toEqual(by("0.10"));
});

test("a link that crosses a notch in the footprint sticks out, though its ends do not", () => {
  const notch = [0.28, 0.36].flatMap((x, side) =>
    side
      ? [
          [x, 0.1],
          [x, -1],
        ]
      : [
          [x, -1],
          [x, 0.1],
        ],
  );
  const footprint = [[-1, -1], ...notch, [1, -1], [1, 1], [-1, 1]];
  const flat = { ...raised, shoulder: PI / 2, gripper: 0 };
  expect(checkOf(flat, { footprint }).overhang()).toMatchObject({ code: "blocked" });
});

describe("an arm whose URDF lacks the base", () => {
  const text = SIM.replaceAll("base_link", "pedestal");
  const backwards = { x: 0.1, y: 0, yaw: PI };

  test("stands where arm.mount or else TF says", () => {
    const locate = (link) => (link === "pedestal" ? transformOf(backwards) : undefined);
    expect(checkOf(reach, { text, locate }).overhang()).toEqual(by("0.17"));
    const mount = { x: 0.1, y: 0, yaw: 0 };
    expect(checkOf(reach, { text, locate, arm: { mount } }).overhang()).toEqual(by("0.37"));
    expect(checkOf(reach, { arm: { mount } }).overhang()).toEqual(by("0.37"));
  });

  test("is never guessed to stand anywhere", () => {
    expect(checkOf(stow, { text }).overhang()).toEqual(doubt("set arm.mount"));
  });
});

const UR5 = "../shared/data/urdf/ur5_robot.urdf";
test.skipIf(!existsSync(UR5))("base-with-arm drives with a real UR5 upright, and not flat", () => {
  const { arm, base } = loadConfig(profileFile("base-with-arm"));
  const options = { text: readFileSync(UR5, "utf8"), arm, footprint: base.footprint };
  const check = checkOf(arm.poses.upright, options);
  expect(check.overhang()).toBeUndefined();
  // Its maker gives a reach of 0.817 m to the wrist, and the footprint ends at 0.45 m.
  expect(check.overhang({ shoulder_lift_joint: 0, wrist_1_joint: 0 })).toEqual(by("0.47"));
});
