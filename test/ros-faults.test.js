import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { EXACT_SPEED, interlock } from "./support/gateway.js";
import { describeWith } from "./support/needs.js";
import { ROS } from "./support/ros/environment.js";
import { RosRig } from "./support/ros/rig.js";
import { isMotion, isRunning, isZero, monotonic, processesOf } from "./support/ros/robot.js";

const PROMISED_MS = 300;
const SENSOR_TIMEOUT_MS = 300;
/** A freeze that is only a hiccup, and one that is too long for that. */
const HICCUP_MS = 500;
const LONG_FREEZE_MS = 3300;

/** One gateway for the tests of a suite, started again if a test has killed it. */
function useRig(domain, options) {
  const shared = {};
  beforeAll(async () => {
    shared.rig = await RosRig.create(domain, options);
  });
  beforeEach(async () => {
    const { rig } = shared;
    if (!rig.gateway.process || !isRunning(rig.gateway.process.pid)) await rig.start();
  });
  afterAll(() => shared.rig?.dispose());
  return shared;
}

/** Milliseconds from `at` to the zero after which nothing moved. */
async function stoppedAfter(robot, at) {
  expect(await robot.tell()).toMatchObject({ linear: 0 });
  const lastMotion = robot.events.findLast(isMotion);
  return robot.since(Math.max(at, lastMotion.at)).find(isZero).at - at;
}

/**
 * Sends the signal to each of the processes, and returns when that was. Frozen ones go on once the
 * base has stopped and `frozenMs` are over, unless they have been replaced by then.
 */
async function inflict(rig, names, signal, frozenMs = LONG_FREEZE_MS) {
  const processes = processesOf(rig.gateway);
  const pids = [names].flat().map((name) => processes[name]);
  const at = monotonic();
  for (const pid of pids) process.kill(pid, signal);
  await rig.robot.next(isZero, at);
  if (signal === "SIGSTOP") {
    // The freeze is the fault, so its length is the one thing here that is timed.
    await sleep(frozenMs);
    for (const pid of pids.filter(isRunning)) process.kill(pid, "SIGCONT");
  } else if (names === "hub") {
    await expect.poll(() => Object.values(processes).filter(isRunning)).toEqual([]);
  }
  return at;
}

describeWith(ROS, "Promise 5: silence means stop, on a base that holds its last command", () => {
  const shared = useRig(11, { robot: { stamped: true } });
  const faults = ["brake", "motion", "hub"].flatMap((name) =>
    ["SIGSTOP", "SIGKILL", "SIGINT", "SIGTERM"].map((signal) => [signal, name]),
  );

  test.for(faults)("%s to the %s stops it within 300 ms", async ([signal, name], { annotate }) => {
    const { rig } = shared;
    const id = await rig.setOff();
    const at = await inflict(rig, name, signal);
    if (name === "hub" && signal !== "SIGSTOP") await rig.start();
    else expect(await rig.ada.final(id)).toMatchObject({ code: "interrupted" });
    await rig.ready();
    const delay = await stoppedAfter(rig.robot, at);
    await annotate(`${delay.toFixed(0)} ms`);
    expect(delay).toBeLessThanOrEqual(PROMISED_MS);
  });

  test.for([
    ["a silent lidar", { lidar: "silent" }],
    ["a lidar that repeats one message", { lidar: "frozen" }],
    ["a lidar that gives old ranges new stamps", { lidar: "stuck" }],
    ["silent odometry", { odometry: false }],
  ])("%s stops it within 300 ms of the timeout", async ([, fault], { annotate }) => {
    const { rig } = shared;
    const id = await rig.setOff();
    const { at } = await rig.robot.set(fault);
    const final = await rig.ada.final(id);
    await rig.robot.set({ lidar: "working", odometry: true });
    expect(final).toMatchObject({ outcome: "failed", code: "sensor_fault" });
    await rig.ready();
    const delay = await stoppedAfter(rig.robot, at);
    await annotate(`${delay.toFixed(0)} ms`);
    expect(delay).toBeLessThanOrEqual(SENSOR_TIMEOUT_MS + PROMISED_MS);
  });

  test("the hub and the motion process freeze together, as on Ctrl-Z", async () => {
    const { rig } = shared;
    const id = await rig.setOff();
    const at = await inflict(rig, ["motion", "hub"], "SIGSTOP");
    expect(await rig.ada.final(id)).toMatchObject({ code: "interrupted" });
    expect(await stoppedAfter(rig.robot, at)).toBeLessThanOrEqual(PROMISED_MS);
  });

  test("a base that was cut off, and so missed its zeros, gets one when it is back", async () => {
    const { rig } = shared;
    const id = await rig.setOff();
    await rig.robot.tell({ plugged: false });
    expect((await rig.ada.final(id)).reason).toContain("nothing subscribes to /cmd_vel");
    await rig.robot.next(({ event }) => event === "diagnostics", monotonic() + 500);
    const { at, linear } = await rig.robot.tell({ plugged: true });
    expect(linear).toBeGreaterThan(0);
    await rig.robot.next(isZero, at);
  });

  test("the brake outlives the hub and the motion process, and then leaves", async () => {
    const { rig } = shared;
    await rig.setOff();
    const { hub, motion, brake } = processesOf(rig.gateway);
    const at = monotonic();
    for (const pid of [motion, hub]) process.kill(pid, "SIGKILL");
    await expect.poll(() => isRunning(brake), { timeout: 10_000 }).toBe(false);
    expect(await stoppedAfter(rig.robot, at)).toBeLessThanOrEqual(PROMISED_MS);
    expect(rig.robot.since(at).filter(isZero).length).toBeGreaterThan(5);
  });

  test("nothing moves while the brake hangs, and a new one takes its place", async () => {
    const { rig } = shared;
    await rig.ready();
    const { brake } = processesOf(rig.gateway);
    const at = monotonic();
    process.kill(brake, "SIGSTOP");
    const id = await rig.ada.request("drive", { distance: 0.2 });
    await rig.ada.approvalOf(id).then((approval) => rig.gateway.approve(approval), String);
    expect((await rig.ada.final(id)).reason).toContain("brake");
    expect(rig.robot.since(at).filter(isMotion)).toEqual([]);
    await expect.poll(() => isRunning(brake)).toBe(false);
    await rig.ready();
    expect(await rig.run("drive", { distance: 0.1 })).toMatchObject({ outcome: "succeeded" });
  });

  test("after the loss of every process, `zero` stops it, and so does the next start", async () => {
    const { rig } = shared;
    await rig.setOff();
    const pids = Object.values(processesOf(rig.gateway));
    for (const signal of ["SIGSTOP", "SIGKILL"]) for (const pid of pids) process.kill(pid, signal);
    await rig.gateway.exited;
    await rig.robot.tell({ hold: 0.05 });
    const zero = await interlock(["zero", "--json", "--dir", rig.gateway.dir], rig.robot.env);
    expect(JSON.parse(zero.stdout)).toEqual({ sent: true });
    expect(await rig.robot.tell()).toMatchObject({ linear: 0 });

    const { at } = await rig.robot.tell({ hold: 0.01 });
    await rig.start();
    await rig.robot.next(isZero, at);
  });
});

describeWith(ROS, "Promise 5: a hiccup is a pause", () => {
  const shared = useRig(19, {});
  const STEP = { distance: 0.5, speed: EXACT_SPEED };

  /** The base stood still from `allowedMs` after the fault until its end, and then went all the way. */
  async function expectPause(rig, hiccup, allowedMs) {
    const { x } = await rig.robot.tell();
    const id = await rig.setOff("drive", STEP);
    const at = await hiccup();
    const over = monotonic();
    expect(await rig.ada.final(id)).toMatchObject({ outcome: "succeeded" });
    expect((await rig.robot.tell()).x - x).toBeCloseTo(STEP.distance, 1);
    const meanwhile = rig.robot.since(at).filter((event) => event.at < over - 50);
    expect(meanwhile.find(isZero).at - at).toBeLessThanOrEqual(allowedMs);
    expect(meanwhile.filter((event) => isMotion(event) && event.at > at + allowedMs)).toEqual([]);
  }

  test.for([["hub"], ["motion"], ["brake"], [["hub", "motion"]]])(
    "a step goes on after a short freeze of %j",
    async ([names]) => {
      const { rig } = shared;
      await expectPause(rig, () => inflict(rig, names, "SIGSTOP", HICCUP_MS), PROMISED_MS);
    },
  );

  test.for([{ lidar: "silent" }, { odometry: false }])(
    "and after a moment of %j",
    async (fault) => {
      const { rig } = shared;
      const hiccup = async () => {
        const { at } = await rig.robot.set(fault);
        await rig.ada.hears(({ body }) => body.waiting?.code === "sensor_fault");
        rig.ada.heard.length = 0;
        await rig.robot.set({ lidar: "working", odometry: true });
        return at;
      };
      await expectPause(rig, hiccup, SENSOR_TIMEOUT_MS + PROMISED_MS);
    },
  );
});

describeWith(ROS, "Promise 5: running actions are cancelled", () => {
  const shared = useRig(12, { robot: { nav2: "drive" }, settings: { "ros.nav2": {} } });

  test.for([
    ["SIGSTOP", "motion"],
    ["SIGKILL", "motion"],
    ["SIGKILL", "brake"],
    ["SIGKILL", "hub"],
  ])("%s to the %s cancels Nav2's goal", async ([signal, name]) => {
    const { rig } = shared;
    await rig.setOff("go_to", { x: 5, y: 0 });
    const at = await inflict(rig, name, signal);
    await rig.robot.next(({ event }) => event === "cancel", at);
    expect(await stoppedAfter(rig.robot, at)).toBeLessThanOrEqual(PROMISED_MS);
  });

  test("with the hub gone, a cancel is repeated though the base is long at rest", async () => {
    const { rig } = shared;
    await rig.setOff("go_to", { x: 5, y: 0 });
    await rig.robot.set({ lostCancels: 2 });
    const at = await inflict(rig, "hub", "SIGKILL");
    await rig.robot.next(({ event }) => event === "cancel", at);
    expect(await rig.robot.tell()).toMatchObject({ linear: 0 });
  });

  test("after a hiccup, Nav2 gets its goal again", async () => {
    const { rig } = shared;
    const { x } = (await rig.ready()).pose;
    const id = await rig.setOff("go_to", { x: x + 1, y: 0 });
    const at = await inflict(rig, "hub", "SIGSTOP", HICCUP_MS);
    expect(await rig.ada.final(id)).toMatchObject({ outcome: "succeeded" });
    const calls = rig.robot.since(at).filter(({ event }) => event === "cancel" || event === "goal");
    expect(calls.map(({ event }) => event)).toEqual(["cancel", "goal"]);
  });

  test("a Nav2 that goes away ends the motion", async () => {
    const { rig } = shared;
    const id = await rig.setOff("go_to", { x: 5, y: 0 });
    await rig.robot.tell({ endNav2: true });
    expect((await rig.ada.final(id)).reason).toContain("went away");
    expect(await rig.robot.tell()).toMatchObject({ linear: 0 });
  });
});
