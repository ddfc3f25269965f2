import { describe, expect, test } from "vitest";
import { box, testBase, velocity } from "../../test/support/base.js";
import { ORIGIN, toWorld } from "../geometry/pose.js";
import { advance } from "../geometry/velocity.js";
import { Guard } from "./guard.js";

const STILL = velocity(0);
const OBSTACLE = { code: "blocked", reason: "an obstacle is in the way" };
const UNSEEN = { code: "blocked", reason: "the way is not known to be free" };
const FAULT = { code: "sensor_fault", reason: "the lidar is silent" };
const BUMPED = { code: "blocked", reason: "the bumper is pressed" };
const OMNI = { kind: "omni" };
const CAR = { kind: "ackermann", turningRadius: 0.5 };
const CREEP = { creep: { speed: 0.05, distance: 0.3 } };

function input({ points = [], ...changes } = {}) {
  return {
    fault: null,
    hazards: [],
    moving: [],
    limits: {},
    byHand: false,
    deadBand: { speed: 0, turnSpeed: 0 },
    measured: STILL,
    sensorAge: 0,
    sensorSpeedLimit: Infinity,
    creepLeft: 0,
    obstaclesWithin: (radius) => points.filter((point) => Math.hypot(...point) <= radius),
    isKnownFree: () => true,
    pose: { x: 0, y: 0, yaw: 0 },
    fences: [],
    ...changes,
  };
}

const check = (wanted, changes?, profile?) =>
  new Guard(testBase(profile)).check(wanted, input(changes));
const passed = (motion) => ({ velocity: motion, held: null, creeping: false });
const held = (problem) => ({ velocity: STILL, held: problem, creeping: false });

/** Each puts a barrier `room` metres ahead of where the front of the base has to stop. */
const obstacle = (room) => ({ points: [[0.25 + room, 0]] });
const fence = (room) => ({
  fences: [{ name: "the stairs", keepIn: false, polygon: box(0.25 + room, -1, 5, 1) }],
});
const darkness = (room) => ({ isKnownFree: ([x]) => x < 0.2 + room });
const AT_FENCE = { code: "blocked", reason: "it is at the edge of the stairs" };

/** 0.4 s of reaction, and braking at 1 m/s². */
const stoppingDistance = (speed, reaction = 0.4) => speed * reaction + speed ** 2 / 2;

describe("Promise 4: the guard has the last word", () => {
  test("in the open a velocity passes as it is, or slowed to the limits", () => {
    for (const motion of [
      velocity(0.5),
      velocity(-0.5),
      velocity(0, 1),
      velocity(0.3, -0.4),
      velocity(0.001),
    ])
      expect(check(motion)).toEqual(passed(motion));
    expect(check(velocity(8, 4))).toEqual(passed(velocity(0.5, 0.25)));
    expect(check(velocity(0.5), { limits: { speed: 0.25 } })).toEqual(passed(velocity(0.25)));
  });

  test("a stop is always allowed", () => {
    const worst = { fault: FAULT, measured: velocity(0.5), ...obstacle(0), ...darkness(0) };
    expect(check(STILL, worst)).toEqual(passed(STILL));
  });

  test.each([Number.NaN, Infinity, -Infinity])("a velocity of %f is a stop", (value) => {
    const problem = { code: "invalid_args", reason: "the velocity is not a number" };
    expect(check(velocity(value))).toEqual(held(problem));
    expect(check(velocity(0.1, value))).toEqual(held(problem));
  });

  test("a velocity that has decayed to almost nothing is a stop, and never comes out as NaN", () => {
    for (const motion of [velocity(1e-200), velocity(0, 1e-320), velocity(9e-10)])
      expect(check(motion)).toEqual(passed(STILL));
    expect(check(velocity(1e-9))).toEqual(passed(velocity(1e-9)));
  });

  test("the least of the step's, the role's and the sensors' speeds holds", () => {
    const limits = { speed: 0.25, pointSpeed: 0.2 };
    expect(check(velocity(0.5), { limits })).toEqual(passed(velocity(0.2)));
    expect(check(velocity(0.5), { limits, sensorSpeedLimit: 0.1 })).toEqual(passed(velocity(0.1)));
    expect(check(velocity(0, 1), { limits })).toEqual(passed(velocity(0, 0.8)));
  });

  test("a sensor fault forbids all motion", () => {
    for (const motion of [velocity(0.01), velocity(-0.01), velocity(0, 0.01)])
      expect(check(motion, { fault: FAULT })).toEqual(held(FAULT));
  });

  test.each([1, -1])("off a bumper it goes only straight away, slowly (direction %i)", (away) => {
    const hazards = [{ kind: "bumper", problem: BUMPED, side: away > 0 ? "back" : "front" }];
    expect(check(velocity(away * 0.5), { hazards })).toEqual(passed(velocity(away * 0.1)));
    for (const motion of [velocity(-away * 0.01), velocity(0, 0.1), velocity(away * 0.1, -0.01)])
      expect(check(motion, { hazards })).toEqual(held(BUMPED));
  });

  test("at a limit of the base's own, it keeps its speed any other way", () => {
    const hazards = [{ kind: "limit", problem: BUMPED, side: "back" }];
    expect(check(velocity(0.5), { hazards })).toEqual(passed(velocity(0.5)));
    expect(check(velocity(-0.1), { hazards })).toEqual(held(BUMPED));
    hazards.push({ kind: "bumper", problem: BUMPED, side: "back" });
    expect(check(velocity(0.5), { hazards })).toEqual(passed(velocity(0.1)));
  });

  test("off a bumper whose side is not known, only a person moves it, slowly", () => {
    const hazards = [{ kind: "bumper", problem: BUMPED }];
    expect(check(velocity(-0.5), { hazards })).toEqual(held(BUMPED));
    expect(check(velocity(-0.5), { hazards, byHand: true })).toEqual(passed(velocity(-0.1)));
  });

  test("it slows for something that moves, further off than for what stands", () => {
    const points = [[0, 0.6]];
    expect(check(velocity(0.5), { points }).velocity.x).toBe(0.5);
    expect(check(velocity(0.5), { points, moving: points }).velocity.x).toBeCloseTo(0.3);
  });

  test.each([
    ["an obstacle", (room) => ({ points: [[0, 0.2 + room]] }), OBSTACLE],
    ["unseen space", (room) => ({ isKnownFree: ([, y]) => y < 0.15 + room }), UNSEEN],
  ])("a sideways motion stops short of %s too", (_, barrier, problem) => {
    const slide = (wanted, changes) => check(wanted, changes, OMNI);
    const left = velocity(0, 0, 0.05);
    expect(slide(left, barrier(0.005))).toEqual(held(problem));
    expect(slide(velocity(0, 0, -0.05), barrier(0.005)).held).toBeNull();
    const sliding = { measured: velocity(0, 0, 0.5) };
    expect(slide(left, { ...sliding, ...barrier(0.31) })).toEqual(held(problem));
    expect(slide(left, { ...sliding, ...barrier(0.36) })).toEqual(passed(left));
  });

  describe("with motors that have a dead band", () => {
    const deadBand = { speed: 0.05, turnSpeed: 0.2 };

    test.each([
      ["an obstacle", obstacle, OBSTACLE, 0.03, 0.04],
      ["unseen space", darkness, UNSEEN, 0.059, 0.061],
    ])(
      "it is held before %s rather than slowed into the band",
      (_, barrier, problem, tight, wide) => {
        expect(check(velocity(0.5), barrier(tight)).held).toBeNull();
        expect(check(velocity(0.5), { ...barrier(tight), deadBand })).toEqual(held(problem));
        expect(check(velocity(0.5), { ...barrier(wide), deadBand }).velocity.x).toBeGreaterThan(
          0.05,
        );
      },
    );

    test("the band includes its own edge, in a drive and in a turn", () => {
      const near = { moving: [[0, 0.16]] };
      const heldWith = (motion, speed, turnSpeed) =>
        check(motion, { ...near, deadBand: { speed, turnSpeed } }).held;
      expect(heldWith(velocity(0.5), 0.099, 9)).toBeNull();
      expect(heldWith(velocity(0.5), 0.1, 0)).toEqual(OBSTACLE);
      expect(heldWith(velocity(0, -1), 9, 0.399)).toBeNull();
      expect(heldWith(velocity(0, -1), 0, 0.4)).toEqual(OBSTACLE);
    });

    test("a step that itself asks for such a speed is not blamed on an obstacle", () => {
      expect(check(velocity(0.04, 0.1), { deadBand })).toEqual(passed(velocity(0.04, 0.1)));
    });
  });

  describe.each([
    ["an obstacle", obstacle, OBSTACLE, 0.006],
    ["a fence", fence, AT_FENCE, 0.006],
    ["unseen space", darkness, UNSEEN, 0.031],
  ])("before %s", (_, barrier, problem, precision) => {
    test.each([0.3, 0.5])("a base at %f m/s brakes within its stopping distance", (speed) => {
      const judged = (room) =>
        check(velocity(0.05), { measured: velocity(speed), ...barrier(room) });
      expect(judged(stoppingDistance(speed) - 0.006)).toEqual(held(problem));
      expect(judged(stoppingDistance(speed) + precision)).toEqual(passed(velocity(0.05)));
    });

    test("the measured speed counts, whichever way it is asked to go, and over the limit too", () => {
      const tooFast = { measured: velocity(1.5), ...barrier(stoppingDistance(1.5) - 0.01) };
      expect(check(velocity(-0.05), tooFast)).toEqual(held(problem));
    });

    test("an older scan makes that distance longer", () => {
      const rolling = { measured: velocity(0.5), ...barrier(stoppingDistance(0.5) + 0.05) };
      expect(check(velocity(0.1), { ...rolling, sensorAge: 0.02 }).held).toBeNull();
      expect(check(velocity(0.1), { ...rolling, sensorAge: 0.12 })).toEqual(held(problem));
    });

    test("the commanded speed is one that stops in time, with 0.25 s to spare", () => {
      for (let room = 0.05; room < 0.42; room += 0.02) {
        const needed = stoppingDistance(check(velocity(0.5), barrier(room)).velocity.x, 0.65);
        expect(needed).toBeLessThanOrEqual(room + 1e-9);
        expect(needed).toBeGreaterThan(room - precision);
      }
      const enough = stoppingDistance(0.5, 0.65) + precision;
      expect(check(velocity(0.5), barrier(enough))).toEqual(passed(velocity(0.5)));
    });

    test("at the end of its room it is held, and may back away", () => {
      expect(check(velocity(0.5), barrier(0.008))).toEqual(held(problem));
      expect(check(velocity(-0.1), barrier(0.008))).toEqual(passed(velocity(-0.1)));
    });
  });

  test("a speed that would be slowed below 0.015 m/s is held", () => {
    expect(check(velocity(0.5), obstacle(0.009))).toEqual(held(OBSTACLE));
    expect(check(velocity(0.5), obstacle(0.01)).velocity.x).toBeCloseTo(0.0152, 4);
  });

  test("the nearest of several barriers gives the reason", () => {
    expect(check(velocity(0.5), { ...obstacle(0.3), ...fence(0) }).held).toEqual(AT_FENCE);
    expect(check(velocity(0.5), { ...obstacle(0), ...fence(0.05) }).held).toEqual(OBSTACLE);
    expect(check(velocity(0.5), { ...obstacle(-0.01), ...fence(-0.01) }).held).toEqual(OBSTACLE);
  });

  test("it passes things slowly", () => {
    const beside = (gap) => ({ points: [[0, 0.15 + gap]] });
    const lane = { fences: [{ name: "lane", keepIn: true, polygon: box(-9, -9, 9, 0.25) }] };
    expect(check(velocity(0.5), beside(0.02)).velocity.x).toBeCloseTo(0.1);
    expect(check(velocity(0.5), beside(0.1)).velocity.x).toBeCloseTo(0.3);
    expect(check(velocity(0.5), beside(0.16)).velocity.x).toBe(0.5);
    expect(check(velocity(0.5), lane).velocity.x).toBeCloseTo(0.3);
    expect(check(velocity(0, 1), { points: [[0.256, 0.192]] }).velocity.yaw).toBeCloseTo(0.72);
  });

  test("the footprint is swept through a turn", () => {
    const atTheTail = { points: [[-0.15, 0.2]] };
    expect(check(velocity(0, -0.3), atTheTail)).toEqual(held(OBSTACLE));
    expect(check(velocity(0.1), atTheTail).held).toBeNull();
    const onTheLeft = { points: [[0.4, 0.33]] };
    expect(check(velocity(0.5, 1), onTheLeft).velocity.x).toBeLessThan(0.4);
    expect(check(velocity(0.5, -1), onTheLeft)).toEqual(passed(velocity(0.5, -1)));
  });

  test.each([1, -1])(
    "a turn is judged at the speed that the base still has (direction %i)",
    (sign) => {
      const aside = { points: [[sign * 0.45, 0.26]] };
      const turning = (speed, wanted) =>
        check(velocity(sign * wanted, sign), { ...aside, measured: velocity(sign * speed) }).held;
      expect(turning(0.5, 0)).toEqual(OBSTACLE);
      expect(turning(0.5, 0.1)).toEqual(OBSTACLE);
      expect(turning(0.5, -0.1)).toEqual(OBSTACLE);
      expect(turning(0.1, 0)).toBeNull();
    },
  );

  test("a turn is judged at the sideways speed that it still has, too", () => {
    const aside = { points: [[-0.28, 0.4]] };
    const turning = (speed, wanted) =>
      check(velocity(0, 1, wanted), { ...aside, measured: velocity(0, 0, speed) }, OMNI).held;
    expect(turning(0.5, 0.1)).toEqual(OBSTACLE);
    expect(turning(0.1, 0.1)).toBeNull();
  });

  test("a base that is still gathering speed is not held for the tighter turn", () => {
    const points = [[-0.17, -0.215]];
    expect(check(velocity(0.5, 1), { points }).held).toBeNull();
    expect(check(velocity(0.5, 1), { points, measured: velocity(0.01) }).held).toBeNull();
    const sliding = { points, measured: velocity(0, 0, 0.001) };
    expect(check(velocity(0, 1, 0.5), sliding, OMNI).held).toBeNull();
  });

  describe("a base may leave its arc while it brakes", () => {
    const FAST = { maxSpeed: 2, maxTurnSpeed: 4 };
    const arc = velocity(1, 2);
    /** A point as it lies from where a base on `motion` is after `seconds`. */
    const later = (motion, seconds, point) => toWorld(advance(ORIGIN, motion, seconds), point);
    const rolling = (measured, changes) =>
      check(velocity(0, 4), { measured, ...changes }, FAST).held;

    test("so its braking distance must be clear straight ahead, by half the margin", () => {
      const ahead = (gap) => ({ points: [later(arc, 0.4, [0.2 + 0.5 + gap, -0.1])] });
      expect(rolling(arc, ahead(0.02))).toEqual(OBSTACLE);
      expect(rolling(arc, ahead(0.035))).toBeNull();
    });

    test("the same holds for a fence", () => {
      const polygon = box(0.65, -0.12, 0.7, -0.1).map((corner) => later(arc, 0.4, corner));
      const fences = [{ name: "the stairs", keepIn: false, polygon }];
      expect(rolling(arc, { fences })).toEqual(AT_FENCE);
    });

    const unseenAt = (centre) => ({
      isKnownFree: ([x, y]) => Math.hypot(x - centre[0], y - centre[1]) > 0.03,
    });

    test("and for unseen space, unless it may creep", () => {
      const patch = unseenAt(later(arc, 0.4, [0.65, -0.1]));
      expect(rolling(arc, patch)).toEqual(UNSEEN);
      expect(rolling(arc, { ...patch, creepLeft: 0.3 })).toBeNull();
      expect(rolling(arc, unseenAt(later(arc, 0.4, [0.8, -0.1])))).toBeNull();
    });

    test("a commanded arc is slowed until it could not enter unseen space", () => {
      const patch = unseenAt(later(arc, 0.65, [0.65, -0.1]));
      expect(check(arc, patch, FAST)).toEqual(passed(velocity(0.8, 1.6)));
    });

    test("a commanded arc is slowed until it could", () => {
      const points = [later(arc, 0.65, [0.7, -0.1])];
      expect(check(arc, { points }, FAST)).toEqual(passed(velocity(0.8, 1.6)));
    });
  });

  test("a tail that strays into unseen space by less than the margin does not stop it", () => {
    const rolling = { measured: velocity(0.3, 0.1), isKnownFree: ([, y]) => y > -0.151 };
    expect(check(velocity(0.3), rolling)).toEqual(passed(velocity(0.3)));
  });

  test("a request far over the limit does not widen the search for obstacles", () => {
    let widest = 0;
    const obstaclesWithin = (radius) => {
      widest = Math.max(widest, radius);
      return [];
    };
    check(velocity(1000), { obstaclesWithin });
    expect(widest).toBeLessThan(1);
  });

  describe("blind motion", () => {
    const blind = (creepLeft) => ({ ...darkness(0), creepLeft });

    test("needs both a creep in the profile, and distance left", () => {
      expect(check(velocity(0.5), blind(0.3))).toEqual(held(UNSEEN));
      expect(check(velocity(0.5), blind(0), CREEP)).toEqual(held(UNSEEN));
      expect(check(velocity(0.5), blind(0.3), CREEP)).toEqual({
        ...passed(velocity(0.05)),
        creeping: true,
      });
    });

    test("goes on once it is under way, and slows to stop within what is left", () => {
      const decision = check(velocity(0.5), { ...blind(0.02), measured: velocity(0.3) }, CREEP);
      expect(stoppingDistance(decision.velocity.x, 0.65)).toBeCloseTo(0.02, 9);
    });

    test("holds the corners to the creep speed in a turn", () => {
      const decision = check(velocity(0, 1), { isKnownFree: () => false, creepLeft: 0.3 }, CREEP);
      expect(decision.velocity.yaw).toBeCloseTo(0.05 / 0.25);
    });

    test("is not counted where the way is seen, and never passes an obstacle", () => {
      expect(check(velocity(0.5), { creepLeft: 0.3 }, CREEP)).toEqual(passed(velocity(0.5)));
      expect(check(velocity(0.5), { ...blind(0.3), ...obstacle(0) }, CREEP)).toEqual(
        held(OBSTACLE),
      );
    });
  });
});

describe("looking ahead", () => {
  const guard = new Guard(testBase());

  test.each([
    ["an obstacle", obstacle],
    ["a fence", fence],
    ["an obstacle off a corner", (room) => ({ points: [[0.25 + room, 0.15]] })],
  ])("there is room before %s only with the spare distance", (_, barrier) => {
    expect(guard.isCollisionFree(velocity(0.5), 2, 0.3, input(barrier(1.31)))).toBe(true);
    expect(guard.isCollisionFree(velocity(0.5), 2, 0.3, input(barrier(1.29)))).toBe(false);
  });

  test("it can see a motion only if all of it is known free", () => {
    expect(guard.canSee(velocity(0.5), 2, darkness(1.04).isKnownFree)).toBe(true);
    expect(guard.canSee(velocity(0.5), 2, darkness(0.99).isKnownFree)).toBe(false);
  });
});

describe("Promise 4: the guard knows the kind of base", () => {
  test("only an omni base gets a sideways velocity, and no more than its limit", () => {
    const diagonal = velocity(0.3, 0.1, 0.2);
    expect(check(diagonal)).toEqual(passed(velocity(0.3, 0.1)));
    expect(check(diagonal, {}, CAR)).toEqual(passed(velocity(0.3, 0.1)));
    expect(check(diagonal, {}, OMNI)).toEqual(passed(diagonal));
    const slower = check(diagonal, {}, { ...OMNI, maxSidewaysSpeed: 0.1 });
    expect(slower).toEqual(passed(velocity(0.15, 0.05, 0.1)));
    expect(check(velocity(0, 0, 0.2))).toEqual(held(null));
    expect(check(velocity(0.1, 0, Number.NaN), {}, OMNI).held?.code).toBe("invalid_args");
  });

  test("an omni base is held if it would slide on into something while its old speed dies away", () => {
    const turning = (x) => ({ points: [[0.45, 0.4]], measured: velocity(x) });
    expect(check(velocity(0, 0, 0.5), turning(0.5), OMNI)).toEqual(held(OBSTACLE));
    expect(check(velocity(0, 0, 0.5), turning(0.1), OMNI).held).toBeNull();
  });

  test("a car is not turned on the spot, and is told why", () => {
    const { velocity: sent, held: why } = check(velocity(0, 1), {}, CAR);
    expect(sent).toEqual(STILL);
    expect(why?.reason).toContain("cannot turn on the spot");
    expect(check(STILL, {}, CAR)).toEqual(held(null));
    expect(check(velocity(0.1, Infinity), {}, CAR).held?.code).toBe("invalid_args");
  });

  test("a turn that is too tight for a car is judged, and sent, as its full lock", () => {
    expect(check(velocity(0.1, 1), {}, CAR)).toEqual(passed(velocity(0.1, 0.2)));
    const ahead = obstacle(0.005);
    expect(check(velocity(0.02, 1), ahead, CAR)).toEqual(held(OBSTACLE));
  });

  test("a car that is told to slow down takes the new lock at its old speed", () => {
    const aside = { points: [[0.4, 0.3]], measured: velocity(0.5) };
    expect(check(velocity(0.05, 0.1), aside, CAR)).toEqual(held(OBSTACLE));
    expect(check(velocity(0.05, -0.1), aside, CAR).held).toBeNull();
    expect(check(velocity(0.05, 0.1), aside).held).toBeNull();
  });

  describe.each([
    ["an obstacle", { points: [[0.4, -0.22]] }],
    ["unseen space", { isKnownFree: ([x, y]) => x < 0.3 || y > -0.21 }],
  ])("a car that steers away from %s", (_, beside) => {
    const speed = (changes) => check(velocity(0.5, 0.5), { ...beside, ...changes }, CAR).velocity.x;

    test("starts slowly, since its wheels may still point there", () => {
      expect(speed({})).toBeLessThan(0.4);
      expect(speed({})).toBeGreaterThan(0.1);
      expect(speed({ measured: velocity(0.04, -0.08) })).toBe(speed({}));
    });

    test("gathers speed once it is seen to have steered", () => {
      expect(speed({ measured: velocity(0.04, 0.04) })).toBe(0.5);
    });
  });

  test("a car may always roll fast enough for its motors to turn and its steering to show", () => {
    const isKnownFree = ([, y]) => y > -0.151;
    const profile = { ...CAR, margin: 0.01 };
    const speed = (changes) =>
      check(velocity(0.5), { isKnownFree, ...changes }, profile).velocity.x;
    expect(speed({})).toBeCloseTo(0.1);
    expect(speed({ deadBand: { speed: 0.1, turnSpeed: 0 } })).toBeCloseTo(0.15);
  });
});
