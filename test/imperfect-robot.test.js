// Whole steps on a simulated robot with the faults of a cheap one, among people.
import { describe, expect, test } from "vitest";
import { box } from "./support/base.js";
import { configWith, drive, goTo, isMoving, TestRobot, turn } from "./support/virtual.js";
import { Floor, IMPERFECT } from "./support/worlds.js";

const room = () => Floor.room(-3, -3, 5, 3);
const problem = (code, reason) => ({ code, reason: expect.stringMatching(reason) });
const cheap = (world, settings = {}) =>
  new TestRobot(
    configWith({ "sim.lidar.fieldOfView": 360, "sim.lidar.beams": 360, ...settings }, IMPERFECT),
    world,
  );
const distanceTo = ({ pose }, x, y) => Math.hypot(pose.x - x, pose.y - y);
const waits = ({ told }) =>
  told.filter(({ type }) => type === "waiting").map(({ problem }) => problem?.reason);

/** A person who stands where they are put, and leaves when told to. */
function stander(robot, x, y) {
  const body = robot.simulator.world.drop([x, y], 0.18);
  return {
    moveTo: (toX, toY) => Object.assign(body, { x: toX, y: toY }),
    leave: () => Object.assign(body, { x: 99 }),
  };
}

describe("trips among people", () => {
  /** A passage with a ward on either side. The doors are 0.8 and 0.9 m wide. */
  const clinic = () =>
    Floor.room(-1, -3.5, 7, 3.5)
      .box(-1, 0.8, 7, 0.9)
      .clear(1.6, 0.8, 2.4, 0.9)
      .box(-1, -0.9, 7, -0.8)
      .clear(4.5, -0.9, 5.4, -0.8);
  const people = [
    {
      route: [
        [6.5, 0.3],
        [0.8, 0.3],
      ],
      speed: 1.2,
    },
    {
      route: [
        [3, 2.5],
        [2, 1.6],
        [2, 0],
        [4.95, 0],
        [4.95, -2.5],
      ],
      speed: 0.8,
    },
  ];
  const ROUND = [
    goTo(2, 2.6, 1.57),
    turn(2),
    goTo(6, -2.5, 0),
    drive(-0.4),
    goTo(0, 0, 0),
    drive(2),
  ];

  test.for([
    [1, {}],
    [
      2,
      {
        "sim.deadBand": { speed: 0.08, turnSpeed: 0.3 },
        "sim.latency": 0.2,
        "base.brakeLatency": 0.2,
      },
    ],
    [3, { "sim.lidar.rate": 5, "base.lidars.front": { noReturn: "unknown", timeout: 0.6 } }],
  ])("every step of a round finishes, with no collision: seed %i, %j", async ([seed, settings]) => {
    const robot = cheap(clinic(), { "sim.seed": seed, "sim.people": people, ...settings });
    if (seed !== 3) robot.senses.map(clinic());
    const endings = [];
    for (const step of ROUND) endings.push(...(await robot.runPlan([step])));
    expect([endings, robot.simulator.collisions]).toEqual([ROUND.map(() => "succeeded"), 0]);
  });

  test("with nobody about, caution costs a go_to under a quarter of its time", () => {
    const robot = cheap(clinic());
    robot.senses.map(clinic());
    expect(robot.run(goTo(6, -2.5))).toBe("succeeded");
    expect(robot.took).toBeLessThan((1.25 * robot.motion.surroundings.odometry.travelled) / 0.5);
  });
});

describe("a dead band", () => {
  const bands = test.for([
    { speed: 0.03, turnSpeed: 0.1 },
    { speed: 0.05, turnSpeed: 0.2 },
    { speed: 0.12, turnSpeed: 0.45 },
  ]);

  bands("with %j and no setting, each step ends at its target", (deadBand) => {
    const robot = TestRobot.in(room(), { "sim.deadBand": deadBand, "sim.latency": 0.1 });
    expect([robot.run(drive(0.5)), robot.run(turn(0.8))]).toEqual(["succeeded", "succeeded"]);
    expect(distanceTo(robot, 0.5, 0)).toBeLessThan(0.03);
    expect(robot.pose.yaw).toBeCloseTo(0.8, 1);
    expect(robot.run(goTo(2, -1, 3))).toBe("succeeded");
  });

  bands("with %j it keeps its course through a narrow door", (deadBand) => {
    const world = room().box(2, -3, 2.4, 3).clear(2, 0.7, 2.4, 1.4);
    const robot = TestRobot.in(world, { "sim.deadBand": deadBand, "sim.latency": 0.1 });
    expect([robot.run(goTo(4, 0)), robot.simulator.collisions]).toEqual(["succeeded", 0]);
  });

  bands("with %j the guard's limit still wins, and is given as the cause", (deadBand) => {
    const robot = TestRobot.in(room().box(1, -3, 1.1, 3), { "sim.deadBand": deadBand });
    expect(robot.run(drive(2))).toEqual(problem("blocked", "an obstacle"));
    expect(1 - robot.pose.x - 0.21).toBeGreaterThan(0.037);
  });

  test("a step's own speed is never raised, even if the motors need more", () => {
    const robot = TestRobot.in(room(), { "sim.deadBand": { speed: 0.05, turnSpeed: 0.2 } });
    for (const [step, axis] of [
      [drive(0.5, 0.03), "x"],
      [turn(1, 0.1), "yaw"],
    ]) {
      expect(robot.run(step)).toMatchObject({ code: "stalled" });
      expect(Math.max(...robot.commands.map((command) => command[axis]))).toBeCloseTo(
        step.speed,
        9,
      );
    }
  });
});

describe("somebody in the way", () => {
  const oneDoor = () => room().box(2, -3, 2.1, 3).clear(2, -0.4, 2.1, 0.4);

  test.for([
    ["in the only door", [2.05, 0], "no way past"],
    ["on the goal", [4, 0], "stands on the goal"],
  ])("a person %s is waited for, and the hub is told why", async ([, at, why]) => {
    const robot = cheap(oneDoor());
    robot.senses.map(oneDoor());
    const person = stander(robot, ...at);
    robot.wait(0.5);
    const { warnings, needsPerson } = await robot.preview([goTo(4, 0)]);
    expect([warnings, needsPerson]).toEqual([
      [expect.stringContaining("wait for up to 60 s")],
      undefined,
    ]);
    robot.start(goTo(4, 0), 40);
    expect([robot.ending, robot.state.held]).toEqual([undefined, problem("blocked", why)]);
    // It has drawn up, and left room for the person to get past.
    expect(distanceTo(robot, ...at)).toBeGreaterThan(0.8);
    expect(distanceTo(robot, ...at)).toBeLessThan(1.6);
    person.leave();
    expect(robot.finish()).toBe("succeeded");
    expect(waits(robot).slice(-2)).toEqual([expect.stringContaining(why), undefined]);
  });

  test("without a map too, a goal that somebody stands on is waited for", () => {
    const robot = cheap(room());
    const person = stander(robot, 3, 0);
    robot.start(goTo(3, 0), 15);
    person.leave();
    expect(robot.finish()).toBe("succeeded");
  });

  test.for([
    [3, 3],
    [undefined, 60],
  ])("with a patience of %s it gives up after %i s of waiting", ([patience, seconds]) => {
    const robot = TestRobot.in(room());
    stander(robot, 1, 0);
    robot.wait(0.1);
    expect(robot.run({ ...goTo(1, 0), patience })).toEqual(
      problem("blocked", "stands on the goal"),
    );
    expect(robot.took).toBeGreaterThan(seconds);
    expect(robot.took).toBeLessThan(seconds + 3);
  });

  test("a goal inside a wall of the map is not waited for", async () => {
    const world = room().box(2, -1, 4, 1);
    const robot = TestRobot.in(world);
    robot.senses.map(world);
    await expect(robot.preview([goTo(3, 0)])).rejects.toEqual(problem("blocked", "no way there"));
    expect([robot.run(goTo(3, 0)), robot.took < 3]).toEqual([
      problem("blocked", "no way there"),
      true,
    ]);
  });

  test("it backs off from somebody who crowds it while it waits", () => {
    const passage = Floor.room(-3, -0.4, 5, 0.4);
    const robot = TestRobot.in(passage);
    const person = stander(robot, 2, 0);
    robot.start(goTo(4, 0), 6);
    const { x } = robot.pose;
    person.moveTo(x + 0.5, 0);
    robot.wait(6);
    expect(x - robot.pose.x).toBeGreaterThan(0.4);
    person.leave();
    expect(robot.finish()).toBe("succeeded");
  });

  test("somebody who has walked on out of sight does not stay in the map", async () => {
    const world = room().box(1, 0.5, 1.1, 3);
    const robot = TestRobot.in(world);
    const ahead = { ...goTo(0.5, 2), speed: 0.05 };
    robot.start(ahead, 1);
    const person = stander(robot, 3, 0);
    robot.finish();
    person.leave();
    const { path } = await robot.preview([goTo(0, -0.3), goTo(4.5, 0)]);
    expect(Math.max(...path.filter(([x]) => x > 2).map(([, y]) => Math.abs(y)))).toBeLessThan(0.35);
  });

  test("a drive waits for a person who walks into its way, but not for a box that is put there", () => {
    const crossing = {
      route: [
        [1.5, 2],
        [1.5, 0],
      ],
      speed: 1,
      pause: 0,
    };
    const robot = TestRobot.in(room(), { "sim.people": [crossing] });
    robot.start(drive(3), 1.9);
    const [walker] = robot.simulator.walkers.splice(0);
    robot.wait(12);
    expect(robot.ending).toBeUndefined();
    walker.body.y = 2;
    expect(robot.finish()).toBe("succeeded");

    robot.wait(20);
    robot.start(drive(-3), 1);
    robot.simulator.dropObstacle([1.5, 0], 0.18);
    expect(robot.finish()).toEqual(problem("blocked", "an obstacle"));
    expect(robot.took).toBeLessThan(6);
  });

  test("go_to keeps out of what it is to avoid", async () => {
    const avoid = [{ name: 'the zone "wet"', polygon: box(1, -1, 2, 1) }];
    const robot = TestRobot.in(room());
    await expect(robot.preview([{ ...goTo(1.5, 0), avoid }])).rejects.toEqual(
      problem("blocked", "wet"),
    );
    robot.begin({ ...goTo(3, 0), avoid }, { within: [] });
    while (!robot.ending) {
      robot.tick();
      const { x, y } = robot.pose;
      expect(x > 0.85 && x < 2.15 && Math.abs(y) < 1.15).toBe(false);
    }
    expect(robot.ending).toBe("succeeded");
  });
});

describe("Promise 5: a hiccup is a pause", () => {
  test.for([drive(2), turn(5), goTo(3, 1, 2)])("%j ends where it would have", (step) => {
    const [steady, robot] = [TestRobot.in(room()), TestRobot.in(room())];
    steady.run(step);
    robot.start(step, 1);
    for (const silence of [
      (is) => Object.assign(robot, { isHubSilent: is }),
      (is) => robot.tamper("scan", (scan) => !is && scan),
    ]) {
      silence(true);
      robot.wait(0.3);
      expect(isMoving(robot.simulator.command)).toBe(false);
      robot.wait(2);
      silence(false);
      robot.wait(0.5);
    }
    expect(robot.finish()).toBe("succeeded");
    expect(distanceTo(robot, steady.pose.x, steady.pose.y)).toBeLessThan(0.03);
    expect(robot.pose.yaw).toBeCloseTo(steady.pose.yaw, 1);
  });

  test("a pause does not renew the length that was approved", () => {
    const robot = TestRobot.in(room());
    robot.start(goTo(4, 0), 3, { within: [], longestPath: 2 });
    robot.isHubSilent = true;
    robot.wait(1);
    robot.isHubSilent = false;
    expect(robot.finish()).toEqual(problem("blocked", "longer than"));
    expect(robot.pose.x).toBeLessThan(2);
  });
});

describe("Promise 3: a move runs only from the pose that was previewed", () => {
  test("a go_to with no heading ends at the previewed one, if a drive follows", async () => {
    const robot = TestRobot.in(room());
    const steps = [goTo(3, 0), drive(1)];
    const { path, terms } = await robot.preview(steps);
    // This makes it come to the goal from the side.
    robot.simulator.dropObstacle([2.2, 0], 0.3);
    const endings = steps.map((step, i) => robot.run(step, { within: [], ...terms[i] }));
    expect(endings).toEqual(["succeeded", "succeeded"]);
    expect(distanceTo(robot, ...path.at(-1))).toBeLessThan(0.1);
  });

  test.for([{ y: 0.11 }, { yaw: 0.11 }])(
    "a robot that is pushed by %j in mid-plan goes no further",
    async (push) => {
      const robot = TestRobot.in(room());
      const { terms } = await robot.preview([drive(1), drive(1)]);
      robot.run(drive(1), { within: [], ...terms[0] });
      robot.simulator.pose = { ...robot.pose, ...push };
      robot.wait(1.5);
      expect(robot.run(drive(1), { within: [], ...terms[1] })).toEqual(
        problem("conflict", "previewed"),
      );
      expect(robot.commands.some(isMoving)).toBe(false);
    },
  );

  test("a long plan's small errors do not add up to a refusal", async () => {
    const robot = cheap(room());
    const squares = Array.from({ length: 12 }, () => [drive(2), turn(Math.PI / 2)]).flat();
    expect(await robot.runPlan(squares)).toEqual(squares.map(() => "succeeded"));
    expect(distanceTo(robot, 0, 0)).toBeLessThan(0.1);
  });

  test("a drive is drawn only as far as a wall of the map", async () => {
    const robot = TestRobot.in(room());
    robot.senses.map(room());
    const { path, warnings } = await robot.preview([turn(Math.PI / 2), drive(5)]);
    expect(path.at(-1)[1]).toBeCloseTo(3 - 0.21 - 0.03, 1);
    expect(warnings).toEqual([expect.stringContaining("wall")]);
  });
});

test.for([turn(3), goTo(-1, 1, 3)])("a role's top speed binds every corner in %j", (step) => {
  const robot = TestRobot.in(room());
  expect(robot.run(step, { within: [], maxSpeed: 0.1 })).toBe("succeeded");
  const corners = box(-0.21, -0.165, 0.21, 0.165);
  const speeds = robot.commands.flatMap(({ x, yaw }) =>
    corners.map(([ahead, left]) => Math.hypot(x - yaw * left, yaw * ahead)),
  );
  expect(Math.max(...speeds)).toBeCloseTo(0.1, 9);
});

test("the base does not move while the arm sticks out, and a plan is judged step by step", async () => {
  const robot = TestRobot.in(room());
  const OUT = { code: "blocked", reason: "the arm sticks out" };
  const arm = (elbow) => ({ kind: "arm", joints: { elbow } });
  let elbow = 0;
  robot.driver.peripherals = {
    overhang: (joints) => ((joints?.elbow ?? elbow) > 0 ? OUT : undefined),
  };
  await expect(robot.preview([arm(1), drive(1)])).rejects.toEqual(OUT);
  robot.start(drive(2), 1);
  elbow = 1;
  expect(robot.finish()).toEqual(OUT);
  await expect(robot.preview([turn(1)])).rejects.toEqual(OUT);
  expect((await robot.preview([arm(0), turn(1), arm(1)])).terms).toHaveLength(3);
});
