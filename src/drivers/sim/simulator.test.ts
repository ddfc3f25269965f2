// The simulator judges the guard, so its own physics and geometry are checked by hand here.
import { expect, test } from "vitest";
import { box, testBase, velocity } from "../../../test/support/base.js";
import { Floor, randomSource } from "../../../test/support/worlds.js";
import { baseSections } from "../../config/sections/base.js";
import { Simulator } from "./simulator.js";
import { World } from "./world.js";

const simulatorIn = (world, sim = {}) =>
  new Simulator({ base: testBase(), sim: baseSections.sim.parse(sim) }, world);

test("the base accelerates within its limit after the latency, and holds its last command", () => {
  const simulator = simulatorIn(undefined, { latency: 0.2 });
  simulator.command = velocity(0.5);
  simulator.step(0.2);
  expect(simulator.pose.x).toBe(0);
  simulator.step(10.5);
  expect(simulator.pose.x).toBeCloseTo(0.125 + 5, 3);
});

test("running into a wall counts once, and stops it", () => {
  const simulator = simulatorIn(Floor.room(-1, -1, 1, 1));
  simulator.command = velocity(0.5);
  simulator.step(1.84);
  expect(simulator.collisions).toBe(0);
  simulator.step(0.02);
  expect(simulator.collisions).toBe(1);
  simulator.step(2);
  expect(simulator.pose.x).toBeCloseTo(0.8, 2);
  expect(simulator.collisions).toBe(1);
});

test("a scan runs anticlockwise from its mount, and has no return out of range", () => {
  const lidar = { beams: 8, range: 2.5, mount: { x: 0.1, y: 0, yaw: 0 } };
  const { ranges, angleMin } = simulatorIn(Floor.room(-1, -2, 1.5, 3), { lidar }).scan("front", 0);
  expect(angleMin).toBeCloseTo(-Math.PI);
  const [behind, , right, , ahead, , left] = ranges;
  expect([behind, right, ahead, left]).toEqual(
    [1.1, 2, 1.4, Infinity].map((n) => expect.closeTo(n)),
  );
});

test("an outline touches what it cuts or encloses, and nothing a millimetre off", () => {
  const cells = new World(new Floor(-2, -2, 2, 2).box(1, 0, 1.025, 0.025));
  const disc = new World(undefined);
  disc.drop([1.01, 0], 0.01);
  for (const world of [cells, disc]) {
    expect(world.touches(box(0, -1, 0.999, 1))).toBe(false);
    expect(world.touches(box(0, -1, 1.001, 1))).toBe(true);
    expect(world.touches(box(0, -1, 1.5, 1))).toBe(true);
  }
});

test("a ray ends where one that is marched in millimetres does", () => {
  const random = randomSource(1);
  const floor = Floor.room(-2, -2, 2, 2);
  for (let i = 0; i < 20; i++) floor.disc(random(-2, 2), random(0.3, 2), random(0.05, 0.2));
  const world = new World(floor);
  const isSolid = (x, y) =>
    floor.cells[Math.floor((y + 2.1) / 0.025) * floor.width + Math.floor((x + 2.1) / 0.025)] === 1;
  for (let i = 0; i < 100; i++) {
    const [x, angle] = [random(-1, 1), random(-4, 4)];
    let range = 0;
    while (!isSolid(x + range * Math.cos(angle), range * Math.sin(angle) - 0.01)) range += 0.001;
    expect(world.cast(x, -0.01, angle, 10)).toBeCloseTo(range, 2);
  }
});
