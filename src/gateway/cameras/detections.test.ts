import { EventEmitter } from "node:events";
import { expect, test } from "vitest";
import { cameraSections } from "../../config/sections/cameras.js";
import type { Pose } from "../../geometry/pose.js";
import type { RobotState } from "../../protocol/robot.js";
import { Detections } from "./detections.js";
import { PoseHistory } from "./pose-history.js";

function rig() {
  const time = { now: 0 };
  const clock = { monotonic: () => time.now, wall: () => 0 };
  const robot = Object.assign(new EventEmitter(), { state: undefined as RobotState | undefined });
  const poses = new PoseHistory(robot, clock);
  const cameras = cameraSections.cameras.parse({ front: { detections: { topic: "d" } }, rear: {} });
  const report = (now: number, pose?: Pose, localized = true) => {
    time.now = now;
    robot.state = pose && ({ pose, localized } as RobotState);
    robot.emit("state");
  };
  return { time, poses, report, detections: new Detections(cameras, poses, clock) };
}

test("an earlier pose lies between two reports, the short way round, and never between frames", () => {
  const { poses, report } = rig();
  report(0, { x: 0, y: 0, yaw: 3 });
  report(100, { x: 1, y: 2, yaw: -3 });
  expect(poses.before(75)?.pose).toEqual({ x: 0.25, y: 0.5, yaw: expect.closeTo(3.071) });
  expect([poses.before(0)?.pose.x, poses.before(900)?.pose.x]).toEqual([1, 0]);
  report(200, { x: 50, y: 0, yaw: 0 }, false);
  expect(poses.before(50)).toMatchObject({ pose: { x: 1 }, localized: true });
  report(300);
  expect(poses.before(0)).toBeUndefined();
});

test("a detection is placed by the pose of its moment, and silence is not an empty list", () => {
  const { time, report, detections } = rig();
  expect(detections.current).toEqual({ front: null });
  report(0, { x: 1, y: 0, yaw: Math.PI / 2 });
  report(500, { x: 5, y: 5, yaw: 0 });
  const cup = { class: "cup", score: 1, position: { x: 2, y: 0, z: 0.5 } };
  detections.hear({ camera: "front", age: 500, detections: [cup] });
  time.now = 2000;
  expect(detections.current).toEqual({ front: [{ ...cup, position: { x: 1, y: 2, z: 0.5 } }] });
  time.now = 2001;
  expect(detections.current).toEqual({ front: null });
});

test("a class appears once however it flickers, and again after it has been gone", () => {
  const { time, detections } = rig();
  const appeared: number[] = [];
  detections.on("appeared", () => appeared.push(time.now));
  const person = { class: "person", score: 1 };
  for (const [now, count] of [
    [0, 2],
    [100, 0],
    [3000, 1],
    [5000, 0],
    [6001, 1],
  ] as const) {
    time.now = now;
    detections.hear({ camera: "front", age: 0, detections: Array(count).fill(person) });
  }
  expect(appeared).toEqual([0, 6001]);
});
