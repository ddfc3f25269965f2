import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { loadConfig, profileFile } from "../config/load.js";
import { STILL, type Twist } from "../geometry/velocity.js";
import type { RobotStep } from "../protocol/robot.js";
import { BRAKE_MS, LEASE_MS } from "../safety/timing.js";
import { Steps } from "./steps.js";

const AHEAD = { linear: 0.2, angular: 0 };
const DRIVE: RobotStep = { kind: "drive", distance: 1, speed: 0.2 };
const ARM: RobotStep = { kind: "arm", joints: { elbow: 1 } };
const STOPPED = { code: "stopped", reason: "stopped" } as const;
const READ_TOOL =
  "tools.gauge={description: Reads it, ros: {read: gauge, type: std_msgs/msg/Float32}}";
const DOCK_TOOL =
  "tools.dock={description: Docks, device: base, ros: {action: dock, type: a_msgs/action/Dock}}";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Steps with a pilot that always wants to go ahead, so that only the leases can stop it. */
function setUp(overrides: string[] = []) {
  const world = { now: 1000, atRest: true, commandTakes: 0 };
  const published: Twist[] = [];
  const done = new Map();
  const signals: AbortSignal[] = [];
  const brake = { coversUntil: 0, extend: vi.fn(), standDown: vi.fn() };
  const run = (_step, signal) => {
    signals.push(signal);
    return new Promise((_, reject) => signal.addEventListener("abort", reject));
  };
  const command = () => {
    world.now += world.commandTakes;
    return { twist: AHEAD };
  };
  const steps = new Steps({
    config: loadConfig(profileFile("sim"), overrides),
    clock: { monotonic: () => world.now, wall: () => 0 },
    brake,
    driver: { peripherals: { run }, publish: (twist) => published.push(twist) },
    pilot: { begin() {}, abandon() {}, command, isAtRest: () => world.atRest, state: () => ({}) },
    done: (id, { problem }) => done.set(id, problem?.code),
  } as never);
  const start = (id: number, step: RobotStep, barred?) =>
    steps.start(id, step, { within: [] }, world.now + LEASE_MS, barred);
  const cover = (milliseconds = BRAKE_MS) => {
    brake.coversUntil = world.now + milliseconds;
    steps.drive();
  };
  return { world, published, done, signals, brake, steps, start, cover };
}

test("Promise 5: nothing starts until the brake has confirmed its cover", () => {
  const { published, signals, brake, steps, start, cover } = setUp();
  start(1, DRIVE);
  start(2, ARM);
  steps.tick();
  expect([published, signals]).toEqual([[STILL], []]);
  expect(brake.extend).toHaveBeenCalledWith(1000 + BRAKE_MS);
  cover();
  expect([published.at(-1), signals.length]).toEqual([AHEAD, 1]);
});

test("Promise 5: a brake that never answers ends the step unmoved", () => {
  const { world, published, done, steps, start } = setUp();
  start(1, DRIVE);
  world.now += BRAKE_MS;
  steps.tick();
  expect([published, done.get(1)]).toEqual([[STILL], "interrupted"]);
});

test.for([
  [LEASE_MS - 1, AHEAD],
  [LEASE_MS, STILL],
] as const)("Promise 5: a renewal after %i ms gives %o", ([delay, twist]) => {
  const { world, published, steps, start, cover } = setUp();
  start(1, DRIVE);
  cover(10_000);
  world.now += delay;
  steps.lease(1)?.renew(world.now + LEASE_MS, world.now);
  world.now += 10;
  steps.drive();
  expect(published.at(-1)).toEqual(twist);
});

test("Promise 5: a cover that has lapsed is not revived by a later one", () => {
  const { world, published, steps, start, cover } = setUp();
  world.atRest = false;
  start(1, DRIVE);
  cover();
  world.now += BRAKE_MS;
  steps.drive();
  cover();
  expect(published).toEqual([AHEAD, STILL, STILL]);
});

test("Promise 5: a freeze inside the controller does not let its velocity out", () => {
  const { world, published, start, cover } = setUp();
  world.commandTakes = 1000;
  start(1, DRIVE);
  cover();
  expect(published).toEqual([STILL]);
});

test("a step ends once the base is at rest, or should long have been", () => {
  const { world, done, brake, steps, start, cover } = setUp();
  world.atRest = false;
  start(1, DRIVE);
  cover();
  steps.halt(STOPPED);
  world.now += 1000;
  steps.tick();
  expect(done.size).toBe(0);
  expect(brake.standDown).not.toHaveBeenCalled();
  world.now += 2000;
  steps.tick();
  expect(done.get(1)).toBe("stopped");
  expect(brake.standDown).toHaveBeenCalled();
});

test("Promise 6: a halt ends the base and the arm, but not a read, and then it goes quiet", async () => {
  const { published, done, signals, steps, start, cover } = setUp([READ_TOOL]);
  start(1, DRIVE);
  start(2, ARM);
  cover();
  start(3, { kind: "ros", tool: "gauge", args: {} }, STOPPED);
  published.length = 0;
  steps.halt(STOPPED);
  await vi.advanceTimersByTimeAsync(0);
  expect(Object.fromEntries(done)).toEqual({ 1: "stopped", 2: "stopped" });
  expect(signals.map(({ aborted }) => aborted)).toEqual([true, false]);
  for (let tick = 0; tick < 50; tick++) steps.tick();
  expect(published).toEqual(Array(6).fill(STILL));
  expect(() => start(4, DRIVE, STOPPED)).toThrow("stopped");
});

test("zeros go on until odometry shows the base at rest", () => {
  const { world, published, steps, start, cover } = setUp();
  world.atRest = false;
  start(1, DRIVE);
  cover();
  steps.halt(STOPPED);
  world.now += 5000;
  const zerosInTenTicks = () => {
    published.length = 0;
    for (let tick = 0; tick < 10; tick++) steps.tick();
    return published.length;
  };
  expect([zerosInTenTicks(), zerosInTenTicks()]).toEqual([10, 10]);
  world.atRest = true;
  steps.tick();
  world.atRest = false;
  expect(zerosInTenTicks()).toBe(0);
});

test("Promise 5: a tool that drives the base is followed by a zero if the hub falls silent", () => {
  const { world, published, signals, steps, start, cover } = setUp([DOCK_TOOL]);
  start(1, { kind: "ros", tool: "dock", args: {} });
  cover(10_000);
  expect(published).toEqual([]);
  world.now += LEASE_MS;
  steps.tick();
  expect([published, signals[0]?.aborted]).toEqual([[STILL], true]);
});

test("watch-only publishes nothing, not even on a stop", () => {
  const { published, signals, steps, start } = setUp(["robot.watchOnly=true"]);
  for (const step of [DRIVE, ARM]) expect(() => start(1, step)).toThrow("watch-only");
  steps.halt(STOPPED);
  steps.tick();
  expect([published, signals]).toEqual([[], []]);
});
