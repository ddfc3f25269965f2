import { describe, expect, test, vi } from "vitest";
import { testScan } from "../../test/support/base.js";
import { loadConfig, profileFile } from "../config/load.js";
import { CancelIgnored } from "../drivers/driver.js";
import { isZero, STILL } from "../geometry/velocity.js";
import { PathPlanner } from "../navigation/path-planner.js";
import { BRAKE_MS, CANCEL_WATCH_MS, HICCUP_MS, LEASE_MS } from "../safety/timing.js";
import { Motion } from "./motion.js";

const DRIVE = { kind: "drive", distance: 5, speed: 0.2 };
const ARM = { kind: "arm", joints: { elbow: 1 } };
const tool = (name) => ({ kind: "ros", tool: name, args: {} });
const TOOLS = [
  "tools.gauge={description: Reads it, ros: {read: gauge, type: std_msgs/msg/Float32}}",
  "tools.dock={description: Docks, device: base, ros: {action: dock, type: a_msgs/action/Dock}}",
];
const settled = () => new Promise(setImmediate);

/** The motion process in an empty room, with a hub, a brake and a base that the test plays. */
function setUp(overrides = []) {
  const world = { now: 1000, x: 0, isRolling: false, hub: true, brake: true, lidar: true };
  const published = [];
  const done = new Map();
  const leases = new Map();
  const signals = [];
  const brake = { coversUntil: 0, isReady: true, extend: vi.fn(), standDown: vi.fn() };
  brake.start = (listener) => Object.assign(brake, listener);
  const run = (_step, signal) => {
    signals.push(signal);
    return new Promise((_, reject) => signal.addEventListener("abort", reject));
  };
  const peripherals = { run, joints: {}, cancel: vi.fn() };
  const publish = (velocity) => published.push(isZero(velocity) ? "zero" : "go");
  const motion = new Motion({
    config: loadConfig(profileFile("sim"), [...TOOLS, ...overrides]),
    clock: { monotonic: () => world.now },
    driver: { start() {}, peripherals, publish },
    brake,
    paths: new PathPlanner(),
    tell({ type, id, lease, problem }) {
      if (type === "done") done.set(id, problem?.code);
      if (type === "leaseWanted") leases.set(id, lease);
    },
  });
  const sense = () => {
    motion.senses.odometry({ at: world.now, pose: { x: world.x, y: 0, yaw: 0 }, twist: STILL });
    if (world.lidar)
      motion.surroundings.takeScan(testScan(() => 5 + world.now / 1e6, { at: world.now }));
  };
  const renew = (id, lease) =>
    motion.hear({ type: "renew", id, lease, deadline: world.now + LEASE_MS });
  const cover = (milliseconds = BRAKE_MS) => {
    brake.coversUntil = world.now + milliseconds;
    brake.changed();
  };
  /** Lets time pass in ticks, with each party that is not silent doing its part. */
  const pass = (milliseconds) => {
    for (let passed = 0; passed < milliseconds; passed += 50) {
      world.now += 50;
      if (world.isRolling) world.x += 0.01;
      sense();
      if (world.hub) for (const [id, lease] of leases) renew(id, lease);
      motion.tick();
      if (world.brake) brake.coversUntil = world.now + BRAKE_MS;
    }
    return published.at(-1);
  };
  const start = (id, step) => {
    leases.set(id, 0);
    motion.hear({ type: "run", id, step, bounds: { within: [] }, deadline: world.now + LEASE_MS });
  };
  const setStopped = (stopped) => motion.hear({ type: "stopped", stopped });
  motion.start();
  setStopped(false);
  sense();
  const parties = { world, brake, motion, published, done, leases, signals, peripherals };
  return { ...parties, start, cover, renew, pass, sense, setStopped };
}

function underWay(step = DRIVE) {
  const parts = setUp();
  parts.start(1, step);
  parts.cover();
  parts.pass(100);
  return parts;
}

describe("Promise 5: silence means stop", () => {
  test("nothing starts until the brake has confirmed its cover", () => {
    const { published, signals, brake, motion, start, cover } = setUp();
    start(1, DRIVE);
    start(2, ARM);
    motion.tick();
    expect([published, signals]).toEqual([["zero"], []]);
    expect(brake.extend).toHaveBeenCalledWith(1000 + BRAKE_MS);
    cover();
    expect([published.at(-1), signals.length]).toEqual(["go", 1]);
  });

  test("a brake that never answers ends the step unmoved", () => {
    const { world, published, done, start, pass } = setUp();
    world.brake = false;
    start(1, DRIVE);
    pass(HICCUP_MS + 300);
    expect([published.includes("go"), done.get(1)]).toEqual([false, "interrupted"]);
  });

  test.for([
    [LEASE_MS - 1, "go"],
    [LEASE_MS, "zero"],
  ])("a renewal after %i ms gives %s", ([delay, command]) => {
    const { world, published, motion, start, cover, renew, sense } = setUp();
    start(1, DRIVE);
    cover(10_000);
    world.now += delay;
    renew(1, 0);
    world.now += 10;
    sense();
    motion.tick();
    expect(published.at(-1)).toBe(command);
  });

  test("a cover that has lapsed is not revived by a later one", () => {
    const { world, published, motion, start, cover } = setUp();
    start(1, DRIVE);
    cover();
    world.now += BRAKE_MS;
    motion.tick();
    cover();
    expect(published).toEqual(["go", "zero", "zero"]);
  });

  test("a freeze inside the controller does not let its velocity out", () => {
    const { world, published, motion, start, cover } = setUp();
    const { surroundings } = motion;
    const sensedAt = surroundings.sensedAt.bind(surroundings);
    surroundings.sensedAt = (now) => {
      world.now += 1000;
      return sensedAt(now);
    };
    start(1, DRIVE);
    cover();
    expect(published).toEqual(["zero"]);
  });

  test("a tool that drives the base is followed by a zero, and is not called again", async () => {
    const { world, published, done, signals, pass } = underWay(tool("dock"));
    expect(published).toEqual([]);
    world.hub = false;
    expect([pass(250), signals[0].aborted]).toEqual(["zero", true]);
    world.hub = true;
    await settled();
    pass(CANCEL_WATCH_MS + 100);
    expect([done.get(1), signals.length]).toEqual(["interrupted", 1]);
  });
});

describe("Promise 6: the cancel of a tool that drives the base is confirmed by odometry", () => {
  async function cancelled() {
    const parts = underWay(tool("dock"));
    parts.pass(500);
    parts.motion.hear({ type: "abort", id: 1 });
    await settled();
    return parts;
  }

  test("a goal that starts after its cancel was answered is cancelled again", async () => {
    const { world, done, peripherals, pass } = await cancelled();
    pass(CANCEL_WATCH_MS - 300);
    world.isRolling = true;
    peripherals.cancel.mockClear();
    pass(600);
    expect([done.size, peripherals.cancel.mock.lastCall]).toEqual([0, [tool("dock")]]);
    world.isRolling = false;
    pass(CANCEL_WATCH_MS + 400);
    expect(done.get(1)).toBe("cancelled");
  });

  test("the watch begins when the cancel is answered, however late", async () => {
    const { motion, done, pass } = underWay(tool("dock"));
    motion.hear({ type: "abort", id: 1 });
    // The tool's answer is heard only once the test yields.
    pass(CANCEL_WATCH_MS + 500);
    await settled();
    pass(CANCEL_WATCH_MS - 300);
    expect(done.size).toBe(0);
    pass(600);
    expect(done.get(1)).toBe("cancelled");
  });

  test("a base that only pauses when the time is up does not count as stopped", async () => {
    const { world, done, peripherals, pass } = await cancelled();
    world.isRolling = true;
    pass(5200);
    world.isRolling = false;
    pass(900);
    expect(done.get(1)).toBe("interrupted");
    world.isRolling = true;
    peripherals.cancel.mockClear();
    pass(500);
    expect(peripherals.cancel).toHaveBeenCalled();
  });

  test("a base that rolls on is reported, and nothing else starts until it rests", async () => {
    const { world, done, peripherals, motion, start, pass } = await cancelled();
    world.isRolling = true;
    pass(6100);
    start(2, DRIVE);
    expect([done.get(1), done.get(2)]).toEqual(["interrupted", "interrupted"]);
    expect(motion.report().fault.reason).toContain("has not been seen at rest");
    peripherals.cancel.mockClear();
    pass(500);
    expect(peripherals.cancel).toHaveBeenCalled();
    world.isRolling = false;
    pass(CANCEL_WATCH_MS + 400);
    peripherals.cancel.mockClear();
    pass(500);
    expect([motion.report().fault, peripherals.cancel.mock.calls]).toEqual([null, []]);
  });
});

describe("Promise 5: a hiccup is a pause", () => {
  const silences = test.for([
    ["hub", "interrupted"],
    ["brake", "interrupted"],
    ["lidar", "sensor_fault"],
  ]);

  silences("after 2.8 s without the %s, the step goes on under a new lease", ([party]) => {
    const { world, done, leases, pass } = underWay();
    world[party] = false;
    expect([pass(350), pass(2450)]).toEqual(["zero", "zero"]);
    world[party] = true;
    expect([pass(400), done.size]).toEqual(["go", 0]);
    expect(leases.get(1)).toBeGreaterThan(0);
  });

  silences("after 3.2 s without the %s, it has ended %s", ([party, code]) => {
    const { world, published, done, pass } = underWay();
    world[party] = false;
    pass(3200);
    world[party] = true;
    published.length = 0;
    pass(1000);
    expect([done.get(1), published.includes("go")]).toEqual([code, false]);
  });

  test.for([
    [2900, "go"],
    [3100, "zero"],
  ])("after a freeze of this process itself for %i ms, the command is %s", ([frozen, command]) => {
    const { world, pass } = underWay();
    world.now += frozen;
    expect([pass(50), pass(400)]).toEqual(["zero", command]);
  });

  test("nor does it go on after a long freeze that begins just as it has asked for its new lease", async () => {
    const { world, done, signals, leases, pass } = underWay(ARM);
    world.hub = false;
    pass(250);
    await settled();
    world.hub = true;
    pass(50);
    expect(leases.get(1)).toBe(1);
    world.now += HICCUP_MS;
    pass(200);
    expect([done.get(1), signals.length]).toEqual(["interrupted", 1]);
  });

  test("an arm that ignored the pause's cancel does not get its goal again", async () => {
    const { world, done, peripherals, start, cover, pass } = setUp();
    const run = vi.spyOn(peripherals, "run").mockImplementation(async (_step, signal) => {
      await new Promise((resolve) => signal.addEventListener("abort", resolve));
      throw new CancelIgnored("the arm has not come to rest");
    });
    start(1, ARM);
    cover();
    world.hub = false;
    pass(250);
    await settled();
    world.hub = true;
    pass(400);
    expect([done.get(1), run.mock.calls.length]).toEqual(["interrupted", 1]);
  });

  test("the base waits for the arm to stop, and then both go on", async () => {
    const { world, brake, leases, signals, start, pass } = underWay();
    start(2, ARM);
    pass(100);
    world.brake = false;
    pass(300);
    expect([pass(300), leases.get(1)]).toEqual(["zero", 0]);
    await settled();
    world.brake = true;
    expect([pass(200), signals.length, brake.standDown.mock.calls.length]).toEqual(["go", 2, 1]);
  });

  test("renewals of the lapsed lease move nothing", () => {
    const { world, published, done, renew, pass } = underWay();
    world.hub = false;
    pass(250);
    published.length = 0;
    for (let tick = 0; tick < 200; tick++) {
      renew(1, 0);
      pass(50);
    }
    expect([published.includes("go"), done.get(1)]).toEqual([false, "interrupted"]);
  });

  test("it asks for the new lease, and stands the brake down, only once the base is at rest", () => {
    const { world, brake, leases, pass } = underWay();
    Object.assign(world, { isRolling: true, hub: false });
    pass(250);
    world.hub = true;
    expect([pass(500), leases.get(1), brake.standDown.mock.calls]).toEqual(["zero", 0, []]);
    world.isRolling = false;
    expect([pass(400), brake.standDown.mock.calls.length]).toEqual(["go", 1]);
  });

  test.for([
    ["a stop", "stopped", ({ setStopped }) => [true, false].map(setStopped)],
    ["a restart of the brake", "interrupted", ({ brake }) => brake.lost("the brake ended")],
    ["a cancel", "cancelled", ({ motion }) => motion.hear({ type: "abort", id: 1 })],
  ])("%s during the pause ends it", ([, code, happen]) => {
    const parts = underWay();
    const { world, done, pass } = parts;
    world.hub = false;
    pass(250);
    happen(parts);
    world.hub = true;
    expect([pass(500), done.get(1)]).toEqual(["zero", code]);
  });

  test.for([
    ["the hub", ({ world }, isSilent) => Object.assign(world, { hub: !isSilent })],
    [
      "its joint states",
      ({ peripherals }, isSilent) => Object.assign(peripherals, { joints: isSilent ? null : {} }),
    ],
  ])(
    "without %s, the arm's move is cancelled, and sent again once it has stopped",
    async ([, silence]) => {
      const parts = underWay(ARM);
      const { signals, pass } = parts;
      silence(parts, true);
      pass(250);
      silence(parts, false);
      pass(200);
      expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
      await settled();
      pass(200);
      expect(signals.map(({ aborted }) => aborted)).toEqual([true, false]);
    },
  );
});

test("a tool that drives the base is not called while the arm sticks out", () => {
  const { peripherals, done, signals, start, cover } = setUp();
  peripherals.overhang = () => ({ code: "blocked", reason: "the arm sticks out" });
  start(1, tool("dock"));
  cover();
  expect([done.get(1), signals]).toEqual(["blocked", []]);
});

test("a step ends once the base is at rest, or should long have been", () => {
  const { world, done, brake, motion, pass, setStopped } = underWay();
  world.isRolling = true;
  pass(200);
  setStopped(true);
  pass(1000);
  expect(done.size).toBe(0);
  expect(brake.standDown).not.toHaveBeenCalled();
  pass(2000);
  expect(done.get(1)).toBe("stopped");
  expect(brake.standDown).toHaveBeenCalled();
  expect(motion.report().held).toBeNull();
});

test("Promise 6: a stop ends the base and the arm, but not a read, and then it goes quiet", async () => {
  const { published, done, signals, start, pass, setStopped } = underWay();
  start(2, ARM);
  start(3, tool("gauge"));
  pass(50);
  published.length = 0;
  setStopped(true);
  await settled();
  pass(2500);
  expect(Object.fromEntries(done)).toEqual({ 1: "stopped", 2: "stopped" });
  expect(signals.map(({ aborted }) => aborted)).toEqual([true, false]);
  expect(new Set(published)).toEqual(new Set(["zero"]));
  expect(published.length).toBeLessThan(12);
  start(4, DRIVE);
  await settled();
  expect(done.get(4)).toBe("stopped");
});

test("zeros go on until odometry shows the base at rest", () => {
  const { world, published, pass, setStopped } = underWay();
  world.isRolling = true;
  pass(200);
  setStopped(true);
  pass(5000);
  const zerosInTenTicks = () => {
    published.length = 0;
    pass(500);
    return published.length;
  };
  expect([zerosInTenTicks(), zerosInTenTicks()]).toEqual([10, 10]);
  world.isRolling = false;
  pass(250);
  world.isRolling = true;
  expect(zerosInTenTicks()).toBe(0);
});

test("watch-only publishes nothing, not even on a stop", async () => {
  const { published, done, signals, start, pass, setStopped } = setUp(["robot.watchOnly=true"]);
  start(1, DRIVE);
  start(2, ARM);
  await settled();
  setStopped(true);
  pass(100);
  expect([published, signals, [...done.values()]]).toEqual([
    [],
    [],
    ["unavailable", "unavailable"],
  ]);
});
