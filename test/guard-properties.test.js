// MORE_SEEDS=200 runs that many more of each, for a longer search than `npm test` has time for.
import { describe, expect, test } from "vitest";
import { World } from "../dist/drivers/sim/world.js";
import { simulate } from "../dist/motion/simulate.js";
import { box } from "./support/base.js";
import { configWith, drive, goTo, TestRobot, turn, UNBOUNDED } from "./support/virtual.js";
import {
  Floor,
  generateTrip,
  OTHER_BASES,
  ROBOTS,
  randomSource,
  worldKinds,
} from "./support/worlds.js";

const seeds = (count) => Array.from({ length: count + Number(process.env.MORE_SEEDS ?? 0) }).keys();
/** The fast robot hits a post here unless the guard allows for braking off the arc. */
const HARD_SEEDS = [10];
const YARD = 2.2;
const robots = test.for(Object.keys(ROBOTS));
const EVERY_BASE = { ...ROBOTS, ...OTHER_BASES };

/** Posts and crates in a room, a keep-in zone that cuts off two of its walls, and keep-out zones. */
function site(random) {
  const awayFromStart = () => {
    const [angle, distance] = [random(0, 7), random(1.3, 2.4)];
    return [distance * Math.cos(angle), distance * Math.sin(angle)];
  };
  const patch = () => {
    const [[x, y], across, up] = [awayFromStart(), random(0.03, 0.35), random(0.03, 0.35)];
    return [x - across, y - up, x + across, y + up];
  };
  const world = Floor.room(-2, -2, 3, 3);
  const forbidden = new Floor(-3, -3, 3, 3);
  const zones = { yard: { kind: "keep_in", polygon: box(-YARD, -YARD, YARD, YARD) } };
  for (let i = 0; i < 3; i++) {
    world.disc(...awayFromStart(), random(0.03, 0.25)).box(...patch());
    const corners = patch().map((metres) => Math.round(metres * 40) / 40);
    forbidden.box(...corners);
    zones[`zone ${i}`] = { kind: "keep_out", polygon: box(...corners) };
  }
  return { world, zones, forbidden: new World(forbidden) };
}

/** An outside navigator that has gone mad. */
function madNavigator() {
  const navigator = {
    go(_goal, suggest) {
      navigator.suggest = suggest;
      return new Promise(() => {});
    },
  };
  return navigator;
}

/** Starts a request. Returns its speed limit, and what it does on each tick. */
function hostileRequest(robot, base, random) {
  const { driver } = robot;
  const pick = (...values) => values[Math.floor(random(0, values.length))];
  const wild = (top) => pick(top, top, top, -top, 0, random(-top, top), random(-top, top), 1e9);
  const sideways = () => (base.kind === "differential" ? 0 : pick(1, -1) * wild(base.maxSpeed));
  const velocity = () => ({ x: wild(base.maxSpeed), y: sideways(), yaw: wild(base.maxTurnSpeed) });
  const speed = pick(base.maxSpeed, 100, random(0.05, base.maxSpeed));
  const destination = { ...goTo(random(-3, 3), random(-3, 3)), speed, patience: 1 };
  const step = pick(
    drive(pick(10, 10, -10), speed),
    turn(random(-6, 6), 100),
    destination,
    { kind: "jog", velocity: velocity() },
    "relay",
    "relay",
  );
  driver.navigator = step === "relay" ? madNavigator() : undefined;
  robot.begin(driver.navigator ? destination : step, UNBOUNDED);
  if (!driver.navigator) return { limit: step.speed ?? Infinity, onTick() {} };
  const restlessness = pick(0.02, 0.2, 1);
  let wanted = velocity();
  return {
    limit: speed,
    onTick() {
      if (random() < restlessness) wanted = velocity();
      driver.navigator.suggest?.(random() < 0.01 ? { x: Number.NaN, y: 0, yaw: Infinity } : wanted);
    },
  };
}

describe("Promise 4: the guard has the last word", () => {
  const bases = test.for(Object.keys(EVERY_BASE));
  bases("no stream of requests makes the %s robot collide, trespass or speed", (name) => {
    const config = configWith({}, EVERY_BASE[name]);
    const { base } = config;
    const sidewaysLimit = base.kind === "omni" ? (base.maxSidewaysSpeed ?? Infinity) : 0;
    let metres = 0;
    let refusals = 0;
    for (const seed of new Set([...seeds(3), ...HARD_SEEDS])) {
      const random = randomSource(seed);
      const { world, zones, forbidden } = site(random);
      const robot = new TestRobot({ ...config, zones }, world);
      let request;
      // A slow robot gets longer, so that it too comes up against things.
      while (robot.now < Math.max(40_000, 24_000 / base.maxSpeed)) {
        request ??= hostileRequest(robot, base, random);
        request.onTick();
        if (random() < 0.007) robot.cancel();
        const before = robot.pose;
        const commanded = robot.tick();
        const ended = robot.ending;
        const { x, y, yaw } = robot.pose;
        const outline = base.footprint.map(([ahead, left]) => [
          x + ahead * Math.cos(yaw) - left * Math.sin(yaw),
          y + ahead * Math.sin(yaw) + left * Math.cos(yaw),
        ]);
        const breaches = Object.entries({
          collision: robot.simulator.collisions > 0,
          "keep-out zone": forbidden.touches(outline),
          "keep-in zone": outline.flat().some((value) => Math.abs(value) > YARD),
          speed: !(
            Math.hypot(commanded.x, commanded.y) <=
            Math.min(base.maxSpeed, request.limit) + 1e-9
          ),
          "sideways speed": !(Math.abs(commanded.y) <= sidewaysLimit + 1e-9),
          "turning radius":
            Math.abs(commanded.yaw) * base.turningRadius > Math.abs(commanded.x) + 1e-9,
          "turn speed": !(Math.abs(commanded.yaw) <= base.maxTurnSpeed + 1e-9),
        }).filter(([, isBreached]) => isBreached);
        if (breaches.length > 0) expect.fail(`${breaches[0][0]}: seed ${seed}, ${robot.now} ms`);
        metres += Math.hypot(x - before.x, y - before.y);
        if (ended) request = undefined;
      }
      const held = robot.told.filter(({ problem }) => problem?.code === "blocked");
      refusals += new Set(held.map(({ id }) => id)).size;
    }
    // A guard that forbade everything would pass the checks above.
    expect(metres).toBeGreaterThan(10);
    expect(refusals).toBeGreaterThan(3);
  });

  robots("a safe drive or turn gets the %s robot there", (name) => {
    const config = configWith({ "sim.lidar.fieldOfView": 360 }, ROBOTS[name]);
    for (const seed of seeds(4)) {
      const random = randomSource(seed);
      const robot = new TestRobot(config, Floor.room(-3, -3, 3, 3));
      const [angle, distance] = [random(-3, 3), random(-2, 2)];
      const steps = [turn(angle, random(0.3, 0.8)), drive(distance, random(0.1, 0.3))];
      expect(steps.map((step) => robot.run(step))).toEqual(["succeeded", "succeeded"]);
      const { x, y, yaw } = robot.pose;
      expect(Math.abs(yaw - angle)).toBeLessThan(0.03);
      const miss = Math.hypot(x - distance * Math.cos(yaw), y - distance * Math.sin(yaw));
      expect(miss).toBeLessThan(0.02);
    }
  });

  test.for(worldKinds)("go_to finds its way through a generated world: %s", (kind) => {
    const names = Object.keys(ROBOTS);
    for (const seed of seeds(2)) {
      const name = names[(worldKinds.indexOf(kind) + seed) % names.length];
      const config = configWith({ "base.creep": { speed: 0.1, distance: 0.5 } }, ROBOTS[name]);
      const trip = { ...generateTrip(kind, seed, config.base), timeout: 200 };
      const { reached, reason } = simulate(config, trip);
      expect(reached, `the ${name} robot, seed ${seed}: ${reason}`).toBe(true);
    }
  });
});
