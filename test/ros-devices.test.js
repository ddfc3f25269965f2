import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { HICCUP_MS } from "../dist/safety/timing.js";
import { TestGateway } from "./support/gateway.js";
import { example } from "./support/manual.js";
import { describeWith } from "./support/needs.js";
import { DeviceRobot, ON_LOOPBACK, SIM_ARM } from "./support/ros/device-robot.js";
import { ROS, rosEnvironment } from "./support/ros/environment.js";
import { isRunning, processesOf } from "./support/ros/robot.js";

const env = rosEnvironment(80);
const tool = (ros, properties = {}, more = {}) => ({
  description: "Do it",
  schema: { properties },
  ros,
  ...more,
});
const tools = {
  gauge: parse(example("own-tools")).tools.gauge,
  light: tool(
    { topic: "light", type: "std_msgs/msg/ColorRGBA", message: { r: "{red}", a: 1 } },
    { red: {} },
  ),
  count: tool({ topic: "count", type: "std_msgs/msg/Int64" }, { data: { type: "number" } }),
  lists: tool({ topic: "lists", type: "sensor_msgs/msg/JointState" }, { name: {}, position: {} }),
  frames: tool({ read: "/tf_static", type: "tf2_msgs/msg/TFMessage", latched: true }),
  unheard: tool({ topic: "unheard", type: "std_msgs/msg/Empty" }),
  door: tool({ service: "door", type: "std_srvs/srv/SetBool" }, { data: {} }, { timeout: 2 }),
  label: tool({ read: "label", type: "std_msgs/msg/String", latched: true }),
  ...Object.fromEntries(
    ["货架 7", "货架 8"].map((data, i) => [
      `at_shelf_${7 + i}`,
      tool({ read: "label", type: "std_msgs/msg/String", latched: true, succeededIf: { data } }),
    ]),
  ),
  ranges: tool({ read: "scan", type: "sensor_msgs/msg/LaserScan" }),
  battery: tool({
    read: "battery_state",
    type: "sensor_msgs/msg/BatteryState",
    fields: ["percentage", "current"],
  }),
  wheels: tool(
    { read: "joint_states", type: "sensor_msgs/msg/JointState", maxAge: 0.3 },
    {},
    { timeout: 0.2 },
  ),
};
const asSettings = (all) => Object.entries(all).map(([name, value]) => [`tools.${name}`, value]);

describeWith(ROS, "a TurtleBot 4 on Jazzy, with an arm and devices, over DDS", () => {
  const robot = new DeviceRobot();
  const SLOWLY = { joints: { waist: 2.5 }, speed: 0.1 };
  let gateway, ada;

  beforeAll(async () => {
    const settings = {
      ...ON_LOOPBACK,
      "robot.watchOnly": false,
      arm: SIM_ARM,
      "ros.hazards.button": { kind: "stop", topic: "button" },
      ...Object.fromEntries(asSettings(tools)),
    };
    gateway = await TestGateway.create({ profile: "turtlebot4", settings });
    const names = [...Object.keys(tools), "arm_move", "dock", "undock", "observe", "drive"];
    await gateway.addTeam({
      ada: { tools: names },
      bob: { tools: ["dock"], flags: ["--max-speed", "0.1"] },
    });
    // TF lacks the lidar, so its mount too comes from /robot_description.
    await Promise.all([robot.start(env, { tfFrame: "mast", relay: true }), gateway.start({ env })]);
    ada = await gateway.connect("ada");
  });

  beforeEach(async () => {
    await robot.set({
      arm: "follows",
      jointStates: true,
      dock: "docks",
      door: "opens",
      button: false,
      hazards: [],
    });
    await gateway.api("/release", {});
    await expect
      .poll(async () => (await ada.call("observe")).result)
      .toMatchObject({ faults: [], joints: { waist: expect.any(Number) } });
    robot.events.length = 0;
  });

  afterAll(async () => {
    robot.stop();
    await gateway?.dispose();
  });

  async function approved(name, args) {
    const id = await ada.request(name, args);
    await gateway.approve(await ada.approvalOf(id));
    return id;
  }

  /** Resolves with the request's id once the robot has heard of it. */
  async function underWay(name, args, event) {
    const id = await approved(name, args);
    const final = await Promise.race([robot.hears(event).then(() => undefined), ada.final(id)]);
    if (final) throw new Error(`it ended before the robot heard of it: ${JSON.stringify(final)}`);
    return id;
  }

  /** Its brake outlives it for a moment, and would cancel the next test's goal. */
  function signalMotion(signal) {
    const { motion, brake } = processesOf(gateway);
    process.kill(motion, signal);
    onTestFinished(() => vi.waitUntil(() => !isRunning(brake), 60_000));
  }

  const run = async (name, args) => ada.final(await approved(name, args));

  test("the arm gets every joint, timed within the limits from /robot_description", async () => {
    const beyond = await ada.call("arm_move", { joints: { elbow: 2.7 } });
    expect(beyond).toMatchObject({ code: "out_of_range" });
    const final = await run("arm_move", { joints: { elbow: 0.5, gripper: 0.01 } });
    expect(final).toMatchObject({ result: { joints: { elbow: 0.5, gripper: 0.01, waist: 0 } } });
    // A cubic peaks at 1.5 times its mean speed, and the default is a quarter of 2 rad/s.
    expect(await robot.hears("trajectory")).toMatchObject({
      goal: { waist: 0, shoulder: 0, elbow: 0.5, wrist: 0, gripper: 0.01 },
      seconds: 1.5,
    });
  });

  test.each([
    ["is stuck", { code: "stalled", reason: expect.stringContaining("wrist") }],
    ["rejects", { code: "tool_failed", reason: expect.stringContaining("rejected") }],
    ["is preempted", { code: "tool_failed", reason: expect.stringContaining("aborted, code 0") }],
    ["never answers", { code: "timeout" }],
    ["aborts", { code: "tool_failed", reason: expect.stringContaining("path tolerance") }],
  ])("a move fails if the arm %s", async (arm, problem) => {
    await robot.set({ arm });
    const final = await run("arm_move", { joints: { wrist: arm === "is stuck" ? 0.2 : 0.05 } });
    expect(final).toMatchObject({ outcome: "failed", ...problem });
  });

  test("silent joint states cancel a move, and refuse the next and a stale read", async () => {
    const id = await underWay("arm_move", SLOWLY, "trajectory");
    await robot.set({ jointStates: false });
    await robot.hears("cancelled");
    expect(await ada.final(id)).toMatchObject({ outcome: "failed", code: "sensor_fault" });
    await expect.poll(async () => (await ada.call("observe")).result.joints).toBeNull();
    expect(await ada.call("arm_move", SLOWLY)).toMatchObject({ code: "sensor_fault" });
    expect(await ada.call("wheels")).toMatchObject({ code: "sensor_fault" });
  });

  test("the base does not drive with the arm out, nor while it cannot tell", async () => {
    const refusal = async () => (await ada.call("drive", { distance: 0.1 })).reason;
    const joints = async () => (await ada.call("observe")).result.joints;
    onTestFinished(() => robot.set({ joints: SIM_ARM.poses.zero }));
    await robot.set({ joints: { ...SIM_ARM.poses.zero, shoulder: 0.8, elbow: 0.8 } });
    await expect.poll(joints).toMatchObject({ shoulder: 0.8, elbow: 0.8, wrist: 0 });
    expect(await refusal()).toMatch(/sticks out of the footprint by 0.30 m.*pose "zero"/);
    await robot.set({ jointStates: false });
    await expect.poll(joints).toBeNull();
    expect(await refusal()).toContain("has no fresh position");
    expect(robot.events).toEqual([]);
  });

  const moves = [
    ["arm_move", SLOWLY, "trajectory"],
    ["dock", {}, "dock"],
  ];

  test.each(moves)("stop cancels %s", async (name, args, event) => {
    await robot.set({ dock: "searches" });
    const id = await underWay(name, args, event);
    expect(await ada.call("drive", { distance: 0.1 })).toMatchObject({ code: "device_busy" });
    await ada.call("stop");
    await robot.hears("cancelled");
    expect(await ada.final(id)).toMatchObject({ outcome: "cancelled", code: "stopped" });
  });

  test.each(moves)("a hardware stop cancels %s", async (name, args, event) => {
    await robot.set({ dock: "searches" });
    const id = await underWay(name, args, event);
    await robot.set({ button: true });
    await robot.hears("cancelled");
    expect(await ada.final(id)).toMatchObject({ code: "stopped" });
  });

  test("an arm whose controller ignores a cancel is not reported as stopped", async () => {
    await robot.set({ arm: "ignores a cancel" });
    const id = await underWay("arm_move", SLOWLY, "trajectory");
    await ada.call("stop");
    expect(await ada.final(id)).toMatchObject({
      code: "interrupted",
      reason: expect.stringContaining("has not ended the goal"),
    });
    await robot.set({ arm: "follows" });
    await robot.hears("cancelled");
  });

  test.each([
    ["a stop", "stopped", () => ada.call("stop")],
    ["the brake", "interrupted", () => signalMotion("SIGKILL")],
  ])("%s cancels a goal that the relay delivers after its cancel", async (_, code, interrupt) => {
    await robot.set({ dock: "starts late" });
    const id = await underWay("dock", {}, "relaying");
    await interrupt();
    expect(await robot.hears("cancelled")).toMatchObject({ action: "dock" });
    expect(await ada.final(id)).toMatchObject({ code });
  });

  test("a base that goes on docking after a stop is not reported as stopped", async () => {
    await robot.set({ dock: "ignores a cancel" });
    const id = await underWay("dock", {}, "dock");
    await ada.call("stop");
    expect(await ada.final(id)).toMatchObject({
      code: "interrupted",
      reason: expect.stringContaining("stop it by hand"),
    });
  });

  test("at its backup limit, a drive backwards is refused by that name", async () => {
    await robot.set({ hazards: [0] });
    const id = await ada.request("drive", { distance: -0.1 });
    // If it is asked for before the limit is heard of, it gets a card, and ends once approved.
    ada.approvalOf(id).then(
      (approval) => gateway.approve(approval),
      () => {},
    );
    expect((await ada.final(id)).reason).toContain('its own limit "backup_limit"');
  });

  const faults = [
    ["SIGSTOP", "hub"],
    ["SIGSTOP", "motion"],
    ["SIGKILL", "motion"],
  ];

  test.each(faults.flatMap((fault) => moves.map((move) => [...fault, ...move])))(
    "Promise 5: %s to the %s process cancels %s",
    async (signal, victim, name, args, event) => {
      await robot.set({ dock: "searches" });
      const id = await underWay(name, args, event);
      if (victim === "hub") gateway.process.kill(signal);
      else signalMotion(signal);
      await robot.hears("cancelled");
      // The hub itself kills a motion process that stays frozen.
      if (victim === "hub") {
        // The length of the freeze is the fault under test: after a shorter one, the arm goes on.
        await sleep(HICCUP_MS + 200);
        gateway.process.kill("SIGCONT");
      }
      expect(await ada.final(id)).toMatchObject({ outcome: "failed", code: "interrupted" });
    },
  );

  test("after a hiccup of the hub, the arm is sent its goal again and gets there", async () => {
    await robot.set({ joints: { waist: 0 } });
    await expect.poll(async () => (await ada.call("observe")).result.joints?.waist).toBe(0);
    const id = await approved("arm_move", { joints: { waist: 0.5 }, speed: 0.3 });
    await robot.hears("trajectory");
    gateway.process.kill("SIGSTOP");
    await robot.hears("cancelled");
    gateway.process.kill("SIGCONT");
    const { start, goal } = await robot.hears("trajectory");
    expect([start.waist < 0.5, goal.waist]).toEqual([true, 0.5]);
    expect(await ada.final(id)).toMatchObject({
      result: { joints: { waist: expect.closeTo(0.5) } },
    });
  });

  test("an agent that is held to a speed cannot dock", async () => {
    const bob = await gateway.connect("bob");
    expect(await bob.call("dock")).toMatchObject({ outcome: "refused", code: "not_permitted" });
  });

  test("docking says on its approval that it bypasses the guard, and is judged by its result", async () => {
    const id = await ada.request("dock");
    const approval = await ada.approvalOf(id);
    const [{ warnings }] = (await gateway.api("/approvals")).body;
    expect(warnings.join()).toContain("the guard does not check it");
    await gateway.approve(approval);
    expect(await ada.final(id)).toEqual({ outcome: "succeeded", result: { is_docked: true } });
    expect(await run("undock")).toEqual({ outcome: "succeeded", result: { is_docked: false } });
    await robot.set({ dock: "misses" });
    expect(await run("dock")).toMatchObject({ outcome: "failed", code: "tool_failed" });
  });

  test("a topic gets one message, and none that is not of its type", async () => {
    expect(await run("light", { red: "bright" })).toMatchObject({ code: "invalid_args" });
    expect(await run("light", { red: 1e39 })).toMatchObject({ code: "out_of_range" });
    expect(await run("count", { data: 1.5 })).toMatchObject({ code: "invalid_args" });
    expect(await run("light", { red: 0.5 })).toMatchObject({ result: { subscribers: 1 } });
    expect(await robot.hears("light")).toMatchObject({ rgba: [0.5, 0, 0, 1] });
    await run("count", { data: -(2 ** 40) });
    expect(await robot.hears("count")).toMatchObject({ data: -(2 ** 40) });
    const lists = { name: ["a", "货"], position: [0.1, -2] };
    await run("lists", lists);
    expect(await robot.hears("lists")).toMatchObject(lists);
    expect(await run("unheard")).toMatchObject({ outcome: "failed", code: "unavailable" });
  });

  test("a service is called once, and its answer decides", async () => {
    expect(await run("door", { data: true })).toMatchObject({ result: { message: "opens" } });
    await robot.set({ door: "jams" });
    expect(await run("door", { data: true })).toMatchObject({ code: "tool_failed" });
    await robot.set({ door: "hangs" });
    expect(await run("door", { data: false })).toMatchObject({ code: "interrupted" });
    expect(robot.events.filter(({ event }) => event === "door").map(({ data }) => data)).toEqual([
      true,
      true,
      false,
    ]);
  });

  test("a read needs no approval and works while stopped, unlike an effect", async () => {
    await ada.call("stop");
    expect(await ada.call("light", { red: 1 })).toMatchObject({ code: "stopped" });
    expect((await ada.call("label")).result.message).toEqual({ data: "货架 7" });
    expect((await ada.call("at_shelf_7")).result.message).toEqual({ data: "货架 7" });
    expect(await ada.call("at_shelf_8")).toMatchObject({ outcome: "failed", code: "tool_failed" });
    expect((await ada.call("battery")).result.message).toEqual({ percentage: 80, current: "NaN" });
    expect((await ada.call("gauge")).result.message.fluid_pressure).toBe(101325);
    expect((await ada.call("frames")).result.message.transforms).toMatchObject([
      { child_frame_id: "mast", transform: { translation: { x: 0.05 } } },
    ]);
    const { message, ageSeconds } = (await ada.call("ranges")).result;
    expect(message.header.frame_id).toBe("laser");
    expect(message.ranges).toEqual(Array(90).fill(expect.closeTo(2, 1)));
    expect(ageSeconds).toBeGreaterThanOrEqual(0);
  });

  test.each([
    [{ topic: "a", type: "std_msgs/msg/Bool", message: { dta: true } }, "message.dta: expected"],
    [{ topic: "a", type: "no_msgs/msg/Such" }, "no_msgs/msg/Such is missing"],
  ])("a binding that cannot work is named at the start (%#)", async (ros, cause) => {
    const settings = { ...ON_LOOPBACK, "tools.odd": tool(ros) };
    const other = await TestGateway.create({ profile: "turtlebot3", settings });
    onTestFinished(() => other.dispose());
    await expect(other.start({ env: rosEnvironment(81) })).rejects.toThrow(cause);
  });
});
