import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startTeam } from "./support/fixtures.js";
import { EXACT_SPEED, MAIN } from "./support/gateway.js";
import { describeWith } from "./support/needs.js";
import { ROS, rosEnvironment } from "./support/ros/environment.js";
import { RosRig } from "./support/ros/rig.js";
import { isMotion, isZero, monotonic, processesOf, TestRobot } from "./support/ros/robot.js";

const isDiagnostics = ({ event }) => event === "diagnostics";

const UNAVAILABLE = { code: "unavailable" };

const PARAMETERS = `
/**:
  ros__parameters:
    use_sim_time: true
    another_nodes_list: [1, 2, 3]
/robot1/gw:
  ros__parameters:
    ros.allowRelease: true
    ros:
      scans: { rear: rear_scan }
`;

describeWith(ROS, "a launched node: namespace, remaps, parameters and simulated time", () => {
  let rig;
  beforeAll(async () => {
    rig = await RosRig.create(13, {
      robot: {
        namespace: "robot1",
        cmdVel: "base/cmd_vel",
        stamped: true,
        simTime: true,
        battery: 80,
        // The front one is turned a quarter to the left, and hangs upside down.
        lidars: { scan: [0.1, 0, Math.PI / 2, true], rear_scan: [-0.1, 0, Math.PI, false] },
      },
      settings: {
        "base.lidars.rear": { noReturn: "free" },
        "ros.hazards": {
          button: { kind: "stop", topic: "e_stop" },
          front: { kind: "bumper", side: "front", topic: "bump" },
        },
      },
    });
    const file = join(rig.gateway.dir, "params.yaml");
    writeFileSync(file, PARAMETERS);
    rig.args = `--ros-args -p base.maxSpeed:=0.3 --ros-args -r __node:=gw -r __ns:=/robot1
      --params-file ${file} -r gw:cmd_vel:=base/cmd_vel -r base/cmd_vel:=unused`.split(/\s+/);
    await rig.robot.tell({ flags: { e_stop: true } });
    await rig.start();
  });
  afterAll(() => rig?.dispose());

  test("a hardware stop that was latched before the start is heard", async () => {
    await rig.sees(({ fault }) => fault?.reason.includes("button"));
    await rig.robot.tell({ flags: { e_stop: false } });
  });

  test("a hazard that nothing publishes is a fault", async () => {
    await rig.sees(({ fault }) => fault?.reason.includes('hazard "front" on /robot1/bump'));
    await rig.robot.tell({ flags: { bump: false } });
    await rig.ready();
  });

  test("it sees through each mount, and reads a battery in percent", async () => {
    await rig.robot.set({ obstacles: [[0, 2, 0.3]] });
    const observe = async () => (await rig.ada.call("observe")).result;
    await expect.poll(async () => (await observe()).sectors.left).toBeCloseTo(1.7, 1);
    const { sectors, battery } = await observe();
    for (const name of ["front", "right", "back"]) expect(sectors[name]).toBeGreaterThan(7);
    expect(battery).toBeCloseTo(0.8);
  });

  test.for([
    ["LDS-01", [-2, 0], "back"],
    ["LDS-02", [0, -2], "right"],
    ["RPLidar", [2, 0], "front"],
    ["clockwise", [0, 2], "left"],
  ])("the scans of a %s driver show an obstacle, and no other", async ([driver, at, sector]) => {
    await rig.robot.set({ driver, obstacles: [[...at, 0.2]] });
    const near = async () =>
      Object.entries((await rig.ada.call("observe")).result.sectors).filter(
        ([, metres]) => metres !== null && metres < 7,
      );
    await expect.poll(near).toEqual([[sector, expect.closeTo(1.8, 1)]]);
  });

  test("it drives with stamps in simulated time, sends a few zeros, and goes quiet", async () => {
    const at = monotonic();
    expect(await rig.run("drive", { distance: 0.4, speed: EXACT_SPEED })).toMatchObject({
      outcome: "succeeded",
    });
    expect((await rig.robot.tell()).x).toBeCloseTo(0.4, 1);
    for (const { stamp } of rig.robot.since(at).filter(isMotion)) {
      expect(stamp).toBeGreaterThanOrEqual(100);
      expect(stamp).toBeLessThan(1000);
    }
    // Diagnostics come once a second, so there is a whole second between the second and third.
    const ticks = [];
    while (ticks.length < 3) ticks.push(await rig.robot.next(isDiagnostics));
    expect(rig.robot.since(ticks[1].at).filter(({ event }) => event === "command")).toEqual([]);
    const lastMotion = rig.robot.events.findLast(isMotion);
    expect(rig.robot.since(lastMotion.at).filter(isZero).length).toBeGreaterThanOrEqual(3);
  });

  test("a parameter sets a limit", async () => {
    const final = await rig.ada.call("drive", { distance: 1, speed: 0.4 });
    expect(final).toMatchObject({ outcome: "refused", code: "out_of_range" });
  });

  test("a hardware stop ends a motion", async () => {
    const id = await rig.setOff();
    await rig.robot.tell({ flags: { e_stop: true } });
    expect((await rig.ada.final(id)).reason).toContain("button");
    expect(await rig.robot.tell({ flags: { e_stop: false } })).toMatchObject({ linear: 0 });
  });

  test("a bumper ends a motion, and lets the base back away", async () => {
    const id = await rig.setOff();
    await rig.robot.tell({ flags: { bump: true } });
    expect(await rig.ada.final(id)).toMatchObject({ code: "blocked" });
    expect(await rig.run("drive", { distance: -0.1 })).toMatchObject({ outcome: "succeeded" });
    await rig.robot.tell({ flags: { bump: false } });
  });

  test("Promise 6: the stop service latches the stop, and the release service lifts it", async () => {
    const id = await rig.setOff();
    expect(await rig.robot.call("/robot1/gw/stop")).toBe(true);
    expect(await rig.ada.final(id)).toMatchObject({ code: "stopped" });
    expect(await rig.robot.tell()).toMatchObject({ linear: 0 });
    await rig.sees(({ stopped }) => stopped);
    const { statuses } = await rig.robot.next(
      (event) => event.statuses?.["gw: guard"].message === "stopped",
    );
    expect(statuses["gw: guard"].level).toBe(1);
    expect(await rig.robot.call("/robot1/gw/release")).toBe(true);
    await rig.sees(({ stopped }) => !stopped);
  });

  test("Promise 6: a stop sends zero even when another node set the base going", async () => {
    const { at } = await rig.robot.tell({ hold: 0.05 });
    await rig.ada.call("stop");
    await rig.robot.next(isZero, at);
    await rig.gateway.api("/release", {});
  });

  test("Promise 6: with the hub frozen, the service stops the base but claims no latch", async () => {
    const { hub } = processesOf(rig.gateway);
    process.kill(hub, "SIGSTOP");
    const { at } = await rig.robot.tell({ hold: 0.05 });
    expect(await rig.robot.call("/robot1/gw/stop")).toBe(false);
    expect(rig.robot.since(at).some(isZero)).toBe(true);
    process.kill(hub, "SIGCONT");
    await rig.sees(({ stopped }) => stopped);
  });
});

describeWith(ROS, "go_to through Nav2", () => {
  let rig;
  beforeAll(async () => {
    rig = await RosRig.create(14, {
      robot: { nav2: "drive", odomInMap: [1, 0] },
      settings: { "ros.nav2": {}, "base.frame": "map" },
    });
    await rig.start();
    await rig.sees(({ fault, pose }) => fault === null && pose.x === 1);
  });
  afterAll(() => rig?.dispose());

  test("the goal is in the map frame, and Nav2's velocities are held to the limit", async () => {
    expect(await rig.run("go_to", { x: 1.8, y: 0 })).toMatchObject({ outcome: "succeeded" });
    const { events } = rig.robot;
    expect(events.find(({ event }) => event === "goal")).toMatchObject({ frame: "map", x: 1.8 });
    expect(Math.max(...events.filter(isMotion).map(({ linear }) => linear))).toBeLessThan(0.501);
  });

  test("the guard stops Nav2 short of an obstacle, and a stop cancels the goal", async () => {
    const id = await rig.setOff("go_to", { x: 6, y: 0 });
    const { x } = await rig.robot.tell();
    const { at } = await rig.robot.set({ obstacles: [[x + 1.2, 0, 0.2]] });
    await rig.robot.next(isZero, at);
    await rig.ada.call("stop");
    expect(await rig.ada.final(id)).toMatchObject({ code: "stopped" });
    await rig.robot.next(({ event }) => event === "cancel", at);
    expect((await rig.robot.set({ obstacles: [] })).x + 0.21).toBeLessThan(x + 1);
    await rig.gateway.json(["release"]);
  });

  test.for([
    ["abort", "blocked", "there is no path"],
    ["preempt", "blocked", "another goal"],
    ["reject", "tool_failed", "rejected"],
    ["lie", "blocked", "m from the goal"],
  ])("a goal that Nav2 does not reach fails (%s)", async ([nav2, code, reason]) => {
    await rig.robot.set({ nav2 });
    await rig.ready();
    const final = await rig.run("go_to", { x: 0, y: 2 });
    expect(final).toMatchObject({ code, reason: expect.stringContaining(reason) });
  });

  test("a success that faces the wrong way is not one", async () => {
    const { x, y } = (await rig.ready()).pose;
    expect((await rig.run("go_to", { x, y, yaw: 1 })).reason).toContain("1.00 rad from the goal");
  });

  test("a malformed map is dropped, and the one before it stays", async () => {
    const { motion } = processesOf(rig.gateway);
    await rig.robot.tell({ mapCells: 7 });
    await expect.poll(() => rig.gateway.logs).toContain("a message on map was dropped");
    const headers = { authorization: `Bearer ${rig.gateway.token}` };
    const cells = await (await fetch(`${rig.gateway.web}/api/map`, { headers })).arrayBuffer();
    expect(cells.byteLength).toBe(200 * 200);
    expect(processesOf(rig.gateway).motion).toBe(motion);
  });

  test("no goal is sent while Nav2's recoveries could drive the base themselves", async () => {
    await rig.robot.tell({ stray: "behavior_server" });
    const reason = async () => (await rig.run("go_to", { x: 0, y: 2 })).reason;
    await expect.poll(reason).toContain("behavior_server would bypass the guard");
    const at = monotonic();
    await reason();
    expect(rig.robot.since(at).filter(({ event }) => event === "goal")).toEqual([]);
  });

  test("without a fresh transform, a place is refused", async () => {
    await rig.robot.set({ odomInMap: null });
    await expect.poll(async () => (await rig.ada.call("observe")).result.localized).toBe(false);
    expect(await rig.ada.call("go_to", { place: "dock" })).toMatchObject({ code: "not_localized" });
  });

  test("there is no release service unless it is turned on", async () => {
    const { services } = await rig.robot.tell();
    expect(services).toContain("/interlock/stop");
    expect(services).not.toContain("/interlock/release");
  });
});

describeWith(ROS, "other ways to run", () => {
  test("without a map, Nav2's goal outlasts its memory of transforms", async () => {
    const rig = await RosRig.create(63, { robot: { nav2: "drive" }, settings: { "ros.nav2": {} } });
    onTestFinished(() => rig.dispose());
    await (await rig.start()).ready();
    // Nav2's action and its velocities may be discovered after the base.
    await expect.poll(() => rig.run("go_to", { x: 0.6, y: 0 })).not.toMatchObject(UNAVAILABLE);
    expect((await rig.robot.tell()).x).toBeGreaterThanOrEqual(0.6);
    expect(rig.robot.events.find(({ event }) => event === "goal").frame).toBe("odom");
  });

  test("watch-only runs everything, and has no publisher of velocities", async () => {
    const rig = await RosRig.create(15, { settings: { "robot.watchOnly": true } });
    onTestFinished(() => rig.dispose());
    await (await rig.start()).ready();
    const { code, reason } = await rig.run("drive", { distance: 1 });
    expect([code, reason]).toEqual(["unavailable", expect.stringMatching(/watch-only.*start/)]);
    await rig.ada.call("stop");
    await rig.robot.next(isDiagnostics);
    expect(await rig.robot.tell()).toMatchObject({ publishers: 0 });
    expect(rig.robot.events.filter(({ event }) => event === "command")).toEqual([]);
  });

  test("with subscribers of both types it asks which is the base", async () => {
    const [rig, other] = await Promise.all([
      RosRig.create(18),
      TestRobot.start(18, { stamped: true, lidars: {}, odometry: false }),
    ]);
    onTestFinished(() => Promise.all([rig.dispose(), other.stop()]));
    await (await rig.start()).sees(({ fault }) => fault?.reason.includes("set ros.cmdVelType"));
    await rig.gateway.kill();
    rig.args = ["--set", "ros.cmdVelType=Twist"];
    const at = monotonic();
    await (await rig.start()).ready();
    expect(other.since(at).filter(({ event }) => event === "command")).toEqual([]);
  });

  test("the simulator runs as a node of its own, and the gateway says what it waits for", async () => {
    const env = rosEnvironment(16);
    const settings = { "robot.driver": "ros2", "base.frame": "map" };
    const team = { ada: { tools: ["go_to", "snapshot"] } };
    const { gateway, ada } = await startTeam(team, { settings, run: { env } });
    const status = async () => (await gateway.api("/status")).body;
    expect((await status()).fault.reason).toContain("/scan: nothing has arrived");
    expect((await status()).localized).toBe(false);

    const node = spawn(process.execPath, [MAIN, "sim-node", "--dir", gateway.dir], {
      env: { ...process.env, ...env },
      stdio: ["ignore", "ignore", "inherit"],
    });
    onTestFinished(() => node.kill("SIGKILL"));
    await expect.poll(status).toMatchObject({ fault: null, localized: true });
    const id = await ada.request("go_to", { x: 0.6, y: 0 });
    await gateway.approve(await ada.approvalOf(id));
    expect(await ada.final(id)).toMatchObject({ outcome: "succeeded" });
    expect((await status()).pose.x).toBeGreaterThan(0.5);
    expect((await ada.call("snapshot")).result.pose.x).toBeGreaterThan(0.5);
    node.kill("SIGINT");
    expect(await once(node, "exit")).toEqual([0, null]);
  });
});
