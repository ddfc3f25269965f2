import { describe, expect, test } from "vitest";
import { testBase, testScan, velocity } from "../../test/support/base.js";
import { ORIGIN } from "../geometry/pose.js";
import { STILL } from "../geometry/velocity.js";
import { Surroundings } from "./surroundings.js";

const lidar = { noReturn: "free", unfiltered: true, timeout: 0.3 };
const TWO_LIDARS = { lidars: { front: lidar, rear: { ...lidar, emptyScanSpeed: 0.2 } } };
const BUTTON = { name: "button", kind: "stop" };
const BUMPER = { name: "nose", kind: "bumper", side: "front" };
const FACING_Y = { x: 1, y: 2, yaw: Math.PI / 2 };

const odometry = (at, pose = {}) => ({ at, pose: { ...ORIGIN, ...pose }, twist: STILL });
const room = (at, changes?) => testScan(() => 3, { at, ...changes });
/** One return, 1 m straight ahead. */
const post = (at) => testScan((_, i) => (i === 0 ? 1 : 3), { at });
const near = (...values) => values.map((value) => expect.closeTo(value, 4));
const fault = (reason) => ({ code: "sensor_fault", reason });

function standing(profile?, pose?) {
  const surroundings = new Surroundings(testBase(profile));
  surroundings.takeOdometry(odometry(1000, pose));
  return surroundings;
}

describe("Promise 4: the base may not move at all", () => {
  test("until odometry and every lidar have spoken", () => {
    const surroundings = new Surroundings(testBase(TWO_LIDARS));
    expect(surroundings.fault(1000)).toEqual(fault("odometry has not arrived"));
    surroundings.takeOdometry(odometry(1000));
    surroundings.takeScan(room(1000));
    expect(surroundings.fault(1000)).toEqual(fault('the lidar "rear" has sent no scan'));
    surroundings.takeScan(room(1000, { lidar: "rear" }));
    expect(surroundings.fault(1000)).toBeNull();
  });

  test("on a scan from before the first odometry, or from an unknown lidar", () => {
    const surroundings = new Surroundings(testBase());
    surroundings.takeScan(room(1000));
    surroundings.takeOdometry(odometry(1000));
    surroundings.takeScan(room(1000, { lidar: "other" }));
    expect(surroundings.fault(1000)).toEqual(fault('the lidar "front" has sent no scan'));
  });

  test.each([
    [1200, null],
    [1201, fault('the lidar "front" has sent no scan')],
  ])("on a scan that odometry, silent since 1000 ms, cannot place: %i ms", (at, problem) => {
    const surroundings = standing();
    surroundings.takeScan(room(at));
    surroundings.takeOdometry(odometry(1250));
    expect(surroundings.fault(1250)).toEqual(problem);
  });

  test("while a hardware stop is on, which is named ahead of any other cause", () => {
    const surroundings = standing();
    surroundings.takeHazard(BUMPER, true);
    expect(surroundings.hardwareStop).toBeUndefined();
    surroundings.takeHazard(BUTTON, true);
    expect(surroundings.sensedAt(9000).fault.code).toBe("stopped");
    surroundings.takeHazard(BUTTON, false);
    expect(surroundings.sensedAt(9000).fault.code).toBe("sensor_fault");
  });
});

test("a bumper that stays pressed is one hazard, and a second press is a new one", () => {
  const surroundings = standing();
  const after = (isPressed) => {
    surroundings.takeHazard(BUMPER, isPressed);
    return surroundings.sensedAt(1000).hazards;
  };
  const [first] = after(true);
  expect(first).toMatchObject(BUMPER);
  expect(after(true)[0]).toBe(first);
  expect(after(false)).toEqual([]);
  expect(after(true)[0]).not.toBe(first);
});

test("a charge that is not a number is unknown", () => {
  const surroundings = standing();
  expect(surroundings.battery).toBeNull();
  surroundings.takeBattery(0);
  expect(surroundings.battery).toBe(0);
  surroundings.takeBattery(Number.NaN);
  expect(surroundings.battery).toBeNull();
});

describe("jumps", () => {
  test("after one of odometry, what the lidars saw is forgotten", () => {
    const surroundings = standing();
    surroundings.takeScan(post(1000));
    surroundings.takeOdometry(odometry(1050));
    expect(surroundings.jumps).toEqual({ count: 0 });
    surroundings.takeOdometry(odometry(1100, { y: 1 }));
    expect(surroundings.jumps).toEqual({ count: 1, problem: fault("odometry jumped") });
    const sensed = surroundings.sensedAt(1100);
    expect([sensed.obstaclesWithin(9), sensed.isKnownFree([0.5, 0])]).toEqual([[], false]);
  });

  test("one on the map is counted, and leaves what the lidars saw", () => {
    const surroundings = standing({ frame: "map" });
    surroundings.takeScan(post(1000));
    surroundings.takeLocalization({ at: 1000, odomInMap: { ...ORIGIN, x: 0.1 } });
    expect(surroundings.jumps.count).toBe(0);
    surroundings.takeLocalization({ at: 1000, odomInMap: { ...ORIGIN, x: 1 } });
    const problem = { code: "not_localized", reason: "its position on the map jumped" };
    expect(surroundings.jumps).toEqual({ count: 1, problem });
    expect(surroundings.sensedAt(1000).isKnownFree([0.5, 0])).toBe(true);
  });
});

describe("Promise 4: what the guard is told", () => {
  test("the pose is on the map while it is localised, and in odometry after that", () => {
    const surroundings = standing({ frame: "map" }, { x: 1 });
    surroundings.takeLocalization({ at: 1000, odomInMap: FACING_Y });
    expect(Object.values(surroundings.sensedAt(4000).pose)).toEqual(near(1, 3, Math.PI / 2));
    expect(surroundings.sensedAt(4001).pose).toEqual({ ...ORIGIN, x: 1 });
  });

  test("the sensors' age is that of the oldest, and never negative", () => {
    const surroundings = standing(TWO_LIDARS);
    surroundings.takeScan(room(950));
    surroundings.takeScan(room(900, { lidar: "rear" }));
    expect(surroundings.sensedAt(1100).sensorAge).toBe(0.2);
    surroundings.takeScan(room(1050));
    surroundings.takeScan(room(1050, { lidar: "rear" }));
    expect(surroundings.sensedAt(1100).sensorAge).toBe(0.1);
    expect(surroundings.sensedAt(990).sensorAge).toBe(0);
  });

  test("one lidar that sees nothing at all limits the speed", () => {
    const surroundings = standing(TWO_LIDARS);
    surroundings.takeScan(room(1000));
    surroundings.takeScan(testScan(() => Infinity, { at: 1000, lidar: "rear" }));
    expect(surroundings.sensedAt(1000)).toMatchObject({ fault: null, sensorSpeedLimit: 0.2 });
  });

  test("a late scan is placed where it was taken, and seen from where the base is now", () => {
    const surroundings = standing({}, FACING_Y);
    surroundings.takeOdometry(odometry(1200, { ...FACING_Y, y: 2.1 }));
    surroundings.takeScan(post(1100));
    const sensed = surroundings.sensedAt(1300);
    expect(Object.values(sensed.measured)).toEqual(near(...Object.values(velocity(0.5))));
    expect(sensed.obstaclesWithin(0.91)).toContainEqual(near(0.9, 0));
    expect(sensed.obstaclesWithin(0.89)).toEqual([]);
    expect([sensed.isKnownFree([0.7, 0]), sensed.isKnownFree([0.95, 0])]).toEqual([true, false]);
  });

  test("space is known free if any one lidar has seen through it", () => {
    const surroundings = standing(TWO_LIDARS);
    surroundings.takeScan(room(1000, { beams: 91, angleMin: -Math.PI / 4 }));
    surroundings.takeScan(room(1000, { beams: 91, angleMin: (3 * Math.PI) / 4, lidar: "rear" }));
    const { isKnownFree } = surroundings.sensedAt(1000);
    expect([isKnownFree([1, 0]), isKnownFree([-1, 0]), isKnownFree([0, 1])]).toEqual([
      true,
      true,
      false,
    ]);
  });

  test("what any source sees, remembers or sees moving is given in the base's frame", () => {
    const surroundings = standing({}, FACING_Y);
    const source = { readAt: 1000, trouble() {}, visible: [], remembered: [], moving: [] };
    surroundings.lidars.splice(
      0,
      1,
      {
        ...source,
        visible: [
          [1, 3],
          [1, 3.01],
        ],
        moving: [[1, 3]],
      },
      { ...source, remembered: [{ point: [0.5, 2] }, { point: [-0.01, 2] }] },
    );
    const sensed = surroundings.sensedAt(1000);
    expect(sensed.obstaclesWithin(1)).toEqual([near(1, 0), near(0, 0.5)]);
    expect(sensed.moving).toEqual([near(1, 0)]);
  });
});
