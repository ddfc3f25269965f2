// What real lidar and odometry drivers send, and what the base then does, on the simulator.
import { describe, expect, test } from "vitest";
import { loadConfig, profileFile } from "../dist/config/load.js";
import { Lidar } from "../dist/safety/lidar/lidar.js";
import { drive, goTo, TestRobot, turn } from "./support/virtual.js";
import { Floor, randomSource } from "./support/worlds.js";

const DEGREE = Math.PI / 180;
const room = () => Floor.room(-3, -3, 5, 3);
const problem = (code, reason) => ({ code, reason: expect.stringMatching(reason) });

/** A robot whose driver gives each beam the range that `change` makes of it, from its first scan on. */
function withLidar(world, change, settings = {}) {
  const robot = TestRobot.in(world, settings);
  const { base } = robot.simulator.config;
  // The simulator's own first scan must not count.
  robot.motion.surroundings.lidars[0] = new Lidar("front", base.lidars.front, base);
  robot.tamper("scan", (scan) => ({
    ...scan,
    unfiltered: false,
    ranges: scan.ranges.map((range, i) =>
      change(range, (scan.angleMin + i * scan.angleIncrement) / DEGREE),
    ),
  }));
  robot.wait(0.2);
  return robot;
}

describe("Promise 4: a sector that never returns is unseen", () => {
  const cases = [Number.NaN, 13, 0, Infinity].flatMap((value) => [
    [value, "rear", -1],
    [value, "front", 1],
  ]);

  test.for(cases)("blanked with %f at the %s", ([value, , way]) => {
    const isBlanked = (degrees) => (way > 0 ? Math.abs(degrees) < 45 : Math.abs(degrees) > 135);
    const blanked = (range, degrees) => (isBlanked(degrees) ? value : range);
    const robot = withLidar(room().disc(way * 0.7, 0, 0.1), blanked);
    expect(robot.run(drive(way * 0.7))).toEqual(
      problem("blocked", "no return from .*°.*unfiltered"),
    );
    expect(robot.pose.x).toBe(0);
    expect(robot.run(drive(-way * 0.5))).toBe("succeeded");
  });

  test("an open hall ahead is not, nor one behind once the lidar has had returns from there", () => {
    const robot = withLidar(new Floor(-2, -2, 2, 2).disc(0, 1, 0.3), (range) => range);
    const steps = [drive(1), turn(6.28), drive(-3)];
    expect(steps.map((step) => robot.run(step))).toEqual(steps.map(() => "succeeded"));
  });
});

describe("Promise 4: a return that vanishes as it nears is still there", () => {
  test.for([0.16, 0.25, 0.45])(
    "a TurtleBot 3 that is blind within %f m touches nothing",
    (blindZone) => {
      const lidar = {
        rate: 5,
        beams: 230,
        rangeMin: 0,
        blindZone,
        noise: 0.01,
        mount: { x: -0.032, y: 0, yaw: 0 },
      };
      const random = randomSource(1);
      for (let seed = 0; seed < 8; seed++) {
        const settings = [
          `sim.lidar=${JSON.stringify(lidar)}`,
          `sim.seed=${seed}`,
          "sim.latency=0.1",
        ];
        const config = loadConfig(profileFile("turtlebot3"), settings);
        const world = seed % 2 ? room() : new Floor(-2, -2, 2, 2).disc(0, 1.5, 0.2);
        world.disc(random(0.7, 0.9), random(-0.08, 0.08), random(0.03, 0.2));
        const robot = new TestRobot(config, world);
        for (let tries = 0; tries < 2; tries++) {
          expect(robot.run(drive(1.5, 0.2))).toMatchObject({ code: "blocked" });
        }
        expect(robot.simulator.collisions).toBe(0);
      }
    },
  );
});

describe("false alarms", () => {
  test.for([1, 3])(
    "a ghost of %i beams in one scan is forgotten, with nothing behind it",
    (beams) => {
      let isDusty = false;
      const dusty = (range, degrees) =>
        isDusty && degrees > -0.5 && degrees < beams - 0.5 ? 0.27 : range;
      const robot = withLidar(new Floor(-3, -3, 3, 3).disc(0, 2, 0.5), dusty);
      isDusty = true;
      robot.tick();
      isDusty = false;
      expect(robot.state.distanceAhead).toBeCloseTo(0.06);
      robot.wait(3);
      expect([robot.state.distanceAhead, robot.run(drive(0.5))]).toEqual([null, "succeeded"]);
    },
  );

  test.for([45, 0])(
    "posts at every quarter from %i° forbid neither a turn nor a drive",
    (first) => {
      const posts = (range, degrees) =>
        Math.abs(((degrees + 405 - first) % 90) - 45) < 4.5 ? 0.13 : range;
      const robot = withLidar(room(), posts);
      const steps = [turn(1), drive(0.5), goTo(0, 1)];
      expect(steps.map((step) => robot.run(step))).toEqual(steps.map(() => "succeeded"));
    },
  );

  test.for([0.001, 0.019, -1])("lost beams with the code %f are no obstacles", (code) => {
    const random = randomSource(1);
    const lossy = (range) => (random() < 0.05 ? code : range);
    const robot = withLidar(room(), lossy, { "sim.lidar.rangeMin": 0.3 });
    expect([robot.run(drive(1)), robot.took < 3]).toEqual(["succeeded", true]);
  });

  test.for([0, 1, 2])("a reset of odometry is named as that, %i ticks after a scan", (ticks) => {
    const robot = TestRobot.in(room(), { "sim.lidar.rate": 7, "base.lidars.front.timeout": 0.4 });
    robot.start(drive(3), 2);
    for (let tick = 0; tick < ticks; tick++) robot.tick();
    const { x } = robot.pose;
    robot.tamper("odometry", (odometry) => ({
      ...odometry,
      pose: { ...odometry.pose, x: odometry.pose.x - x },
    }));
    expect(robot.finish()).toEqual({ code: "sensor_fault", reason: "odometry jumped" });
  });
});

describe("Promise 4: the twist is checked against the pose", () => {
  const random = randomSource(1);
  test.for([
    [
      "in the odometry frame",
      ({ x, yaw }, pose) => ({ x: x * Math.cos(pose.yaw), y: x * Math.sin(pose.yaw), yaw }),
    ],
    ["always zero", () => ({ x: 0, y: 0, yaw: 0 })],
    ["biased", ({ x, yaw }) => ({ x: x + 0.04, y: 0, yaw: yaw - 0.05 })],
    ["noisy", ({ x, yaw }) => ({ x: x + random(-0.1, 0.1), y: 0, yaw: yaw + random(-0.2, 0.2) })],
    ["not a number", () => ({ x: Number.NaN, y: 0, yaw: 0 })],
  ])("with one that is %s, the speed and rest are right", ([, spoil]) => {
    const robot = TestRobot.in(room(), { "sim.start": { x: 0, y: 0, yaw: Math.PI } });
    robot.tamper("odometry", (odometry) => ({
      ...odometry,
      twist: spoil(odometry.twist, odometry.pose),
    }));
    robot.start(drive(2), 2);
    expect([robot.state.still, robot.state.velocity.x]).toEqual([false, expect.closeTo(0.5, 1)]);
    expect([robot.finish(), robot.state.still]).toEqual(["succeeded", true]);
    expect(robot.run(drive(2))).toEqual(problem("blocked", "an obstacle"));
    expect(robot.pose.x - 0.21 + 3).toBeGreaterThan(0.037);
  });
});
