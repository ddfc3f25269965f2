import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { loadConfig, profileFile } from "../dist/config/load.js";
import { TestGateway } from "./support/gateway.js";
import { describeWith } from "./support/needs.js";
import { DeviceRobot, ON_LOOPBACK, SIM_ARM } from "./support/ros/device-robot.js";
import { discoveryServer } from "./support/ros/discovery-server.js";
import { ROS, rosEnvironment } from "./support/ros/environment.js";
import { survey } from "./support/ros/survey.js";

async function doctor(env, overrides = []) {
  const config = loadConfig(profileFile("turtlebot4"), overrides);
  const findings = await survey(env, "ros-doctor", "checkRos", config, []);
  return Object.fromEntries(findings.map((finding) => [finding.name, finding]));
}

describeWith(ROS, "a TurtleBot 4 on Jazzy, behind a Discovery Server", () => {
  const robot = new DeviceRobot();
  let gateway, envs;
  beforeAll(async () => {
    const settings = { ...ON_LOOPBACK, "robot.watchOnly": false };
    gateway = await TestGateway.create({ profile: "turtlebot4", settings });
    envs = await discoveryServer(61, gateway.dir);
    await robot.start(envs.server, { relay: true });
  });
  afterAll(() => Promise.all([robot.stop(), gateway?.dispose()]));

  test("the gateway and its brake find the base and its hazards, and so does the doctor", async () => {
    await gateway.start({ env: envs.client });
    await expect.poll(async () => (await gateway.api("/status")).body.fault).toBeNull();
    expect(await doctor(envs.client)).toMatchObject({
      "ROS environment": {
        ok: true,
        detail: expect.stringContaining("Discovery Server 127.0.0.1"),
      },
      "velocity topic": { ok: true },
      "hazard cliff": { ok: true, detail: expect.stringContaining("/_do_not_use/") },
    });
  });

  test("the doctor names a profiles file that hides the graph", async () => {
    expect((await doctor(envs.clientByFile))["ROS environment"]).toMatchObject({
      ok: false,
      detail: expect.stringContaining("by-file.xml makes this an ordinary CLIENT"),
      fix: expect.stringContaining("SUPER_CLIENT"),
    });
  });
});

describeWith(ROS, "a robot with a UR's controllers, an LDS-02 and an inactive Nav2", () => {
  const env = rosEnvironment(62);
  const robot = new DeviceRobot();
  const joints = SIM_ARM.joints.slice(0, 4);
  const controllers = {
    joint_trajectory_controller: null,
    scaled_joint_trajectory_controller: joints,
    gripper: ["gripper"],
  };
  const habits = { controllers, sweep: 0.45, rangeMin: 0, nav2: true, lifecycle: "inactive" };
  beforeAll(() => robot.start(env, habits));
  afterAll(() => robot.stop());

  test("the proposal has the active controller, its joints, and time for a sweep", async () => {
    const options = { id: "r1", rosArguments: [] };
    const { yaml, notes } = await survey(env, "propose-profile", "proposeProfile", options);
    const { arm, base } = parse(yaml);
    expect(arm).toEqual({
      action: "/scaled_joint_trajectory_controller/follow_joint_trajectory",
      joints,
    });
    expect(notes.join()).toMatch(/\/joint_trajectory_controller\S+ is left out: .* inactive/);
    expect(base.lidars.scan.timeout).toBeGreaterThan(0.6);
    expect(notes.join()).toContain("/scan states no least range");
  });

  test("the doctor fails a Nav2 that is not active", async () => {
    expect((await doctor(env, ["ros.nav2={}"])).Nav2).toMatchObject({
      ok: false,
      detail: "/device_robot is inactive, so it rejects every goal",
    });
  });

  test.each([
    ["joint_trajectory_controller", /is inactive.*the graph has .*\/scaled_/],
    ["gripper", /does not drive waist.*set arm.joints to gripper/],
  ])("the doctor fails an arm on %s", async (controller, words) => {
    const arm = { action: `${controller}/follow_joint_trajectory`, joints };
    const { ok, detail, fix } = (await doctor(env, [`arm=${JSON.stringify(arm)}`]))[
      "arm's controller"
    ];
    expect([ok, `${detail}; ${fix}`]).toEqual([false, expect.stringMatching(words)]);
  });
});
