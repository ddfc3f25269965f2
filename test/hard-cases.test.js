// The hard cases of docs/reference/safety.md, with the motion process's own code on the simulator.
import { describe, expect, test } from "vitest";
import { box } from "./support/base.js";
import { drive, goTo, jog, TestRobot, turn, UNBOUNDED } from "./support/virtual.js";
import { Floor } from "./support/worlds.js";

const room = () => Floor.room(-3, -3, 5, 3);
const BLIND_BEHIND = { "sim.lidar.fieldOfView": 270 };
const CREEP = { "base.creep": { speed: 0.05, distance: 0.3 } };
const FRONT = 0.21;

const problem = (code, reason) => ({ code, reason: expect.stringMatching(reason) });
const UNSEEN = problem("blocked", "not known to be free");
const OBSTACLE = problem("blocked", "an obstacle");
const fastest = ({ commands }) => Math.max(...commands.map(({ x }) => Math.abs(x)));

describe("Promise 4: known free", () => {
  test("a 270° lidar does not reverse into space that it has never seen", async () => {
    const robot = TestRobot.in(room(), BLIND_BEHIND);
    expect((await robot.preview([drive(-0.5)])).warnings).toEqual([
      expect.stringContaining("known to be free"),
    ]);
    expect(robot.run(drive(-0.5))).toEqual(UNSEEN);
    expect(robot.pose.x).toBe(0);
  });

  test("it turns, and backs out as far as it came and no further", () => {
    const robot = TestRobot.in(room(), BLIND_BEHIND);
    const steps = [drive(1), turn(Math.PI), turn(-Math.PI), drive(-0.9)];
    expect(steps.map((step) => robot.run(step))).toEqual(steps.map(() => "succeeded"));

    const other = TestRobot.in(room(), BLIND_BEHIND);
    other.run(drive(1));
    expect(other.run(drive(-2))).toEqual(UNSEEN);
    expect(other.pose.x).toBeGreaterThan(-0.01);
    expect(other.pose.x).toBeLessThan(0.1);
  });

  test.each([
    [1, "succeeded"],
    [11, UNSEEN],
  ])("with a 10 s memory, it reverses after 1 s and not after 11: %i s", (seconds, ending) => {
    const robot = TestRobot.in(room(), { ...BLIND_BEHIND, "base.memory.seconds": 10 });
    robot.run(drive(1));
    robot.wait(seconds);
    expect(robot.run(drive(-0.3))).toEqual(ending);
  });

  test("what it saw is forgotten after the profile's distance", () => {
    const robot = TestRobot.in(room(), { ...BLIND_BEHIND, "base.memory.distance": 1 });
    robot.run(drive(3));
    expect(robot.run(drive(-2))).toEqual(UNSEEN);
    expect(robot.pose.x).toBeGreaterThan(2.3);
    expect(robot.pose.x).toBeLessThan(2.8);
  });

  test("an obstacle that it has passed is remembered behind it", () => {
    const robot = TestRobot.in(room().disc(1, 0, 0.1), BLIND_BEHIND);
    robot.run(drive(0.4));
    robot.run(turn(Math.PI));
    expect(robot.run(drive(-1))).toMatchObject({ code: "blocked" });
    expect(robot.simulator.collisions).toBe(0);
  });

  test("blind motion keeps to the creep's speed and distance, and shows on the approval", async () => {
    const robot = TestRobot.in(room(), { ...BLIND_BEHIND, ...CREEP });
    expect((await robot.preview([drive(0.5)])).warnings).toEqual([]);
    expect((await robot.preview([drive(-1)])).warnings).toEqual([
      "It may move blind, into unseen space, for up to 0.3 m at 0.05 m/s",
    ]);
    expect(robot.run(drive(-1))).toEqual(UNSEEN);
    expect(fastest(robot)).toBeCloseTo(0.05);
    expect(robot.pose.x).toBeGreaterThan(-0.3);
    expect(robot.pose.x).toBeLessThan(-0.25);
  });

  test("a second lidar covers the first one's blind side, and must be fresh too", () => {
    const lidar = { noReturn: "free", timeout: 0.2 };
    const lidars = { "base.lidars": { front: lidar, rear: lidar } };
    const robot = TestRobot.in(room(), { ...BLIND_BEHIND, ...lidars });
    const { simulator } = robot;
    robot.tamper("scan", (scan) => {
      if (scan.lidar === "front") return scan;
      const { pose } = simulator;
      simulator.pose = { ...pose, yaw: pose.yaw + Math.PI };
      const { ranges } = simulator.scan("rear", scan.at);
      simulator.pose = pose;
      return { ...scan, ranges, mount: { ...scan.mount, yaw: Math.PI } };
    });
    expect(robot.run(drive(-1))).toBe("succeeded");
    expect(robot.run(drive(-5))).toEqual(OBSTACLE);
    robot.tamper("scan", (scan) => scan.lidar === "front" && scan);
    expect(robot.run(drive(1))).toEqual(problem("sensor_fault", '"rear" has been silent'));
  });
});

describe("Promise 4: no return", () => {
  test.each([
    ["free", "succeeded"],
    ["unknown", UNSEEN],
  ])("it drives towards nothing only where that means free: %s", (noReturn, ending) => {
    const wallBehind = new Floor(-2, -2, 2, 2).box(-2, -2, -1.9, 2);
    const robot = TestRobot.in(wallBehind, { "base.lidars.front.noReturn": noReturn });
    expect(robot.run(drive(1))).toEqual(ending);
  });

  test("an empty scan is a fault, unless the profile gives it a speed", () => {
    const covered = TestRobot.in(undefined, { "base.lidars.front": { noReturn: "free" } });
    expect(covered.run(drive(1))).toEqual(problem("sensor_fault", "set its emptyScanSpeed"));

    const inAHall = TestRobot.in(undefined, { "base.lidars.front.emptyScanSpeed": 0.2 });
    expect(inAHall.run(goTo(3, 2))).toBe("succeeded");
    expect(fastest(inAHall)).toBeCloseTo(0.2);
  });

  test("an obstacle that vanishes into range_min stays until it is seen through", () => {
    const world = room().disc(1.5, 0, 0.1);
    const robot = TestRobot.in(world, { "sim.lidar.rangeMin": 0.5 });
    expect(robot.run(drive(2))).toEqual(OBSTACLE);
    robot.wait(70);
    expect(robot.run(drive(2))).toEqual(OBSTACLE);
    expect(robot.simulator.collisions).toBe(0);

    robot.replaceWorld(room());
    expect(robot.run(drive(1))).toBe("succeeded");
  });

  test("returns from the robot itself do not stop it", () => {
    const mast = box(-0.3, -0.05, -0.21, 0.05);
    const run = (masks) => {
      const robot = TestRobot.in(room(), { "base.masks": masks });
      robot.tamper("scan", (scan) => {
        scan.ranges.fill(0.1, 179, 182).fill(0.23, 0, 2);
        return scan;
      });
      robot.wait(0.1);
      return [robot.run(drive(1)), fastest(robot)];
    };
    expect(run([mast])).toEqual(["succeeded", 0.5]);
    expect(run([])[1]).toBeLessThan(0.11);
  });
});

describe("Promise 4: stopping distance", () => {
  test.each([0.1, 0.3, 0.5])("from %f m/s it stops a margin short of a wall", (speed) => {
    const robot = TestRobot.in(room().box(1.5, -3, 1.6, 3));
    expect(robot.run(drive(3, speed))).toEqual(OBSTACLE);
    expect(1.5 - robot.pose.x - FRONT).toBeGreaterThan(0.037);
    expect(1.5 - robot.pose.x - FRONT).toBeLessThan(0.06);
  });

  test("noise in the ranges neither wears the margin away nor keeps it trying", () => {
    const robot = TestRobot.in(room().disc(1.3, 0, 0.1), { "sim.lidar.noise": 0.02 });
    expect(robot.run(drive(3))).toEqual(OBSTACLE);
    expect(robot.took * 1000).toBeLessThan(6000);
    expect(1.2 - robot.pose.x - FRONT).toBeGreaterThan(0.03);
  });

  test.each([
    [10, 0.1],
    [5, 0.1],
    [10, 0.2],
  ])("with %i scans a second and %f s of latency, it slows without jerks", (rate, latency) => {
    const slow = { "sim.lidar.rate": rate, "sim.latency": latency, "base.brakeLatency": latency };
    const patient = { "base.lidars.front.timeout": 0.3 };
    const robot = TestRobot.in(room().box(1.5, -3, 1.6, 3), { ...slow, ...patient });
    expect(robot.run(drive(3))).toEqual(OBSTACLE);
    const speeds = robot.commands.map(({ x }) => x);
    // In the last centimetres, the steps of the sweep can still cost it a command.
    expect(Math.max(...speeds.slice(speeds.indexOf(0)))).toBeLessThan(0.06);
  });

  test("it drives on when something leaves its way in time", () => {
    const robot = TestRobot.in(room().box(0.26, -3, 0.4, 3));
    robot.start(drive(1), 1.2);
    expect(robot.state.held).toEqual(OBSTACLE);
    robot.replaceWorld(room());
    expect(robot.finish()).toBe("succeeded");
  });

  test("the scan that shows a sudden obstacle brings zero", () => {
    const robot = TestRobot.in(room());
    robot.start(drive(4), 2);
    robot.simulator.dropObstacle([robot.pose.x + FRONT + 0.3, 0], 0.1);
    expect(robot.simulator.command.x).toBe(0.5);
    expect(robot.tick()).toEqual({ x: 0, y: 0, yaw: 0 });
    expect(robot.finish()).toEqual(OBSTACLE);
    expect(robot.simulator.collisions).toBe(0);
  });

  const frozen = () => {
    let first;
    return (scan) => {
      first ??= scan;
      return { ...first, at: scan.at };
    };
  };
  const broken = (changes) => () => (reading) => ({ ...reading, ...changes });
  test.each([
    ["a silent lidar", "scan", () => () => {}, "has been silent"],
    ["a frozen lidar", "scan", frozen, "is frozen"],
    ["a scan with no beams", "scan", broken({ ranges: [] }), "has 0 beams"],
    ["a scan with no angles", "scan", broken({ angleIncrement: 0 }), "invalid angles"],
    ["silent odometry", "odometry", () => () => {}, "odometry has been silent"],
    [
      "NaN in odometry",
      "odometry",
      broken({ pose: { x: Number.NaN, y: 0, yaw: 0 } }),
      "not a number",
    ],
  ])("%s stops it short of a wall, whenever it strikes", (_, method, fault, reason) => {
    for (const seconds of [1, 2, 2.4, 2.8]) {
      const robot = TestRobot.in(room().box(1.5, -3, 1.6, 3));
      robot.start(drive(3), seconds);
      robot.tamper(method, fault());
      expect(robot.finish()).toEqual(problem("sensor_fault", reason));
      expect(robot.moved).toBeLessThanOrEqual(0.4);
      expect(1.5 - robot.pose.x - FRONT).toBeGreaterThan(0.037);
    }
  });

  test("scans that arrive late are placed where they were taken", () => {
    const robot = TestRobot.in(room().box(1.5, -3, 1.6, 3));
    const queue = [];
    robot.tamper("scan", (scan) => queue.push(scan) > 3 && queue.shift());
    expect(robot.run(drive(3))).toEqual(OBSTACLE);
    expect(1.5 - robot.pose.x - FRONT).toBeGreaterThan(0.037);
  });
});

describe("Promise 4: localisation", () => {
  const ON_A_MAP = { "base.frame": "map" };
  const shifted = (x) => (fix) => ({ ...fix, odomInMap: { x, y: 0, yaw: 0 } });

  test("places and zones are in the map frame", () => {
    const zones = { stairs: { kind: "keep_out", polygon: box(12, -3, 13, 3) } };
    const robot = TestRobot.in(room(), { ...ON_A_MAP, zones });
    robot.tamper("localization", shifted(10));
    robot.wait(0.1);
    expect(robot.run(goTo(11, 0))).toBe("succeeded");
    expect(robot.pose.x).toBeCloseTo(1, 1);
    expect(robot.run(drive(2))).toEqual(problem("blocked", "stairs"));
  });

  test("without a fresh transform, go_to and zones give not_localized, and a plain drive works", async () => {
    const robot = TestRobot.in(room(), ON_A_MAP);
    robot.tamper("localization", () => {});
    expect(robot.run(goTo(4, 0))).toMatchObject({ code: "not_localized" });
    expect(robot.moved).toBeCloseTo(3);
    await expect(robot.preview([goTo(1, 0)])).rejects.toMatchObject({ code: "not_localized" });
    expect(robot.run(drive(0.5))).toBe("succeeded");
    robot.setZones({ yard: { kind: "keep_in", polygon: box(-9, -9, 9, 9) } });
    expect(robot.run(drive(0.5))).toMatchObject({ code: "not_localized" });
  });

  // The gateway compares the two before it starts a plan.
  test("once the transform is stale, a preview still starts from the reported pose", async () => {
    const robot = TestRobot.in(room(), ON_A_MAP);
    robot.tamper("localization", shifted(10));
    robot.wait(0.1);
    robot.tamper("localization", () => {});
    robot.wait(3.1);
    expect(robot.state.localized).toBe(false);
    expect((await robot.preview([drive(0.5)])).from).toEqual(robot.state.pose);
  });

  test.each([
    [0.29, "succeeded"],
    [0.31, problem("not_localized", "jumped")],
  ])("a correction on the map ends the motion if it is over 0.3 m: %f m", (metres, ending) => {
    const robot = TestRobot.in(room(), ON_A_MAP);
    robot.start(goTo(3, 0), 1);
    robot.tamper("localization", shifted(metres));
    expect(robot.finish()).toEqual(ending);
  });

  test("a jump of odometry ends the motion, and the next one starts afresh", () => {
    const robot = TestRobot.in(room(), BLIND_BEHIND);
    robot.start(drive(3), 2);
    robot.tamper("odometry", (odometry) => ({
      ...odometry,
      pose: { ...odometry.pose, x: odometry.pose.x + 1 },
    }));
    expect(robot.finish()).toEqual(problem("sensor_fault", "odometry jumped"));
    expect(robot.run(drive(-0.5))).toEqual(UNSEEN);
    expect(robot.run(drive(0.5))).toBe("succeeded");
  });
});

describe("Promise 4: zones", () => {
  const zones = {
    stairs: { kind: "keep_out", polygon: box(1, -1, 2, 1) },
    yard: { kind: "keep_in", polygon: box(-1, -2, 4, 2) },
    lobby: { kind: "area", polygon: box(0.3, -3, 0.6, 3) },
  };

  test("a step that would cross one is refused before its approval", async () => {
    const robot = TestRobot.in(room(), { zones });
    const refusal = (steps, bounds) => robot.preview(steps, bounds).catch((why) => why);
    expect(await refusal([drive(3)])).toMatchObject(problem("blocked", 'enter .* "stairs"'));
    expect(await refusal([goTo(1.5, 0)])).toMatchObject(problem("blocked", "stairs"));
    expect(await refusal([turn(Math.PI), drive(1)])).toMatchObject(problem("blocked", "leave"));
    const within = [box(-0.5, -0.5, 0.5, 0.5)];
    expect(await refusal([drive(0.5)], { within })).toMatchObject({ code: "not_permitted" });
    expect(await refusal([drive(0.7)])).toMatchObject({ warnings: [] });
  });

  test("a drive stops at the fence, and go_to goes around", () => {
    const robot = TestRobot.in(room(), { zones });
    expect(robot.run(drive(3))).toEqual(problem("blocked", 'keep-out zone "stairs"'));
    expect(1 - robot.pose.x - FRONT).toBeCloseTo(0.05, 1);
    expect(robot.run(goTo(3, 0))).toBe("succeeded");
    expect(robot.run(goTo(3, 2.5))).toMatchObject({ code: "blocked" });
  });

  test("a zone that is drawn during a motion binds it", () => {
    const robot = TestRobot.in(room());
    robot.start(drive(3), 0.5);
    robot.setZones(zones);
    expect(robot.finish()).toEqual(problem("blocked", "stairs"));
  });

  test.each([0.9, 1.2])("from x = %f, over the line, it may leave slowly but go no deeper", (x) => {
    const robot = TestRobot.in(room(), { zones, "sim.start": { x, y: 0, yaw: 0 } });
    expect(robot.run(drive(0.2))).toEqual(problem("blocked", "stairs"));
    expect(robot.pose.x).toBe(x);
    expect(robot.run(drive(-0.1))).toBe("succeeded");
    expect(fastest(robot)).toBeCloseTo(0.1);
    expect(robot.run(goTo(0, 0))).toBe("succeeded");
  });

  test.each([
    { x: 1.2, y: 0, yaw: 0 },
    { x: 1.2, y: 0.3, yaw: 1.6 },
    { x: 2.1, y: 0, yaw: -2 },
    { x: 3, y: 2.3, yaw: 0 },
  ])("from %j, on the wrong side, go_to comes back by the shortest way", (start) => {
    const robot = TestRobot.in(room(), { zones, "sim.start": start });
    expect(robot.run(goTo(3, 0))).toBe("succeeded");
  });
});

describe("Promise 4: low battery", () => {
  const places = { dock: { x: -1, y: 1 } };

  test.each([
    [0.1, "succeeded"],
    [Number.NaN, "succeeded"],
    [0.099, problem("low_battery", "at 9%, so the robot may only go to dock")],
  ])("a drive is refused only below the low mark: a charge of %f", (charge, ending) => {
    const robot = TestRobot.in(room(), { places });
    robot.senses.battery(charge);
    expect(robot.run(drive(0.2))).toEqual(ending);
  });

  test("it ends an errand, and still allows the way home", async () => {
    const robot = TestRobot.in(room(), { places });
    robot.start(goTo(4, 0), 2);
    robot.senses.battery(0.05);
    expect(robot.finish()).toMatchObject({ code: "low_battery" });
    await expect(robot.preview([goTo(4, 0)])).rejects.toMatchObject({ code: "low_battery" });
    await robot.preview([goTo(-1, 1)]);
    expect(robot.run(goTo(-1, 1))).toBe("succeeded");
  });
});

describe("Promise 4: hazards", () => {
  test("a hardware stop forbids everything until it is let go", () => {
    const robot = TestRobot.in(room());
    robot.start(drive(3), 1);
    robot.senses.hazard({ name: "button", kind: "stop" }, true);
    expect(robot.finish()).toEqual(problem("stopped", "button"));
    expect(robot.run(drive(-0.2))).toEqual(problem("stopped", "button"));
    robot.senses.hazard({ name: "button", kind: "stop" }, false);
    expect(robot.run(drive(-0.2))).toBe("succeeded");
  });

  const edge = (kind, side) => ({ name: "edge", kind, side });

  test.each([
    ["bumper", "front", 1],
    ["cliff", "back", -1],
  ])("after a %s at the %s, it may only back away", async (kind, side, sign) => {
    const robot = TestRobot.in(room());
    robot.start(drive(sign * 2), 1);
    robot.senses.hazard(edge(kind, side), true);
    const refusal = problem("blocked", "may only back away");
    expect(robot.finish()).toEqual(refusal);
    expect(robot.moved).toBe(0);
    await expect(robot.preview([turn(1)])).rejects.toEqual(refusal);
    expect(robot.run(drive(sign * 0.1))).toEqual(refusal);
    expect(robot.run(drive(-sign * 0.1))).toBe("succeeded");
    expect(fastest(robot)).toBeCloseTo(0.1);
  });

  test.each([drive(-0.3), turn(3)])("its side does not depend on the last motion: %j", (last) => {
    const robot = TestRobot.in(room());
    robot.run(last);
    robot.senses.hazard(edge("bumper", "front"), true);
    expect(robot.run(drive(0.1))).toMatchObject({ code: "blocked" });
    expect(robot.moved).toBe(0);
    expect(robot.run(drive(-0.1))).toBe("succeeded");
  });

  test("where the side is not known, only a person's jog moves it, and the refusal names the setting", async () => {
    const robot = TestRobot.in(room());
    robot.run(drive(0.5));
    robot.senses.hazard(edge("bumper"), true);
    const refusal = problem("blocked", "ros.hazards.edge.side");
    for (const step of [drive(0.2), drive(-0.2), turn(1), goTo(-1, 0)]) {
      await expect(robot.preview([step])).rejects.toEqual(refusal);
      expect(robot.run({ ...step, patience: 1 })).toEqual(refusal);
      expect(robot.moved).toBe(0);
    }
    robot.start(jog(-0.1), 2);
    expect(robot.pose.x).toBeLessThan(0.35);
  });

  test("a cliff sensor that trips again while the base backs away ends that step", () => {
    const robot = TestRobot.in(room());
    robot.senses.hazard(edge("cliff", "front"), true);
    robot.start(drive(-0.3), 0.5);
    robot.senses.hazard(edge("cliff", "front"), false);
    robot.wait(0.1);
    robot.senses.hazard(edge("cliff", "front"), true);
    expect(robot.finish()).toMatchObject({ code: "blocked" });
    expect(robot.run(drive(0.1))).toMatchObject({ code: "blocked" });
    expect(robot.run(drive(-0.1))).toBe("succeeded");
  });
});

describe("success is what odometry shows", () => {
  test.each([drive(1), drive(0.05, 0.01), turn(1), goTo(2, 1)])(
    "a base that does not move has stalled: %j",
    (step) => {
      const robot = TestRobot.in(room());
      robot.simulator.step = () => {};
      expect(robot.run(step)).toMatchObject({ code: "stalled" });
      expect(robot.took * 1000).toBeLessThan(2300);
    },
  );

  test("the slowest drive and turn are no stall", () => {
    const robot = TestRobot.in(room());
    expect(robot.run(drive(0.1, 0.01))).toBe("succeeded");
    expect(robot.run(turn(0.1, 0.01))).toBe("succeeded");
  });

  test("a base that rolls past its target has failed", () => {
    const robot = TestRobot.in(room(), { "sim.latency": 0.6 });
    expect(robot.run(drive(1))).toEqual(problem("tool_failed", "m from its target"));
    expect(robot.run(turn(3))).toEqual(problem("tool_failed", "rad from its target"));
  });

  test("so has one that never comes to rest", () => {
    const robot = TestRobot.in(room());
    const sliding = ({ at, pose, twist }) => ({
      at,
      twist,
      pose: { ...pose, x: pose.x + (0.02 * at) / 1000 },
    });
    robot.tamper("odometry", sliding);
    expect(robot.run(drive(0.5))).toEqual(problem("tool_failed", "did not come to rest"));
  });

  test("a whole turn is not mistaken for none", () => {
    const robot = TestRobot.in(room());
    expect(robot.run(turn(2 * Math.PI))).toBe("succeeded");
    expect(robot.took * 1000).toBeGreaterThan(4000);
    expect(robot.pose.yaw).toBeCloseTo(0, 1);
  });
});

describe("go_to without Nav2", () => {
  const wall = () => Floor.room(-1, -3, 4, 3).box(1.5, -3, 1.6, 3);

  test("it says blocked when there is no way, and goes once the door has opened", () => {
    const robot = TestRobot.in(wall());
    expect(robot.run(goTo(3, 0))).toEqual(problem("blocked", "no way"));
    robot.replaceWorld(wall().clear(1.5, 2, 1.6, 2.9));
    expect(robot.run(goTo(3, 0, 1))).toBe("succeeded");
    expect(robot.pose.yaw).toBeCloseTo(1, 1);
    expect(robot.simulator.collisions).toBe(0);
  });

  test("it replans around something that is put in its way", () => {
    const robot = TestRobot.in(room());
    robot.start(goTo(4, 0), 2);
    robot.simulator.dropObstacle([robot.pose.x + 0.8, 0], 0.3);
    expect(robot.finish()).toBe("succeeded");
    expect(robot.simulator.collisions).toBe(0);
  });

  test("it stays within the longest path that was approved", () => {
    const robot = TestRobot.in(wall().clear(1.5, 2, 1.6, 2.9));
    const ended = robot.run(goTo(3, 0), { ...UNBOUNDED, longestPath: 4 });
    expect(ended).toEqual(problem("blocked", "longer than the 4.0 m approved"));
    const metres = robot.commands.reduce((sum, { x }) => sum + Math.abs(x) * 0.05, 0);
    expect(metres).toBeLessThan(4);
  });

  test("a configured map shows the way before the lidar can", async () => {
    const world = wall().clear(1.5, 2, 1.6, 2.9);
    const robot = TestRobot.in(world, { "sim.lidar.range": 1.2 });
    const widest = async () =>
      Math.max(...(await robot.preview([goTo(3, 0)])).path.map(([, y]) => y));
    expect(await widest()).toBeLessThan(0.5);
    robot.senses.map(world);
    expect(await widest()).toBeGreaterThan(2);
  });

  test("a slow search does not make the sensors look stale to the rest of a preview", async () => {
    const robot = TestRobot.in(room());
    const preview = robot.preview([goTo(2, 0), turn(1)]);
    robot.wait(1);
    expect((await preview).terms).toMatchObject([{ longestPath: 10 }, {}]);
  });

  test("a 270° lidar that may not creep drives ahead until it has room to turn", () => {
    for (let bearing = -3; bearing <= 3; bearing += 0.75) {
      const robot = TestRobot.in(room(), BLIND_BEHIND);
      expect(robot.run(goTo(Math.cos(bearing), Math.sin(bearing))), bearing).toBe("succeeded");
    }
  });

  test("it backs out of a corridor that is too narrow to turn in", () => {
    const world = room().box(1, -0.4, 3.1, 0.4).clear(1, -0.26, 3, 0.26);
    const robot = TestRobot.in(world, BLIND_BEHIND);
    expect(robot.run(drive(2.5))).toBe("succeeded");
    expect(robot.run(goTo(4, 0))).toBe("succeeded");
    expect(robot.simulator.collisions).toBe(0);
  });
});
