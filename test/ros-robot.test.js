import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startTeam } from "./support/fixtures.js";
import { MAIN } from "./support/gateway.js";
import { describeWith } from "./support/needs.js";
import { ROS, rosEnvironment } from "./support/ros/environment.js";
import { RosRig } from "./support/ros/rig.js";
import { isMotion, isZero, monotonic } from "./support/ros/robot.js";

const isDiagnostics = ({ event }) => event === "diagnostics";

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
        "ros.hazards": { button: { kind: "stop", topic: "e_stop" } },
      },
    });
    const file = join(rig.gateway.dir, "params.yaml");
    writeFileSync(file, PARAMETERS);
    rig.args = `--ros-args -p base.maxSpeed:=0.3 --ros-args -r __node:=gw -r __ns:=/robot1
      --params-file ${file} -r gw:cmd_vel:=base/cmd_vel`.split(/\s+/);
    await rig.robot.tell({ flags: { e_stop: true } });
    await rig.start();
  });
  afterAll(() => rig?.dispose());

  test("a hardware stop that was latched before the start is heard", async () => {
    await rig.sees(({ fault }) => fault?.reason.includes("button"));
    await rig.robot.tell({ flags: { e_stop: false } });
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

  test("it drives with stamps in simulated time, sends a few zeros, and goes quiet", async () => {
    const at = monotonic();
    expect(await rig.run("drive", { distance: 0.4, speed: 0.3 })).toMatchObject({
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

  test("Promise 6: the stop service latches the stop, and the release service lifts it", async () => {
    const id = await rig.setOff();
    expect(await rig.robot.call("/robot1/gw/stop")).toBe(true);
    expect(await rig.ada.final(id)).toMatchObject({ outcome: "failed", code: "stopped" });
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
    expect(await rig.ada.final(id)).toMatchObject({ outcome: "failed", code: "stopped" });
    await rig.robot.next(({ event }) => event === "cancel", at);
    expect((await rig.robot.set({ obstacles: [] })).x + 0.21).toBeLessThan(x + 1);
    await rig.gateway.json(["release"]);
  });

  test.for([
    ["abort", "there is no path"],
    ["lie", "from the goal"],
  ])("a goal that Nav2 does not reach is blocked (%s)", async ([nav2, reason]) => {
    await rig.robot.set({ nav2 });
    await rig.ready();
    const final = await rig.run("go_to", { x: 0, y: 2 });
    expect(final).toMatchObject({ code: "blocked", reason: expect.stringContaining(reason) });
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

  test("the simulator runs as a node of its own, and the gateway says what it waits for", async () => {
    const env = rosEnvironment(16);
    const settings = { "robot.driver": "ros2", "base.frame": "map" };
    const { gateway, ada } = await startTeam({ ada: {} }, { settings, run: { env } });
    const status = async () => (await gateway.api("/status")).body;
    expect((await status()).fault.reason).toContain("/scan: nothing has arrived");

    const node = spawn(process.execPath, [MAIN, "sim-node", "--dir", gateway.dir], {
      env: { ...process.env, ...env },
      stdio: ["ignore", "ignore", "inherit"],
    });
    onTestFinished(() => node.kill("SIGKILL"));
    await expect.poll(async () => (await status()).fault).toBeNull();
    const id = await ada.request("go_to", { x: 0.6, y: 0 });
    await gateway.approve(await ada.approvalOf(id));
    expect(await ada.final(id)).toMatchObject({ outcome: "succeeded" });
    expect((await status()).pose.x).toBeGreaterThan(0.5);
    node.kill("SIGINT");
    expect(await once(node, "exit")).toEqual([0, null]);
  });
});
