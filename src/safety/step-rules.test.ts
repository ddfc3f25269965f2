import { describe, expect, test } from "vitest";
import { box, testBase, testScan, velocity } from "../../test/support/base.js";
import { ORIGIN } from "../geometry/pose.js";
import { STILL } from "../geometry/velocity.js";
import { StepRules, startProblem, wholeMotion } from "./step-rules.js";
import { Surroundings } from "./surroundings.js";

const drive = (distance) => ({ kind: "drive", distance, speed: 0.2 });
const goTo = (x, y = 0) => ({ kind: "go_to", x, y, speed: 0.2 });
const TURN = { kind: "turn", angle: -2, speed: 0.5 };
const JOG = { kind: "jog", velocity: velocity(0.1) };
const PLACES = { dock: { x: 0, y: 0 }, spare: { x: 5, y: 0 }, lab: { x: 9, y: 0 } };

function rulesFor(profile?) {
  const base = testBase(profile);
  const rules = new StepRules(base, new Surroundings(base), PLACES);
  rules.surroundings.takeOdometry({ at: 0, pose: ORIGIN, twist: STILL });
  return rules;
}

test("a drive or a turn is one velocity, held for a second", () => {
  expect([drive(-3), TURN].map(wholeMotion)).toEqual([velocity(-3), velocity(0, -2)]);
});

test("a turn is the one step that a car cannot make", () => {
  const rules = rulesFor({ kind: "ackermann", turningRadius: 1 });
  expect([drive(1), TURN, goTo(1), JOG].filter((step) => rules.kindProblem(step))).toEqual([TURN]);
  expect(rulesFor().kindProblem(TURN)).toBeUndefined();
});

describe("Promise 3: a relative move starts only from its previewed pose", () => {
  const start = { pose: { x: 1, y: 0, yaw: 1 }, metres: 0.1, radians: 0.2 };

  test.each([
    [{ x: 1.09, yaw: 1.19 }, false],
    [{ x: 1.11, yaw: 1 }, true],
    [{ x: 1, yaw: 0.79 }, true],
  ])("from %j, refusal is %s", (pose, isRefused) => {
    const reason = "the robot is not at the pose from which this step was previewed";
    const expected = isRefused ? { code: "conflict", reason } : undefined;
    expect(startProblem({ start }, { y: 0, ...pose })).toEqual(expected);
  });

  test("a step that names no start may begin anywhere", () => {
    expect(startProblem({}, ORIGIN)).toBeUndefined();
  });
});

describe("Promise 4: the fences of a step", () => {
  const [a, b, c, d] = [1, 2, 3, 4].map((size) => box(0, 0, size, size));

  test("are its bounds, the site's zones but for mere areas, and what it is to avoid", () => {
    const rules = rulesFor();
    rules.surroundings.zones = {
      stairs: { kind: "keep_out", polygon: b },
      kitchen: { kind: "area", polygon: a },
      yard: { kind: "keep_in", polygon: c },
    };
    const step = { ...goTo(1), avoid: [{ name: "the lab", polygon: d }] };
    expect(rules.fences(step, { within: [a] })).toEqual([
      { name: "its permitted zone", polygon: a, keepIn: true },
      { name: 'the keep-out zone "stairs"', polygon: b, keepIn: false },
      { name: 'the keep-in zone "yard"', polygon: c, keepIn: true },
      { name: "the lab", polygon: d, keepIn: false },
    ]);
  });

  test.each([drive(1), { ...goTo(1), avoid: undefined }])("may be none (%#)", (step) => {
    expect(rulesFor().fences(step, { within: [] })).toEqual([]);
  });

  test("need the map, as a go_to does, while a drive with none does not", () => {
    const rules = rulesFor({ frame: "map" });
    rules.surroundings.takeLocalization({ at: 0, odomInMap: ORIGIN });
    const fences = [{ name: "the yard", polygon: a, keepIn: true }];
    const lost = {
      code: "not_localized",
      reason: "the robot does not know where it is on the map",
    };
    expect(rules.localizationProblem(goTo(1), fences, 3000)).toBeUndefined();
    expect(rules.localizationProblem(goTo(1), [], 3001)).toEqual(lost);
    expect(rules.localizationProblem(drive(1), fences, 3001)).toEqual(lost);
    expect(rules.localizationProblem(drive(1), [], 3001)).toBeUndefined();
  });
});

describe("a low battery", () => {
  function problemAt(charge, step, homes = ["dock", "unknown", "spare"]) {
    const rules = rulesFor({ battery: { low: 0.1, homes } });
    rules.surroundings.takeBattery(charge);
    return rules.batteryProblem(step);
  }

  test.each([0.1, 1, null])("a charge of %s allows any step", (charge) => {
    expect(problemAt(charge, drive(1))).toBeUndefined();
  });

  test.each([drive(1), TURN, goTo(9), goTo(0, 0.101)])("forbids %j", (step) => {
    expect(problemAt(0.099, step)).toEqual({
      code: "low_battery",
      reason: "the battery is at 9%, so the robot may only go to dock or spare",
    });
  });

  test.each([JOG, goTo(0, 0.1), goTo(5)])("allows a jog, and the way to any home: %j", (step) => {
    expect(problemAt(0, step)).toBeUndefined();
  });

  test("with no home among the places, it can only be jogged", () => {
    expect(problemAt(0.05, goTo(0), ["constructor"]).reason).toBe(
      "the battery is at 5%, so the robot may only be jogged",
    );
  });
});

describe("Promise 4: a step while a bumper is pressed", () => {
  function allowed(...sides) {
    const rules = rulesFor();
    for (const side of sides) {
      rules.surroundings.takeHazard({ name: `${side}`, kind: "bumper", side }, true);
    }
    const steps = { ahead: drive(1), back: drive(-1), turn: TURN, trip: goTo(-1) };
    return Object.keys(steps).filter((name) => !rules.hazardProblem(steps[name]));
  }

  test.each([
    [[], ["ahead", "back", "turn", "trip"]],
    [["front"], ["back"]],
    [["back"], ["ahead"]],
    [["left"], []],
    [[undefined], []],
    [["front", "back"], []],
  ])("with bumpers at %j, it may go %j", (sides, steps) => {
    expect(allowed(...sides)).toEqual(steps);
  });
});

test("at a limit of the base's own, only a drive into it is refused", () => {
  const rules = rulesFor();
  rules.surroundings.takeHazard({ name: "reverse", kind: "limit", side: "back" }, true);
  const refused = [drive(1), drive(-1), TURN, goTo(-1)].filter((step) => rules.hazardProblem(step));
  expect(refused).toEqual([drive(-1)]);
});

describe("a step may be blind", () => {
  const STEPS = { ahead: drive(5), back: drive(-5), turn: TURN, trip: goTo(1), jog: JOG };

  /** Each of `sources` says which points one sensor covers. */
  const blindSteps = (...sources) => blindStepsOf({}, ...sources);

  function blindStepsOf(profile, ...sources) {
    const rules = rulesFor(profile);
    rules.surroundings.covers = (point) => sources.some((covers) => covers(point));
    return Object.keys(STEPS).filter((name) => rules.mayBeBlind(STEPS[name]));
  }

  test("with a lidar that sees all round, only if it is a jog", () => {
    const rules = rulesFor();
    rules.surroundings.takeScan(testScan(() => 3));
    expect(Object.values(STEPS).filter((step) => rules.mayBeBlind(step))).toEqual([JOG]);
  });

  test("if it may have to go where no sensor looks, within 0.3 m", () => {
    expect(blindSteps(([x]) => x > -0.45)).toEqual(["back", "turn", "trip", "jog"]);
    expect(blindSteps(([x]) => x < 0.45)).toEqual(["ahead", "turn", "trip", "jog"]);
    expect(blindSteps(([, y]) => y < 0.2)).toEqual(["turn", "trip", "jog"]);
    expect(blindSteps(([x]) => Math.abs(x) < 0.55)).toEqual(["jog"]);
  });

  test("on an omni base, if its trip may slide there", () => {
    expect(blindStepsOf({ kind: "omni" }, ([, y]) => y < 0.4)).toEqual(["trip", "jog"]);
    expect(blindStepsOf({ kind: "omni" }, ([, y]) => y > -0.4)).toEqual(["trip", "jog"]);
    expect(blindStepsOf({ kind: "omni" }, ([, y]) => y < 0.5)).toEqual(["jog"]);
    expect(blindSteps(([, y]) => y < 0.4)).toEqual(["jog"]);
  });

  test("on a car, if its full lock leads there, whatever a turn on the spot would sweep", () => {
    const car = (turningRadius) => ({ kind: "ackermann", turningRadius });
    expect(blindStepsOf(car(0.5), ([, y]) => y < 0.3)).toContain("trip");
    expect(blindStepsOf(car(0.5), ([, y]) => y > -0.3)).toContain("trip");
    expect(blindStepsOf(car(5), ([, y]) => Math.abs(y) < 0.2)).toEqual(["jog"]);
  });

  test("but not if it goes nowhere", () => {
    expect(rulesFor().mayBeBlind(drive(0))).toBe(false);
  });

  test("but not if two sensors cover it between them", () => {
    expect(
      blindSteps(
        ([x]) => x >= 0,
        ([x]) => x < 0,
      ),
    ).toEqual(["jog"]);
  });
});
