import { expect, test } from "vitest";
import { Devices } from "../../gateway/devices.js";
import { headlineOf } from "./headline.js";

const AT_REST = { still: true, localized: true, velocity: { x: 0, y: 0, yaw: 0 } };
const MOVING = { still: false, velocity: { x: 0.2, y: 0, yaw: 0 } };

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
  expect(headlineOf({ robot, stopSwitch, devices } as never, [])).toEqual({
    state,
    why: expect.stringContaining(why),
  });
});
