import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { loadConfig, profileFile } from "../dist/config/load.js";
import { contains } from "../dist/geometry/polygon.js";
import { asFlags, interlock, TEST_SETTINGS, TestGateway } from "./support/gateway.js";
import { describeWith } from "./support/needs.js";
import { DeviceRobot, ON_LOOPBACK, SIM_ARM } from "./support/ros/device-robot.js";
import { ROS, rosEnvironment } from "./support/ros/environment.js";
import { survey } from "./support/ros/survey.js";

const [ROBOT, EMPTY, WITH_NAV2] = [82, 83, 84].map(rosEnvironment);

const propose = (env) =>
  survey(env, "propose-profile", "proposeProfile", { id: "r1", rosArguments: [] });

/** The findings that have a fix, as text by name. */
async function faults(env, file, settings = {}) {
  const overrides = Object.entries(settings).map(([k, v]) => `${k}=${JSON.stringify(v)}`);
  const findings = await survey(env, "ros-doctor", "checkRos", loadConfig(file, overrides), []);
  expect(findings.filter(({ ok, fix }) => !ok && !fix)).toEqual([]);
  const words = ({ ok, detail, fix }) => `${ok ? "warning" : "failure"}: ${detail}; ${fix}`;
  return Object.fromEntries(findings.filter(({ fix }) => fix).map((f) => [f.name, words(f)]));
}

const has = (pattern) => expect.stringMatching(pattern);
const SOUND = {
  ...{ rangeMax: 10, beams: [], childFrame: "base_link", quaternion: 1, turnBias: 0 },
  ...{ button: false, joints: SIM_ARM.poses.zero },
};
const TURTLEBOT = profileFile("turtlebot4");

test("without ROS, the doctor says to source it", async () => {
  expect(await faults({ ROS_DISTRO: "" }, TURTLEBOT)).toEqual({
    "ROS environment": has(/failure.*not sourced.*setup.bash/),
  });
});

describeWith(ROS, "a look at the ROS graph", () => {
  const robot = new DeviceRobot();
  beforeAll(() => robot.start(ROBOT));
  afterAll(() => robot.stop());

  test("finds nothing wrong with a sound robot, and sends it nothing", async () => {
    const door = { description: "Open", ros: { service: "door", type: "std_srvs/srv/SetBool" } };
    expect(await faults(ROBOT, TURTLEBOT, { arm: SIM_ARM, "tools.door": door })).toEqual({});
    expect(robot.events).toEqual([]);
  });

  test("names each mistake in a config, with what the graph has instead", async () => {
    const found = await faults(ROBOT, TURTLEBOT, {
      "base.frame": "map",
      "base.lidars": {
        front: { noReturn: "free", timeout: 0.05 },
        rear: { noReturn: "free" },
        odd: { noReturn: "free" },
      },
      "ros.scans": { rear: "scan_rear", odd: "label" },
      "ros.cmdVelType": "TwistStamped",
      "ros.battery": "power",
      "ros.nav2": {},
      "tools.dock.ros.action": "dock_servo",
      "tools.lamp": { description: "Light", ros: { topic: "light", type: "std_msgs/msg/Bool" } },
      "tools.charge": {
        description: "Read",
        ros: { read: "battery_state", type: "sensor_msgs/msg/BatteryState", latched: true },
      },
      arm: { joints: ["waist", "knee"] },
    });
    expect(found).toEqual({
      "lidar front": has(/failure: at .* Hz.*raise base.lidars.front.timeout/),
      "lidar rear": has(/nothing publishes \/scan_rear.*the graph has \/scan/),
      "lidar odd": has(/\/label is std_msgs\/msg\/String/),
      "velocity topic": has(/takes geometry_msgs\/msg\/Twist on.*cmdVelType/),
      battery: has(/warning.*the graph has \/battery_state/),
      localisation: has(/failure: TF from map to odom is missing/),
      map: has(/warning: nothing publishes \/map/),
      Nav2: has(/nothing serves \/navigate_to_pose/),
      "Nav2's velocities": has(/nothing publishes \/nav2_cmd_vel/),
      "tool dock": has(/nothing serves \/dock_servo.*the graph has \/dock/),
      "tool lamp": has(/nothing takes std_msgs\/msg\/Bool on \/light/),
      "tool charge": has(/QoS does not match/),
      "arm's joint states": has(/lacks knee/),
      "arm's limits": has(/"knee" is not there/),
    });
  });

  test("finds a silent /clock, and stamps that the gateway would drop as too new", async () => {
    await robot.set({ ahead: 0.28 });
    onTestFinished(() => robot.set({ ahead: 0 }));
    const [simulated, real] = await Promise.all([
      faults(ROBOT, TURTLEBOT, { "ros.useSimTime": true }),
      faults(ROBOT, TURTLEBOT),
    ]);
    expect(simulated.odometry).toMatch(/clock is silent.*useSimTime to false/);
    expect(real.odometry).toMatch(/stamps are .* s ahead.*chrony/);
  });

  /** Gives the robot a driver's habits until the test ends. */
  async function adopt(habits) {
    await robot.set(habits);
    onTestFinished(() => robot.set(SOUND));
  }

  test.each([
    [{ rangeMax: 0 }, { "lidar front": has(/failure: .*invalid range limits/) }],
    [
      { quaternion: 0 },
      { odometry: has(/failure: .*quaternion/), "lidar front": has(/waits for odometry/) },
    ],
    [{ beams: [[0, 89, 99]] }, { "lidar front": has(/failure: .*sees nothing at all/) }],
    [{ childFrame: "" }, {}],
    [{ childFrame: "chassis" }, { "lidar front": has(/failure: .*no transform from "chassis"/) }],
    [{ turnBias: 0.2 }, { "odometry's twist": has(/warning: angular.z says 0.20 rad\/s/) }],
    [
      {
        beams: [
          [0, 10, null],
          [80, 89, null],
        ],
      },
      { "lidar front's view": has(/warning: it never returns from 140° to -140°.*scan filter/) },
    ],
  ])("fails a driver's habit just when a running gateway does: %j", async (habits, expected) => {
    await adopt(habits);
    const settings = { "base.lidars.front.timeout": 2, "base.odometryTimeout": 2 };
    const gateway = await TestGateway.create({
      profile: "diff-drive",
      settings: { ...ON_LOOPBACK, ...settings },
    });
    onTestFinished(() => gateway.dispose());
    await gateway.start({ env: ROBOT });
    const found = await faults(ROBOT, profileFile("diff-drive"), settings);
    expect(found).toEqual(expected);
    const hasFailed = Object.values(found).some((text) => text.startsWith("failure"));
    await expect
      .poll(async () => (await gateway.api("/status")).body.fault !== null)
      .toBe(hasFailed);
  });

  test("names a hazard that is active or has no side, and an arm that is out", async () => {
    await adopt({ button: true, joints: { shoulder: 0.8, elbow: 0.8 } });
    const found = await faults(ROBOT, TURTLEBOT, {
      arm: SIM_ARM,
      "ros.hazards.button": { kind: "stop", topic: "button" },
      "ros.hazards.edge": { kind: "cliff", topic: "button", activeWhen: [false] },
    });
    expect(found).toEqual({
      "hazard button": has(/warning: the hardware stop "button" is on/),
      "hazard edge": has(/warning: .*set ros.hazards.edge.side/),
      "arm within the footprint": has(/warning: the arm sticks out .* by 0.30 m.*pose "zero"/),
    });
  });

  test("proposes a mask for a post at the robot's edge, and none for a wall as near", async () => {
    // The lidar is 0.05 m ahead of the centre, and the footprint's sides are 0.17 m from it.
    const [post, wall] = [
      [67, 68, 0.175],
      [18, 27, 0.18],
    ];
    await adopt({ beams: [post, wall], childFrame: "", joints: { shoulder: 0.8, elbow: 0.8 } });
    const { yaml, notes } = await propose(ROBOT);
    const { masks, lidars } = parse(yaml).base;
    expect(masks).toHaveLength(1);
    expect(contains(masks[0], [0.05, 0.175])).toBe(true);
    expect(lidars.scan.timeout).toBeGreaterThanOrEqual(0.3);
    expect(notes).toContainEqual(has(/the arm sticks out of the footprint by 0.27 m/));
  });

  test("finds a missing message type", async () => {
    const found = await faults(ROBOT, TURTLEBOT, { "ros.hazards.cliff.type": "no_msgs/msg/Such" });
    expect(found).toEqual({ "ROS message bindings": has(/no_msgs.*generate-ros-messages/) });
  });

  test("in an empty domain, points at the domain", async () => {
    const [found] = await Promise.all([
      faults(EMPTY, TURTLEBOT),
      expect(propose(EMPTY)).rejects.toThrow("ROS_DOMAIN_ID"),
    ]);
    expect(found["ROS environment"]).toMatch(/domain 83.*no other node/);
  });

  test("proposes a watch-only profile, in which the doctor finds only that Nav2 bypasses the guard", async () => {
    const other = new DeviceRobot();
    const folder = mkdtempSync(join(tmpdir(), "interlock-proposal-"));
    onTestFinished(() => other.stop());
    onTestFinished(() => rmSync(folder, { recursive: true }));
    await other.start(WITH_NAV2, { nav2: true });
    const cli = (...args) => interlock([...args, "--dir", folder, "--json"], WITH_NAV2);
    const { config: file, notes } = JSON.parse(
      (await cli("init", "--propose", "r1", ...asFlags({ ...TEST_SETTINGS, ...ON_LOOPBACK })))
        .stdout,
    );
    expect(notes).toContain("/scan sees 356°; it is at x 0.050 m, y 0.000 m, turned 0°");
    const config = loadConfig(file);
    expect(config).toMatchObject({
      robot: { id: "r1", driver: "ros2", watchOnly: true },
      ros: {
        scans: { scan: "/scan" },
        batteryFull: 100,
        useSimTime: false,
        nav2: { action: "/navigate_to_pose" },
      },
      arm: { joints: SIM_ARM.joints },
    });
    expect(config.base.footprint[0]).toEqual([0.21, 0.17]);
    const [found, doctor] = await Promise.all([faults(WITH_NAV2, file), cli("doctor")]);
    expect(doctor).toMatchObject({ code: 1, stdout: has(/bypasses the guard/) });
    expect(found).toEqual({
      "other velocity publishers": has(/failure: \/device_robot.*bypasses the guard/),
      "Nav2's velocities": has(/nav2.launch.py/),
    });
  });
});
