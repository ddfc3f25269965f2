// Whole steps with a depth camera, on the virtual clock.
import { expect, test } from "vitest";
import { simulate } from "../dist/motion/simulate.js";
import { FLAT_FLOOR, floorWithPit, solid } from "./support/depth.js";
import { DepthRobot } from "./support/depth-robot.js";
import { configWith, drive, goTo, isMoving, TestRobot } from "./support/virtual.js";

const AHEAD = [1.2, -0.35, 1.7, 0.35];
const WORLDS = {
  "a table top": [...FLAT_FLOOR, solid(...AHEAD, 0.35, 0.38)],
  "a low box": [...FLAT_FLOOR, solid(...AHEAD, 0, 0.09)],
  "a drop": floorWithPit(...AHEAD, 0.3),
};
const ALONE = { settings: { "base.lidars": {}, "base.creep": { speed: 0.15, distance: 2 } } };
const BESIDE_LIDAR = { camera: { required: false } };

test.for([
  ["a table top", "alone", ALONE],
  ["a low box", "beside a lidar", BESIDE_LIDAR],
  ["a drop", "beside a lidar", BESIDE_LIDAR],
])("Promise 4: a drive stops short of %s, and go_to goes round, with a camera %s", (row) => {
  const [name, , sensors] = row;
  const robot = DepthRobot.among(WORLDS[name], [AHEAD], sensors);
  expect(robot.run(drive(2))).toMatchObject({ code: "blocked" });
  expect(robot.pose.x).toBeGreaterThan(0.8);
  expect(robot.run(goTo(2.4, 0))).toBe("succeeded");
  expect(robot.clearance).toBeGreaterThan(0.02);
});

test("Promise 4: without creep it does not cross its blind zone, and says why", () => {
  const robot = DepthRobot.among(FLAT_FLOOR, []);
  expect(robot.run(drive(1)).reason).toMatch(/depth sensor "front" must have seen it.*base.creep/);
  expect(robot.pose.x).toBeLessThan(0.01);
});

test("Promise 5: a camera that falls silent stops the base, though the lidar goes on", () => {
  const robot = DepthRobot.among(FLAT_FLOOR, [], BESIDE_LIDAR);
  robot.start(drive(4), 1);
  robot.isCameraOn = false;
  robot.wait(0.35);
  expect(isMoving(robot.simulator.command)).toBe(false);
  expect(robot.finish()).toMatchObject({
    code: "sensor_fault",
    reason: expect.stringMatching(/depth sensor "front"/),
  });
});

test("go_to goes round what only a sonar hears", () => {
  const sonar = { "base.rangeSensors": { one: {} }, "ros.ranges": { one: "sonar" } };
  const robot = TestRobot.in(undefined, { "robot.driver": "ros2", ...sonar });
  const mount = {
    position: [0.21, 0, 0.1],
    axes: [
      [1, 0, 0],
      [0, 1, 0],
      [0, 0, 1],
    ],
  };
  let nearest = Infinity;
  robot.tamper("odometry", (odometry) => {
    const { x, y, yaw } = odometry.pose;
    const [dx, dy] = [1.5 - x - 0.21 * Math.cos(yaw), -y - 0.21 * Math.sin(yaw)];
    const range = Math.abs(Math.atan2(dy, dx) - yaw) < 0.25 ? Math.hypot(dx, dy) : Infinity;
    const cone = { fieldOfView: 0.5, rangeMin: 0.02, rangeMax: 3 };
    robot.senses.range({ sensor: "one", at: odometry.at, mount, range, ...cone });
    nearest = Math.min(nearest, Math.hypot(1.5 - x, y));
    return odometry;
  });
  robot.wait(0.2);
  expect(robot.run(goTo(3, 0))).toBe("succeeded");
  expect(nearest).toBeGreaterThan(0.2);
});

test("a config names what its sensors lack, and simulate makes do with the lidars", () => {
  const camera = { "robot.driver": "ros2", "base.depthSensors": { front: { maxHeight: 0.5 } } };
  const whole = { ...camera, "ros.depth": { front: { points: "points" } } };
  for (const [settings, reason] of [
    [camera, /ros.depth has no topic for it/],
    [{ "ros.ranges": { one: "sonar" } }, /not one of base.rangeSensors/],
    [{ ...whole, "robot.driver": "sim" }, /simulator has only lidars/],
    [{ ...whole, "ros.depth.front.image": "depth" }, /either points or image/],
    [{ ...whole, "base.depthSensors.front.minHeight": 0.2 }, /unless drops is false/],
    [{ ...whole, "base.depthSensors.front.maxHeight": 0.05 }, /less than maxHeight/],
    [
      { ...whole, "base.lidars": {}, "base.depthSensors.front.required": false },
      /at least one lidar/,
    ],
  ]) {
    expect(() => configWith(settings)).toThrow(reason);
  }
  const trip = { start: { x: 0, y: 0, yaw: 0 }, goal: { x: 1, y: 0 }, timeout: 20 };
  expect(simulate(configWith(whole), trip).reached).toBe(true);
  expect(() => simulate(configWith({ ...whole, "base.lidars": {} }), trip)).toThrow(/only lidars/);
});
