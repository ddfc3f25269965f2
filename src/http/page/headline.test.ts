import { expect, test } from "vitest";
import { Devices } from "../../gateway/devices.js";
import { headlineOf } from "./headline.js";

const AT_REST = { still: true, localized: true, velocity: { x: 0, y: 0, yaw: 0 } };
const MOVING = { still: false, velocity: { x: 0.2, y: 0, yaw: 0 } };

const missionLog = { pausedId: () => undefined };
const approvals = { size: 0 };

test.each([
  [true, {}, "stopped", "at rest, stopped by olga"],
  [true, MOVING, "stopping", "not at rest yet"],
  [true, { still: false }, "stopping", "nothing confirms"],
  [true, undefined, "stopping", "nothing confirms"],
  [false, undefined, "unable", "motion process is not running"],
  [false, { fault: { code: "sensor_fault", reason: "the lidar is silent" } }, "unable", "lidar"],
  [false, { localized: false }, "unable", "does not know where it is"],
  [false, { watchOnly: true }, "unable", "robot.watchOnly"],
  [false, MOVING, "moving", "not at the gateway's command"],
  [false, { held: { code: "blocked", reason: "a post" } }, "held", "ended: a post"],
  [false, {}, "ready", "at rest"],
])("latched %s, with the robot %j: %s, %s", (stopped, changes, state, why) => {
  const robot = { state: changes && { ...AT_REST, ...changes } };
  const stopSwitch = { stopped, by: "olga" };
  const devices = new Devices(robot as never, stopSwitch as never);
  expect(headlineOf({ robot, stopSwitch, devices, missionLog, approvals } as never, [])).toEqual({
    state,
    why: expect.stringContaining(why),
  });
});

const LINE = { outcome: "running", step: 1, mission: "m", line: 4 };
const ofAda = (status) => ({ who: "ada", from: "ada", mission: "m1", status });

test.each([
  ["ada", {}, "idle", ofAda(LINE), "mission", "running line 4 of a mission for ada"],
  ["ada", MOVING, "idle", ofAda(LINE), "moving", "line 4"],
  ["ada", {}, "idle", ofAda({ outcome: "awaiting_approval" }), "mission", "waits for approval"],
  ["ada", {}, "charging", ofAda(LINE), "charging", "once it is charged"],
  ["olga", MOVING, "idle", ofAda(LINE), "moving", "olga has the controls"],
  [undefined, {}, "idle", ofAda({ outcome: "queued" }), "ready", "a request waits in the queue"],
])("the base held by %s, %j, %s, with %j: %s", (holder, changes, charger, run, state, why) => {
  const gateway = {
    robot: { state: { ...AT_REST, ...changes } },
    stopSwitch: { stopped: false },
    approvals,
    devices: { holderOf: () => holder, check() {} },
    charging: { status: { state: charger } },
    missionLog,
  };
  expect(headlineOf(gateway as never, [run])).toEqual({ state, why: expect.stringContaining(why) });
});

test("a queued request that lacks its approval is said to wait for that", () => {
  const robot = { state: AT_REST };
  const stopSwitch = { stopped: false };
  const devices = new Devices(robot as never, stopSwitch as never);
  const gateway = { robot, stopSwitch, devices, missionLog, approvals: { size: 1 } };
  const { why } = headlineOf(gateway as never, [ofAda({ outcome: "queued" })] as never);
  expect(why).toBe("a request waits for approval");
});
