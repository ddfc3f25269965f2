import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { findProgram } from "../../../test/support/needs.js";
import { wrapAngle } from "../../geometry/pose.js";
import { armLimitsOf } from "./arm-limits.js";
import { mountOf } from "./mounts.js";
import { outlineOf } from "./outline.js";
import { readUrdfFile } from "./urdf-file.js";

const DATA = "../shared/data/urdf";
const files = existsSync(DATA) ? readdirSync(DATA) : [];
const read = (name) => readUrdfFile(`${DATA}/${name}.urdf`);

describe.skipIf(files.length === 0 || !findProgram("python3"))("real robots' URDFs", () => {
  test.for(files)("%s agrees with a separate calculation", (name, { skip }) => {
    const file = `${DATA}/${name}`;
    const isXacro = name.includes("xacro");
    skip(isXacro && !findProgram("xacro"), "needs xacro");
    const input = isXacro ? execFileSync("xacro", [file]) : readFileSync(file);
    const output = execFileSync("python3", ["test/support/urdf-reference.py"], { input });
    const { count, mounts, limits } = JSON.parse(output.toString());
    const urdf = readUrdfFile(file);
    expect(urdf.joints.size).toBe(count);
    expect(mounts.length).toBeGreaterThan(0);
    for (const { frame, base, x, y, yaw, up } of mounts) {
      if (Math.abs(up) < Math.cos((5 * Math.PI) / 180)) {
        expect(() => mountOf(urdf, frame, base)).toThrow("tilted");
        continue;
      }
      const mount = mountOf(urdf, frame, base);
      expect(Math.hypot(mount.x - x, mount.y - y, wrapAngle(mount.yaw - yaw))).toBeLessThan(1e-9);
      expect(mount.upsideDown).toBe(up < 0);
    }
    const ours = [...urdf.joints.values()]
      .filter((joint) => ["revolute", "prismatic"].includes(joint.type()))
      .map((joint) => [joint.name, { ...joint.range(), velocity: joint.velocity() ?? 0 }]);
    expect(Object.fromEntries(ours)).toEqual(limits);
  });

  test("give the figures that their makers state", () => {
    expect(mountOf(read("turtlebot3_burger"), "base_scan", "base_footprint").x).toBe(-0.032);
    expect(Math.abs(mountOf(read("stretch_se3_sg3"), "laser", "base_link").yaw)).toBeCloseTo(
      Math.PI,
    );
    // A body of 0.14 m that is 0.032 m behind the axle, and wheels that end at ±0.089 m.
    expect(outlineOf(read("turtlebot3_burger"), "base_footprint")).toEqual([
      [0.04, 0.09],
      [-0.11, 0.09],
      [-0.11, -0.09],
      [0.04, -0.09],
    ]);
    expect(() => outlineOf(read("stretch_se3_sg3"), "base_link")).toThrow("not a box");
    expect(read("ur5_robot").joints.size).toBe(10);
    const limits = (robot, joint) =>
      armLimitsOf(read(robot), { joints: [joint], velocities: {}, poses: {} });
    expect(limits("panda", "panda_joint4").panda_joint4).toMatchObject({ upper: 0.0175 });
    expect(() => limits("panda", "panda_finger_joint2")).toThrow("follows");
    expect(() => limits("stretch_se3_sg3", "joint_gripper_finger_left")).toThrow("no range");
  });
});
