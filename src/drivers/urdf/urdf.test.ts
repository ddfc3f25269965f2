import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, afterEach, describe, expect, test, vi } from "vitest";
import { describeWith, findProgram } from "../../../test/support/needs.js";
import { Refusal } from "../../protocol/problem.js";
import { armLimitsOf } from "./arm-limits.js";
import { mountOf } from "./mounts.js";
import { outlineOf } from "./outline.js";
import { parseUrdf } from "./urdf.js";
import { readUrdfFile } from "./urdf-file.js";

const { PI } = Math;
const SIM = readFileSync("urdf/sim.urdf", "utf8");
const folder = mkdtempSync(join(tmpdir(), "interlock-urdf-"));
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

function saved(content) {
  writeFileSync(join(folder, "robot.urdf"), content);
  return join(folder, "robot.urdf");
}

const joint = (parent, child, inner = "", type = "fixed") =>
  `<link name="${child}"/><joint name="${child}_joint" type="${type}">
   <parent link="${parent}"/><child link="${child}"/>${inner}</joint>`;
const origin = (xyz, rpy = [0, 0, 0]) => `<origin xyz="${xyz.join(" ")}" rpy="${rpy.join(" ")}"/>`;
const robot = (...parts) => `<robot name="r"><link name="base"/>${parts.join("")}</robot>`;
const near = (x, y, yaw, upsideDown) => ({
  x: expect.closeTo(x, 9),
  y: expect.closeTo(y, 9),
  yaw: expect.closeTo(yaw, 9),
  upsideDown,
});

describe("a mount", () => {
  const hanging = parseUrdf(
    robot(
      joint("base", "plate", origin([0.1, 0, 0.5], [PI, 0, 0])),
      joint("plate", "laser", origin([0.2, 0.3, 0.1], [0, 0, 0.5])),
      joint("base", "axle", origin([0, 0.1, 0], [0, 0, PI / 2])),
    ),
  );

  test("under an overturned plate is mirrored", () => {
    expect(mountOf(hanging, "laser", "base")).toEqual(near(0.3, -0.3, -0.5, true));
  });

  test("can be given in a link that is not above it", () => {
    expect(mountOf(hanging, "laser", "axle")).toEqual(near(-0.4, -0.3, -0.5 - PI / 2, true));
  });

  test("is level again after tilts that cancel, in the order roll, pitch, yaw", () => {
    const urdf = parseUrdf(
      robot(
        joint("base", "optical", origin([0, 0, 0], [-PI / 2, 0, -PI / 2])),
        joint("optical", "laser", origin([0.1, 0, 0.4], [PI / 2, -PI / 2, 0])),
      ),
    );
    expect(mountOf(urdf, "laser", "base")).toEqual(near(0.4, -0.1, 0, false));
  });

  test.each([
    [joint("base", "laser", origin([0, 0, 0], [0, 0.3, 0])), "tilted"],
    [joint("base", "head", "", "continuous") + joint("head", "laser"), "no chain of fixed"],
    ['<link name="laser"/>', "no chain of fixed"],
    ["", 'no link "laser"'],
  ])("that is not fixed and level is refused (%#)", (parts, cause) => {
    expect(() => mountOf(parseUrdf(robot(parts)), "laser", "base")).toThrow(cause);
  });
});

describe("an arm's limits", () => {
  const limitsOf = (inner, velocities = {}, type = "revolute", poses = {}) =>
    armLimitsOf(parseUrdf(robot(joint("base", "a", inner, type))), {
      joints: ["a_joint"],
      velocities,
      poses,
    }).a_joint;
  const limit = '<limit lower="-1" upper="2" velocity="3"/>';

  test("are the narrower of hard and soft, and the config can only lower a velocity", () => {
    const soft = '<safety_controller soft_lower_limit="-5" soft_upper_limit="1.5"/>';
    expect(limitsOf(limit + soft, { a_joint: 9 })).toMatchObject({
      lower: -1,
      upper: 1.5,
      velocity: 3,
    });
    expect(limitsOf(limit, { a_joint: 1 }).velocity).toBe(1);
    expect(limitsOf("", { a_joint: 1 }, "continuous")).toMatchObject({ upper: 2 * PI });
  });

  test("hold for the named poses too", () => {
    const poses = { high: { a_joint: 2.1 } };
    expect(() => limitsOf(limit, {}, "revolute", poses)).toThrow("arm.poses.high: a_joint: 2.1 is");
  });

  test.each([
    ['<limit lower="-1" upper="1" velocity="0"/>', "set arm.velocities"],
    ['<limit velocity="1"/>', "no range"],
    [`${limit}<mimic joint="b"/>`, 'follows "b"'],
    ["", "needs a <limit>"],
    [limit + limit.replace("2", "3"), "a second <limit>"],
    ['<limit lower="-1" upper="1" velocity="-1"/>', "set arm.velocities"],
    [`${limit}<safety soft_upper_limit="1"/>`, "expected <safety_controller>"],
    ['<limit lower="1" upper="-1" velocity="1"/>', "lower limit is above"],
  ])("are never guessed (%#)", (inner, cause) => {
    expect(() => limitsOf(inner)).toThrow(cause);
  });
});

/** All that the gateway takes from the simulated robot's URDF. */
function used(urdf) {
  return {
    mount: mountOf(urdf, "laser", "base_link"),
    limits: armLimitsOf(urdf, { joints: ["waist", "shoulder"], velocities: {}, poses: {} }),
    outline: outlineOf(urdf, "base_link"),
  };
}

describe("a flaw that ROS accepts", () => {
  const added = (...parts) => SIM.replace("</robot>", `${parts.join("")}</robot>`);
  const head = (inner) => added(joint("base_link", "head", inner, "revolute"));
  const camera = (inner) => added(joint("base_link", "camera", inner));
  const limit = '<limit lower="0" upper="1" velocity="1" effort="1"/>';
  const hinge = (name, parent, child) =>
    `<joint name="${name}" type="revolute"><parent link="${parent}"/><child link="${child}"/>${limit}</joint>`;

  test.each([
    ["swapped limits", head('<limit lower="1" upper="-1" velocity="1" effort="1"/>')],
    ["a negative velocity", head('<limit upper="1" velocity="-1" effort="1"/>')],
    ["a misspelt limit", head('<limit lowr="-1" upper="1" velocity="1" effort="1"/>')],
    ["soft limits past the hard ones", head(`${limit}<safety_controller soft_lower_limit="2"/>`)],
    ["two origins", camera(origin([0, 0, 1]) + origin([0, 0, 2]))],
    ["a misspelt origin", camera('<orgin xyz="0 0 1"/>')],
    ["a misspelt rpy", camera('<origin xyz="0 0 1" ryp="0 0 1"/>')],
    ["a closed linkage", added(hinge("rod", "turret", "finger"))],
    [
      "a loop",
      added('<link name="a"/><link name="b"/>', hinge("c", "a", "b"), hinge("d", "b", "a")),
    ],
    ["a broken shape", SIM.replace('size="0.02 0.01 0.06"', 'size="0,02"')],
    ["xacro for a plugin", added('<gazebo><plugin name="$(arg name)"/><xacro:if/></gazebo>')],
    ["a bare ampersand", added("<gazebo><uri>http://camera/?a=1&b=2</uri></gazebo>")],
    ["an entity in a comment", added("<!-- <!ENTITY a 'b'> -->")],
    ["a licence above the declaration", `<!-- Apache-2.0 -->\n${SIM}`],
    ["a limit on a fixed joint", SIM.replace('"0 0 0.2"/>', '"0 0 0.2"/><limit efort="1"/>')],
    ["an attribute too many", SIM.replace('effort="20"', 'effort="20" current="2"')],
    ["a line said twice", SIM.replace(/<limit.*/, "$&$&")],
  ])("does no harm where no value of ours depends on it: %s", (_, text) => {
    vi.stubEnv("PATH", folder);
    expect(text).not.toBe(SIM);
    expect(used(readUrdfFile(saved(text)))).toEqual(used(parseUrdf(SIM)));
  });

  test("on the topic includes xacro's tags, which ROS has ignored too", () => {
    const text = added('<xacro:include filename="materials.xacro"/>');
    expect(used(parseUrdf(text))).toEqual(used(parseUrdf(SIM)));
  });

  test("spoils only what depends on it", () => {
    const urdf = parseUrdf(SIM.replace("lower=", "lowr="));
    expect(mountOf(urdf, "laser", "base_link")).toEqual(near(0, 0, 0, false));
    expect(() => used(urdf)).toThrow("lowr");
    const forked = parseUrdf(added(hinge("rod", "turret", "laser")));
    expect(() => mountOf(forked, "laser", "base_link")).toThrow('"laser" has a second parent');
  });
});

describe("a file as people save it", () => {
  test.each([
    ["CRLF and a byte-order mark", `\uFEFF${SIM.replaceAll("\n", "\r\n")}`],
    ["tabs and single quotes", SIM.replaceAll(" ", "\t").replaceAll('"', "'")],
    ["a blank first line", `\n${SIM}`],
    ["xacro in a comment", SIM.replace("<link", "<!-- <xacro:x/> $(find a) --><link")],
  ])("with %s reads the same", (_, text) => {
    expect(used(readUrdfFile(saved(text)))).toEqual(used(parseUrdf(SIM)));
  });

  const line = SIM.split("\n").findIndex((text) => text.includes('"-2.9"')) + 1;
  test.each([
    [SIM.replaceAll("\n", "\r\n").replace("-2.9", "-2,9"), `robot.urdf:${line}: lower="-2,9"`],
    [SIM.replace("-2.9", ""), "expected a number"],
    [SIM.replace("-2.9", "1e999"), "expected a number"],
    [SIM.replace('xyz="0 0 0.2"', 'xyz="0 0.2"'), "expected 3 numbers"],
    [SIM.replace('parent link="base_link"', 'parent link="laser"'), "a loop"],
    [SIM.replace('parent link="base_link"', 'parent link="bas_link"'), 'no link "bas_link"'],
    [SIM.replace("lower=", "lowr="), '"lowr": expected one of'],
    [SIM.replace('<origin xyz="0 0 0.2"', '<orgin xyz="0 0 0.2"'), "<orgin>: expected <origin>"],
    [SIM.replace(/(<collision>.*?)size=/s, "$1sise="), "<box> needs size"],
    [SIM.slice(0, 900), "not XML"],
    [Buffer.from(`\uFEFF${SIM}`, "utf16le"), "save it as UTF-8"],
    ["<sdf><model/></sdf>", "expected <robot>"],
    [`<!DOCTYPE r [<!ENTITY a "b">]>${robot()}`, "entities"],
    [robot("<a>".repeat(5000), "</a>".repeat(5000)), "at most 64 levels"],
    [robot(" ".repeat(5e6)), "larger than"],
  ])("with a fault gets its cause (%#)", (text, cause) => {
    expect(() => used(readUrdfFile(saved(text)))).toThrow(cause);
  });

  test("with any damage is read or refused, and never throws anything else", () => {
    const junk = fc.oneof(
      fc.string({ maxLength: 4 }),
      fc.constantFrom("<", "/>", '"', "<!--", "<![CDATA[", "&#x0;", "<?", "<__proto__/>", "NaN"),
    );
    const cuts = fc.array(fc.tuple(fc.nat(SIM.length), fc.nat(30), junk), { maxLength: 3 });
    const survives = fc.property(cuts, (edits) => {
      const text = edits.reduce((t, [at, n, put]) => t.slice(0, at) + put + t.slice(at + n), SIM);
      let numbers: number[];
      try {
        const { mount, limits, outline } = used(parseUrdf(text));
        const { lower, upper, velocity } = limits.waist;
        numbers = [mount.x, mount.y, mount.yaw, lower, upper, velocity, ...outline.flat()];
      } catch (error) {
        return error instanceof Refusal;
      }
      return numbers.every(Number.isFinite);
    });
    fc.assert(survives, { seed: 7, numRuns: 2000 });
  });
});

const XACRO = `<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro"><link name="base"/>
  <xacro:property name="reach" value="0.2"/>
  ${joint("base", "laser", `<origin xyz="\${reach / 2} 0 0"/>`)}</robot>`;

test("xacro without its program gets a message that names it", () => {
  vi.stubEnv("PATH", folder);
  expect(() => readUrdfFile(saved(XACRO))).toThrow(
    /robot.urdf:2: this is xacro.*install the xacro/,
  );
});

describeWith({ xacro: findProgram("xacro") }, "xacro", () => {
  test("is expanded", () => {
    expect(mountOf(readUrdfFile(saved(XACRO)), "laser", "base").x).toBe(0.1);
  });

  test("that is faulty gets xacro's own message", () => {
    expect(() => readUrdfFile(saved(XACRO.replace("reach /", "raech /")))).toThrow("raech");
  });
});
