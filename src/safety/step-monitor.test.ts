import { describe, expect, test } from "vitest";
import { box, testBase, testScan, velocity } from "../../test/support/base.js";
import { ORIGIN } from "../geometry/pose.js";
import { STILL } from "../geometry/velocity.js";
import { StepMonitor } from "./step-monitor.js";
import { StepRules } from "./step-rules.js";
import { Surroundings } from "./surroundings.js";

const DRIVE = { kind: "drive", distance: 1, speed: 0.2 };
const TURN = { kind: "turn", angle: 1, speed: 0.4 };
const TRIP = { kind: "go_to", x: 5, y: 0, speed: 0.3 };
const JOG = { kind: "jog", velocity: velocity(0.1) };
const BUMPER = { name: "tail", kind: "bumper", side: "back" };
const DEAD_BAND = { speed: 0.03, turnSpeed: 0.1 };
const CREEP = { creep: { speed: 0.1, distance: 0.3 } };

/** A base at the origin of a round room, with fresh sensors at 1000 ms. */
function robot(profile?) {
  const base = testBase(profile);
  const surroundings = new Surroundings(base);
  const move = (at, x = 0) =>
    surroundings.takeOdometry({ at, pose: { ...ORIGIN, x }, twist: STILL });
  const sense = (at, x = 0) => {
    move(at, x);
    surroundings.takeScan(
      testScan(() => 3 + at / 1e5, { at, beams: 72, angleIncrement: Math.PI / 36 }),
    );
  };
  const begin = (step, bounds = {}, now = 1000) =>
    new StepMonitor(new StepRules(base, surroundings, {}), step, { within: [], ...bounds }, now);
  sense(1000);
  return { surroundings, move, sense, begin };
}

const inputOf = (monitor, now, mayCreep = true) => monitor.guardInput(now, mayCreep, DEAD_BAND);
const sent = (motion, creeping = false) => ({ velocity: motion, held: null, creeping });

describe("Promise 4: a step ends", () => {
  test("at a hardware stop, even one that was on before it began", () => {
    const { surroundings, begin } = robot();
    surroundings.takeHazard({ name: "button", kind: "stop" }, true);
    expect(begin(DRIVE).problem(1000).code).toBe("stopped");
  });

  test("when odometry jumps, but not for a jump before it began", () => {
    const { sense, begin } = robot();
    sense(1050, 5);
    const monitor = begin(DRIVE);
    expect(monitor.problem(1050)).toBeUndefined();
    sense(1100, 0);
    expect(monitor.problem(1100).reason).toBe("odometry jumped");
  });

  test("when a bumper is pressed, but not for the one that it is backing off", () => {
    const { surroundings, begin } = robot();
    surroundings.takeHazard(BUMPER, true);
    const monitor = begin(DRIVE);
    expect(monitor.problem(1000)).toBeUndefined();
    surroundings.takeHazard(BUMPER, false);
    surroundings.takeHazard(BUMPER, true);
    expect(monitor.problem(1000).reason).toContain('the bumper "tail" is pressed');
  });

  test("at a limit of the base's own, only if it is a drive into it", () => {
    const { surroundings, begin } = robot();
    const steps = [{ ...DRIVE, distance: -1 }, DRIVE, TURN, TRIP, JOG];
    const monitors = steps.map((step) => begin(step));
    surroundings.takeHazard({ name: "reverse", kind: "limit", side: "back" }, true);
    const [back, ...others] = monitors.map((monitor) => monitor.problem(1000));
    expect(back.reason).toContain('limit "reverse"');
    expect(others.filter(Boolean)).toEqual([]);
  });

  test("when the battery runs low", () => {
    const { surroundings, begin } = robot();
    const monitor = begin(DRIVE);
    surroundings.takeBattery(0.05);
    expect(monitor.problem(1000).code).toBe("low_battery");
  });

  test("when it is lost on the map, though a silent sensor only pauses it", () => {
    const { surroundings, sense, begin } = robot({ frame: "map" });
    surroundings.takeLocalization({ at: 1000, odomInMap: ORIGIN });
    const monitor = begin(DRIVE, { within: [box(-9, -9, 9, 9)] });
    expect(monitor.problem(1000)).toBeUndefined();
    expect(monitor.problem(4100)).toBeUndefined();
    sense(4100);
    expect(monitor.problem(4100).code).toBe("not_localized");
  });

  test("when it has been commanded to move for 2 s, and has not", () => {
    const monitor = robot().begin(DRIVE);
    for (let now = 1000; now <= 3000; now += 125) monitor.record(sent(velocity(0, 0.2)), now);
    expect(monitor.problem(3000)).toBeUndefined();
    inputOf(monitor, 3050);
    const reason = "the base was commanded to move, and did not";
    expect(monitor.problem(3050)).toEqual({ code: "stalled", reason });
  });

  test("but not while the guard holds it now and then", () => {
    const monitor = robot().begin(DRIVE);
    const held = { ...sent(STILL), held: { code: "blocked", reason: "an obstacle" } };
    for (let now = 1000; now <= 5000; now += 125) {
      monitor.record(now % 1000 === 0 ? held : sent(velocity(0.02)), now);
    }
    expect(monitor.problem(5000)).toBeUndefined();
  });

  test("but not while it moves as commanded", () => {
    const { move, begin } = robot();
    const monitor = begin(DRIVE);
    for (let now = 1000; now <= 4000; now += 125) {
      move(now, (now - 1000) / 5000);
      monitor.record(sent(velocity(0.2)), now);
    }
    expect(monitor.problem(4000)).toBeUndefined();
  });
});

describe("Promise 3: a step ends", () => {
  test("at once if it begins away from its previewed pose, and not for leaving that", () => {
    const { sense, begin } = robot();
    const start = { pose: ORIGIN, metres: 0.1, radians: 0.1 };
    const monitor = begin(DRIVE, { start });
    sense(1400, 0.2);
    expect(monitor.problem(1400)).toBeUndefined();
    expect(begin(DRIVE, { start }, 1400).problem(1400).code).toBe("conflict");
  });

  test("in time to stop within its approved length", () => {
    const { move, begin } = robot({ acceleration: 0.25 });
    move(1500, 0.25);
    const [longer, shorter] = [0.851, 0.849].map((longestPath) => begin(TRIP, { longestPath }));
    // It has gone 0.25 m. At 0.5 m/s it goes 0.1 m more before it brakes, and 0.5 m as it does.
    move(2000, 0.5);
    expect(longer.problem(2000)).toBeUndefined();
    const reason = "the way there is longer than the 0.8 m approved";
    expect(shorter.problem(2000)).toEqual({ code: "blocked", reason });
  });

  test("but not for using exactly that length", () => {
    expect(robot().begin(TRIP, { longestPath: 0 }).problem(1000)).toBeUndefined();
  });
});

describe("Promise 4: the guard is told", () => {
  test.each([
    [DRIVE, { speed: 0.2 }],
    [TRIP, { speed: 0.3 }],
    [TURN, { turnSpeed: 0.4 }],
    [JOG, {}],
  ])("the speed of %j, and a role's limit for every corner", (step, limits) => {
    const input = inputOf(robot().begin(step, { maxSpeed: 0.15 }), 1000);
    expect(input.limits).toStrictEqual({ ...limits, pointSpeed: 0.15 });
    expect(input.byHand).toBe(step === JOG);
  });

  test("what is sensed, the dead band, and of a zone that is drawn during the step", () => {
    const { surroundings, begin } = robot();
    const monitor = begin(DRIVE);
    surroundings.zones = { stairs: { kind: "keep_out", polygon: box(1, 1, 2, 2) } };
    expect(inputOf(monitor, 1000)).toMatchObject({
      fault: null,
      deadBand: DEAD_BAND,
      fences: [{ name: 'the keep-out zone "stairs"' }],
    });
  });

  test("the sensors' greatest recent age, which fades by 0.1 s each second", () => {
    const { sense, begin } = robot();
    const monitor = begin(DRIVE);
    expect(inputOf(monitor, 1150).sensorAge).toBe(0.15);
    sense(1350);
    expect(inputOf(monitor, 1350).sensorAge).toBeCloseTo(0.13, 9);
    expect(inputOf(monitor, 1500).sensorAge).toBe(0.15);
  });
});

describe("Promise 4: the distance that a step may creep", () => {
  test("is none unless the profile, the step and its controller all allow it", () => {
    expect(inputOf(robot(CREEP).begin(JOG), 1000).creepLeft).toBe(0.3);
    expect(inputOf(robot().begin(JOG), 1000).creepLeft).toBe(0);
    expect(inputOf(robot(CREEP).begin(DRIVE), 1000).creepLeft).toBe(0);
    expect(inputOf(robot(CREEP).begin(JOG), 1000, false).creepLeft).toBe(0);
  });

  test("is used up at the speed of the corners, and only by blind motion", () => {
    const monitor = robot(CREEP).begin(JOG);
    monitor.record(sent(velocity(0.5)), 1000);
    monitor.record(sent(velocity(0, 0.4), true), 1100);
    expect(inputOf(monitor, 1300).creepLeft).toBeCloseTo(0.28, 9);
    for (let now = 1400; now < 5000; now += 200) inputOf(monitor, now);
    expect(inputOf(monitor, 5000).creepLeft).toBe(0);
  });

  test("counts the last command before a pause, for no longer than a lease lasts", () => {
    const monitor = robot(CREEP).begin(JOG);
    monitor.record(sent(velocity(0.1), true), 1000);
    monitor.record(sent(STILL), 3000);
    expect(inputOf(monitor, 3500).creepLeft).toBeCloseTo(0.3 - 0.022, 9);
  });
});
