// Omni and car-like bases, on the simulator and a virtual clock.
import { describe, expect, test } from "vitest";
import { polylineLength } from "../dist/geometry/polyline.js";
import { distanceBetween, wrapAngle } from "../dist/geometry/pose.js";
import { simulate } from "../dist/motion/simulate.js";
import { box } from "./support/base.js";
import { configWith, drive, goTo, TestRobot, turn } from "./support/virtual.js";
import { Floor, generateTrip, IMPERFECT, OTHER_BASES } from "./support/worlds.js";

function robotIn(name, world, settings = {}, faults = []) {
  const robot = new TestRobot(
    configWith(settings, [...(OTHER_BASES[name] ?? []), ...faults]),
    world,
  );
  robot.wait(0.5);
  return robot;
}

function expectAt(robot, goal) {
  expect(robot.ending).toBe("succeeded");
  expect(robot.simulator.collisions).toBe(0);
  // The pose that it believes, since a localiser's error is not the controller's.
  const { pose } = robot.state;
  expect(distanceBetween(pose, goal)).toBeLessThan(0.1);
  expect(Math.abs(wrapAngle(pose.yaw - (goal.yaw ?? pose.yaw)))).toBeLessThan(0.1);
}

/** Has an outside navigator ask for one velocity for two seconds, and returns the last command. */
function relay(robot, velocity) {
  let suggest;
  robot.driver.navigator = {
    go(_goal, given) {
      suggest = given;
      return new Promise(() => {});
    },
  };
  robot.start(goTo(2, 2), 0);
  for (let i = 0; i < 40; i++) {
    suggest?.(velocity);
    robot.tick();
  }
  return robot.simulator.command;
}

const ROOM = Floor.room(-3, -3, 3, 3);
const PAST_THE_LINE = { pit: { kind: "keep_out", polygon: box(-2, -0.1, 2, 2) } };

describe("an omni base", () => {
  /** The only way on is a slot as long as the base, which it has no room to turn in. */
  const slot = () =>
    new Floor(-2, -1, 2, 2)
      .box(-2, -1, 2, 2)
      .clear(-1.5, -0.25, 0.3, 0.25)
      .clear(-0.3, 0, 0.3, 1.5);

  test("slides where a differential base finds no way", async () => {
    const goal = goTo(0, 1.1, 0);
    const start = { "sim.start": { x: -1, y: 0, yaw: 0 } };
    const [omni, differential] = ["omni", "barn"].map((name) => robotIn(name, slot(), start));
    for (const robot of [omni, differential]) robot.senses.map(slot());
    await omni.runPlan([goal]);
    expectAt(omni, goal);
    await expect(differential.preview([goal])).rejects.toMatchObject({ code: "blocked" });
  });

  test("makes a short hop without turning, on cheap motors too", () => {
    const robot = robotIn("omni", ROOM, { "sim.deadBand": { speed: 0.06, turnSpeed: 0.2 } });
    const goal = goTo(0.1, -0.4, 0);
    robot.run(goal);
    expectAt(robot, goal);
    expect(robot.commands.filter(({ yaw }) => yaw !== 0)).toEqual([]);
  });

  test("passes Nav2's sideways velocity, and stops it short of a wall", () => {
    const sideways = { x: 0, y: 0.3, yaw: 0 };
    expect(relay(robotIn("omni", ROOM), sideways)).toEqual(sideways);
    expect(relay(robotIn("barn", ROOM), sideways)).toEqual({ x: 0, y: 0, yaw: 0 });
    const robot = robotIn("omni", Floor.room(-3, -3, 3, 0.4));
    expect(relay(robot, sideways).y).toBeLessThan(0.1);
    expect(robot.pose.y).toBeGreaterThan(0.1);
    expect(robot.pose.y).toBeLessThan(0.4 - 0.165 - 0.03);
  });

  test("stalls if its wheels cannot move it sideways after all", () => {
    const robot = robotIn("omni", ROOM);
    const { simulator } = robot;
    simulator.config = {
      ...simulator.config,
      base: { ...simulator.config.base, kind: "differential" },
    };
    expect(robot.run(goTo(0, 0.4, 0))).toMatchObject({ code: "stalled" });
  });
});

describe("a car", () => {
  test("is refused a turn, in a preview and as a step", async () => {
    const robot = robotIn("car", ROOM);
    const refusal = { reason: expect.stringContaining("cannot turn on the spot") };
    await expect(robot.preview([drive(1), turn(1)])).rejects.toMatchObject(refusal);
    expect(robot.run(turn(1))).toMatchObject(refusal);
    expect(robot.pose).toEqual({ x: 0, y: 0, yaw: 0 });
  });

  test("gets Nav2's turns no tighter than its radius, and no spin", () => {
    expect(relay(robotIn("car", ROOM), { x: 0.2, y: 0.2, yaw: 1 })).toEqual({
      x: 0.2,
      y: 0,
      yaw: 0.4,
    });
    const robot = robotIn("car", ROOM);
    expect(relay(robot, { x: 0, y: 0, yaw: 1 })).toEqual({ x: 0, y: 0, yaw: 0 });
    expect(robot.state.held.reason).toContain("cannot turn on the spot");
  });

  test.each([
    [
      "turns round in a street that is narrower than its circle",
      Floor.room(-3, -0.45, 3, 0.45),
      goTo(-1, 0, Math.PI),
      [],
    ],
    ["parks beside where it stands", ROOM, goTo(0, 0.4, 0), []],
    [
      "backs into a bay",
      Floor.room(-3, -1, 3, 1.8).box(-3, 1, 0.7, 1.8).box(1.3, 1, 3, 1.8),
      goTo(1, 1.55, -Math.PI / 2),
      [],
    ],
    ["arrives with its heading on a cheap robot", ROOM, goTo(1.5, 1, Math.PI), IMPERFECT],
  ])("%s, within the length that was previewed", async (_, world, goal, faults) => {
    const robot = robotIn("car", world, {}, faults);
    const { path, terms } = await robot.preview([goal]);
    expect(terms[0].longestPath).toBe(Math.ceil(2 * polylineLength(path) + 6));
    robot.run(goal, { within: [], ...terms[0] });
    expectAt(robot, goal);
    for (const { x, yaw } of robot.commands)
      expect(Math.abs(yaw) * 0.5).toBeLessThan(Math.abs(x) + 1e-9);
  });

  test("drives on from a go_to along the heading that was previewed", async () => {
    const robot = robotIn("car", ROOM);
    const steps = [goTo(1, 1), drive(0.8)];
    const [x, y] = (await robot.preview(steps)).path.at(-1);
    expect(await robot.runPlan(steps)).toEqual(["succeeded", "succeeded"]);
    expectAt(robot, { x, y });
  });

  test.each([goTo(-1, 0, 0), goTo(-0.2, 0.2, 1)])(
    "drives round to %j, which it has not seen behind it",
    (goal) => {
      const robot = robotIn("car", ROOM, {}, ["sim.lidar.fieldOfView=270"]);
      robot.run({ ...goal, patience: 2 });
      expectAt(robot, goal);
    },
  );

  test("is refused a heading that there is no room to turn to", async () => {
    const street = Floor.room(-1, -0.275, 2, 0.275);
    const robot = robotIn("car", street);
    robot.senses.map(street);
    await expect(robot.preview([goTo(1, 0, Math.PI)])).rejects.toMatchObject({ code: "blocked" });
  });
});

describe.each(["omni", "car"])("the %s base", (name) => {
  test("waits before what blocks its only way, for its patience, and goes on if that leaves", () => {
    const street = () => Floor.room(-1, -0.45, 4, 0.45);
    const robot = robotIn(name, street().disc(2, 0, 0.25));
    robot.senses.map(street());
    expect(robot.run({ ...goTo(3, 0), patience: 2 })).toMatchObject({ code: "blocked" });
    expect(robot.pose.x).toBeGreaterThan(0.5);
    robot.start(goTo(3, 0), 1);
    robot.replaceWorld(street());
    robot.finish();
    expectAt(robot, { x: 3, y: 0 });
  });

  test("finds its way back out of a zone that was drawn over it", () => {
    const robot = robotIn(name, ROOM);
    robot.setZones(PAST_THE_LINE);
    robot.run(goTo(0, -1.5));
    expectAt(robot, { x: 0, y: -1.5 });
  });

  test.for(["pocket", "doors"])("finds its way through a generated world: %s", (kind) => {
    const config = configWith({}, OTHER_BASES[name]);
    const { reached, reason } = simulate(config, {
      ...generateTrip(kind, 0, config.base),
      timeout: 200,
    });
    expect(reached, reason).toBe(true);
  });
});
