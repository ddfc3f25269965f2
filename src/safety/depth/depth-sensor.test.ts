// A depth camera as the guard knows it: through Surroundings, from ray-cast pictures.
import { describe, expect, test } from "vitest";
import { box, testBase, testScan, velocity } from "../../../test/support/base.js";
import {
  depthsOf,
  FLAT_FLOOR,
  floorWithPit,
  LENS,
  opticalMount,
  raysOf,
  solid,
  WALLS,
} from "../../../test/support/depth.js";
import { toWorld } from "../../geometry/pose.js";
import { reactionTime } from "../stopping.js";
import { Surroundings } from "../surroundings.js";
import { unpacked } from "./marks.js";
import { ViewMaker } from "./view-maker.js";

const ROOM = [...FLAT_FLOOR, ...WALLS];
const TABLE_TOP = solid(1, -0.3, 1.4, 0.3, 0.4, 0.43);
const LOW_BOX = solid(1, -0.1, 1.2, 0.1, 0, 0.1);

/** A base with a camera at 0.45 m, 0.1 m ahead of its centre. Points are in odometry. */
function rig(camera = {}, changes = {}) {
  const base = testBase({
    ...{ lidars: {}, maxSpeed: 5, maxTurnSpeed: 10 },
    depthSensors: { front: { maxHeight: 0.5, ...camera } },
    ...changes,
  });
  const surroundings = new Surroundings(base);
  const maker = new ViewMaker(base.depthSensors.front, base);
  const self = {
    ...{ surroundings, now: 0, pose: { x: 0, y: 0, yaw: 0 }, frames: 0 },
    sensor: surroundings.depthSensors[0],
    /** `spoil` changes each pixel's depth. The `mount` is what TF says, and `real` what is so. */
    look(solids, { spoil = (depth) => depth, mount = opticalMount(), real = mount, ...rest } = {}) {
      const { after = 100, isFrozen = false, blind, ...moved } = rest;
      self.now += after;
      self.pose = { ...self.pose, ...moved };
      const { now: at, pose } = self;
      surroundings.takeOdometry({ at, pose, twist: velocity(0) });
      if (!isFrozen) {
        const shimmer = 1 + 1e-5 * (self.frames++ % 2);
        self.depths = depthsOf(solids, { pose, mount: real, blind }).map(
          (depth, pixel) =>
            spoil(depth, pixel % LENS.width, Math.floor(pixel / LENS.width)) * shimmer,
        );
      }
      const view = maker.make(raysOf(self.depths), mount);
      surroundings.takeDepth({ sensor: "front", at, ...(view.bins ? { view } : { flaw: view }) });
      surroundings.takeScan(testScan((_, beam) => 5 + 1e-3 * ((beam + at) % 7), { at }));
      return self;
    },
    driveTo(x, solids) {
      while (self.pose.x < x - 1e-9) self.look(solids, { x: self.pose.x + 0.05 });
      return self;
    },
    get sensed() {
      return surroundings.sensedAt(self.now);
    },
    get fault() {
      return self.sensed.fault?.reason;
    },
    get points() {
      return self.sensed.obstaclesWithin(20).map((point) => toWorld(self.pose, point));
    },
    get nearestX() {
      return Math.min(
        ...self.points.filter(([x, y]) => x > 0 && Math.abs(y) < 0.1).map(([x]) => x),
      );
    },
    /** These points are in the base's frame. */
    areFree: (...points) => points.map(self.sensed.isKnownFree),
  };
  return self;
}

const WITH_LIDAR = { lidars: { front: { noReturn: "free" } } };

describe("Promise 4: what a depth sensor takes for an obstacle", () => {
  test("the floor is none, and a table top and a low box are", () => {
    expect(rig().look(ROOM).points).toEqual([]);
    expect(rig().look([...ROOM, TABLE_TOP]).nearestX).toBeCloseTo(1, 2);
    expect(rig().look([...ROOM, LOW_BOX]).nearestX).toBeCloseTo(1, 2);
  });

  test.for([
    ["a mat under minHeight", solid(0.8, -1, 1, 1, 0, 0.045), false, true],
    ["a step that pitching could explain", solid(0.8, -1, 1, 1, 0, 0.058), false, false],
    ["a step", solid(0.8, -1, 1, 1, 0, 0.07), true, false],
    ["a shelf under maxHeight", solid(0.8, -1, 1, 1, 0.48, 0.6), true, false],
    ["a shelf over it", solid(0.8, -1, 1, 1, 0.54, 0.6), false, true],
  ])("%s", ([, thing, isObstacle, isFree]) => {
    const seen = rig().look([...ROOM, thing]);
    expect([seen.points.length > 0, ...seen.areFree([0.93, 0])]).toEqual([isObstacle, isFree]);
  });

  test("nothing beyond maxRange, and nothing of the robot itself", () => {
    const wallAt = (x) => rig().look([...ROOM, solid(x, -1, 3, 1, 0, 1)]).points.length > 0;
    expect([wallAt(2.55), wallAt(2.65)]).toEqual([true, false]);
    const mast = [...ROOM, solid(0.5, -0.02, 0.54, 0.02, 0, 1)];
    const masked = rig({}, { masks: [box(0.45, -0.05, 0.6, 0.05)] }).look(mast);
    expect([rig().look(mast).nearestX < 0.51, masked.points]).toEqual([true, []]);
    expect(masked.areFree([1, 0], [1, 0.3])).toEqual([false, true]);
  });

  test("heights count from the floor, which frameHeight puts under the base's frame", () => {
    const mounts = { mount: opticalMount({ height: 0.35 }), real: opticalMount() };
    expect(rig({}, { frameHeight: 0.1 }).look(ROOM, mounts).points).toEqual([]);
    expect(rig().look(ROOM, mounts).points).not.toEqual([]);
  });

  test("somebody who walks into view moves, and a box does not", () => {
    const walker = (y) => [...ROOM, solid(1.2, y, 1.5, y + 0.4, 0, 1.7)];
    const seen = rig();
    for (let i = 0; i < 4; i++) seen.look(walker(-0.8));
    expect([seen.sensed.moving, seen.sensor.walkerSeenAt]).toEqual([[], -Infinity]);
    for (let y = -0.7; y < 0.3; y += 0.1) seen.look(walker(y));
    expect([seen.sensed.moving.length > 0, seen.sensor.walkerSeenAt]).toEqual([true, seen.now]);
  });
});

describe("Promise 4: drops", () => {
  test.for([
    ["a stair down", 0.15],
    ["a deep pit", 2],
    ["a void that sends nothing back", undefined],
  ])("%s is an obstacle from its edge on, and never free", ([, depth]) => {
    const seen = rig().look([...floorWithPit(0.9, -0.5, 1.6, 0.5, depth), ...WALLS]);
    expect(seen.nearestX).toBeGreaterThan(0.75);
    expect(seen.nearestX).toBeLessThan(0.94);
    const pit = [0.93, 1.2, 1.5, 1.58].map((x) => [x, 0]);
    expect(seen.areFree(...pit)).not.toContain(true);
    // Rays that pass over the last of the floor end in the pit, so a void hides that too.
    expect(seen.areFree([0.8, 0])).toEqual([depth !== undefined]);
  });

  test("a dip under minHeight is floor", () => {
    const seen = rig().look([...floorWithPit(0.9, -0.5, 1.6, 0.5, 0.04), ...WALLS]);
    expect([seen.points, seen.areFree([1.2, 0])]).toEqual([[], [true]]);
  });

  test("with drops off none is marked, but rays that end under the floor show nothing", () => {
    const pit = [...floorWithPit(0.9, -0.5, 1.6, 0.5, 0.3), ...WALLS];
    const seen = rig({ drops: false }).look(pit);
    expect([seen.points, seen.areFree([1.1, 0], [1.1, 0.8])]).toEqual([[], [false, true]]);
  });

  test("a stereo camera's blind band and a glint are no drop, but a wider loss is", () => {
    const lost = (pixels) => (depth, u) => (Math.abs(u - 47.5) < pixels / 2 ? 0 : depth);
    const band = (depth, u) => (u < 8 ? 0 : depth);
    expect(rig().look(ROOM, { spoil: band }).points).toEqual([]);
    const hasDrop = (seen, pixels) => seen.look(ROOM, { spoil: lost(pixels) }).points.length > 0;
    expect([2, 10].map((pixels) => hasDrop(rig().look(ROOM), pixels))).toEqual([false, true]);
    expect([8, 18].map((pixels) => hasDrop(rig(), pixels))).toEqual([false, true]);
  });
});

describe("Promise 4: what a depth sensor shows to be free", () => {
  test("only its view, from where it sees the whole band, up to maxRange", () => {
    const seen = rig().look(ROOM);
    expect(seen.areFree([0, 0], [0.6, 0], [2.5, 0], [1, 0.7])).toEqual([true, true, true, true]);
    const unseen = [
      [0.25, 0],
      [0.5, 0],
      [2.65, 0],
      [1, 1.1],
      [0, 0.2],
      [-0.25, 0],
    ];
    expect(seen.areFree(...unseen)).not.toContain(true);
    expect(
      [
        [0.6, 0],
        [0.5, 0],
      ].map((point) => seen.surroundings.covers(point)),
    ).toEqual([true, false]);
  });

  test("not within minRange, nor where the top of the band is out of view", () => {
    expect(rig({ minRange: 0.8 }).look(ROOM).areFree([0.88, 0], [0.93, 0])).toEqual([false, true]);
    expect(rig({ maxHeight: 0.7 }).look(ROOM).areFree([1.4, 0], [2, 0])).toEqual([false, true]);
  });

  test("not where the view's edge only just enters the band's direction", () => {
    const seen = rig().look(ROOM, { mount: opticalMount({ tilt: 28.4 }) });
    expect(seen.areFree([1, 0], [2, 0], [2.5, 0])).not.toContain(true);
  });

  test("not behind something, even under the band of a sensor that looks up", () => {
    expect(
      rig()
        .look([...ROOM, LOW_BOX])
        .areFree([1.3, 0], [1.3, 0.4]),
    ).toEqual([false, true]);
    const high = { minHeight: 0.5, maxHeight: 0.7, drops: false };
    const mount = opticalMount({ height: 0.2, tilt: -15 });
    const behindCrate = rig(high).look([...ROOM, solid(0.6, -0.1, 0.7, 0.1, 0, 0.49)], { mount });
    expect(behindCrate.areFree([1.5, 0], [1.5, 0.8])).toEqual([false, true]);
  });

  test("the blind zone is free once it was seen from further back, until that memory fades", () => {
    const seen = rig().look(ROOM).driveTo(0.5, ROOM);
    expect(seen.areFree([0.3, 0])).toEqual([true]);
    expect(seen.look(ROOM, { after: 29_000 }).areFree([0.3, 0])).toEqual([true]);
    expect(seen.look(ROOM, { after: 2000 }).areFree([0.3, 0])).toEqual([false]);
  });

  test("no depth above the floor is unseen, unless noReturn says free; too close never is", () => {
    const isFree = (camera, spoil) => rig(camera).look(FLAT_FLOOR, { spoil }).areFree([1, 0])[0];
    const tooClose = (depth) => depth || -Infinity;
    const free = { noReturn: "free" };
    expect([isFree({}), isFree(free), isFree(free, tooClose)]).toEqual([false, true, false]);
  });

  test("a lidar's word is not enough beside a required sensor, and is beside another", () => {
    const points = [
      [1, 0],
      [-1, 0],
    ];
    expect(
      rig({}, WITH_LIDAR)
        .look(ROOM)
        .areFree(...points),
    ).toEqual([true, false]);
    const optional = rig({ required: false }, WITH_LIDAR).look([...ROOM, LOW_BOX]);
    expect([optional.areFree([-1, 0]), optional.sensor.hint]).toEqual([[true], undefined]);
    expect(optional.nearestX).toBeCloseTo(1, 2);
    expect(rig({ required: false }).look(ROOM).areFree([1, 0])).toEqual([false]);
  });

  test("sensors of one band stand in for each other, and those of two bands do not", () => {
    const isFreeBeside = (other) =>
      rig({}, { depthSensors: { front: { maxHeight: 0.5 }, other } })
        .look(ROOM)
        .areFree([1, 0])[0];
    expect(isFreeBeside({ maxHeight: 0.5, minHeight: 0.03 })).toBe(true);
    expect(isFreeBeside({ maxHeight: 1 })).toBe(false);
    expect(isFreeBeside({ maxHeight: 0.5, drops: false })).toBe(false);
  });

  test("its hint names the band, and creep if that is not allowed", () => {
    const hint = 'the depth sensor "front" must have seen it, from';
    expect(rig().sensor.hint).toBe(
      `${hint} the floor to 0.5 m; base.creep lets it cross what lies too close or aside`,
    );
    const creep = { speed: 0.1, distance: 1 };
    expect(rig({ drops: false }, { creep }).sensor.hint).toBe(`${hint} 0.05 m to 0.5 m`);
  });
});

describe("Promise 4: what a depth sensor remembers", () => {
  const DANGERS = [
    ["a table top", [...ROOM, TABLE_TOP]],
    ["a low box", [...ROOM, LOW_BOX]],
    ["a drop", [...floorWithPit(1, -0.5, 1.6, 0.5, 0.3), ...WALLS]],
  ];

  test.for(DANGERS)("%s stays in the blind zone, though a lidar sees past it", ([, world]) => {
    const seen = rig({}, WITH_LIDAR).look(world).driveTo(0.75, world);
    expect(seen.look(world, { after: 3_600_000 }).nearestX).toBeLessThan(1.03);
  });

  test.for(DANGERS)("%s stays when the base turns away, and goes once seen gone", ([, world]) => {
    const seen = rig().look(world, { x: 0.1 });
    for (let yaw = 0.05; yaw < 2; yaw += 0.05) seen.look(world, { yaw });
    expect(seen.nearestX).toBeLessThan(1.04);
    expect(seen.look(ROOM).nearestX).toBeLessThan(1.04);
    for (let yaw = 1.5; yaw > -0.6; yaw -= 0.5) seen.look(ROOM, { yaw });
    expect(seen.points).toEqual([]);
  });

  test("a table top that slips out over the top of the view stays, however slowly it does", () => {
    const world = [...ROOM, solid(1, -0.3, 1.02, 0.3, 0.58, 0.6)];
    const seen = rig({ maxHeight: 0.7 }).look(world);
    for (let x = 0.003; x < 0.2; x += 0.003) seen.look(world, { x });
    expect([seen.sensor.visible, seen.nearestX < 1.03]).toEqual([[], true]);
  });

  test("somebody who comes close to a base at rest and leaves is forgotten at once", () => {
    const seen = rig({ maxHeight: 1 }).look([...ROOM, solid(0.45, -0.6, 0.7, 0.2, 0, 1.7)]);
    expect([seen.points.length > 0, seen.look(ROOM).points]).toEqual([true, []]);
  });

  test("within minRange nothing is cleared once the base has moved, nor from far off", () => {
    const bar = [...ROOM, solid(0.45, -0.05, 0.47, 0.05, 0.42, 0.46)];
    const isKept = (world, x) => rig().look(world).look(ROOM, { x }).points.length > 0;
    expect([0.001, 0.004, -0.1].map((x) => isKept(bar, x))).toEqual([false, true, false]);
    const backedTo = (x) => rig().look(bar).look([], { x: -0.5 }).look(ROOM, { x }).nearestX < 0.5;
    expect([-0.8, -0.9].map(backedTo)).toEqual([false, true]);
  });

  test("out of range, it fades with the free space", () => {
    const keeps = (after, memory) => {
      const world = [...ROOM, LOW_BOX];
      const seen = rig({ maxRange: 1.5 }, { memory }).look(world);
      seen.look(world, { x: -0.5 }).look(world, { x: -1.1 });
      return seen.look(world, { after }).points.length > 0;
    };
    expect([keeps(29_000), keeps(31_000), keeps(100, { distance: 1.7 })]).toEqual([
      true,
      false,
      false,
    ]);
  });

  test("what the base has driven over was not there", () => {
    const seen = rig().look([...ROOM, solid(0.6, -0.05, 0.65, 0.05, 0, 0.1)]);
    expect(seen.look(ROOM, { x: 0.35 }).points).not.toEqual([]);
    expect(seen.look(ROOM, { x: 0.6 }).points).toEqual([]);
  });

  test("path search is handed all of it, as marks of the latest view", () => {
    const seen = rig()
      .look([...ROOM, LOW_BOX])
      .look(ROOM, { yaw: 1, x: 0.1 });
    const { view, pose } = seen.sensor.recalled();
    const near = ({ point, low, high }) => [...point, low, high].map((n) => expect.closeTo(n, 4));
    const listed = unpacked(view.marks, pose).map(({ point, low, high }) => [...point, low, high]);
    expect([listed.length > 0, listed]).toEqual([true, seen.sensor.remembered.map(near)]);
    expect(rig().sensor.recalled()).toBeUndefined();
  });

  test("a jump of odometry voids all of it", () => {
    const seen = rig().look([...ROOM, LOW_BOX]);
    seen.surroundings.takeOdometry({ at: 101, pose: { x: 9, y: 0, yaw: 0 }, twist: velocity(0) });
    expect([seen.points, seen.sensor.isKnownFree([0.8, 0])]).toEqual([[], false]);
    expect(seen.fault).toMatch(/has yet to see anything since odometry jumped/);
  });
});

describe("Promise 4: a depth sensor that cannot be trusted", () => {
  test("is silent after its own timeout, which also lengthens the stop", () => {
    expect(rig().sensor.trouble(0)).toBe("has sent nothing");
    const { sensor } = rig({ timeout: 0.5 }).look(ROOM);
    expect([600, 601].map((now) => sensor.trouble(now))).toEqual([
      undefined,
      "has been silent for over 0.5 s",
    ]);
    const slow = { front: { maxHeight: 1, timeout: 0.8 } };
    expect(reactionTime(testBase({ depthSensors: slow }), 0)).toBeCloseTo(0.9);
    expect(reactionTime(testBase({ rangeSensors: slow }), 0)).toBeCloseTo(0.9);
  });

  test("is frozen if it repeats a picture while the base moves", () => {
    const seen = rig().look(ROOM);
    for (let i = 0; i < 5; i++) seen.look(ROOM, { isFrozen: true });
    expect(seen.fault).toBeUndefined();
    for (let i = 1; i < 5; i++) seen.look(ROOM, { isFrozen: true, x: 0.02 * i });
    expect(seen.fault).toMatch(/^the depth sensor "front" is frozen/);
    expect(seen.look(ROOM).fault).toBeUndefined();
  });

  test("is covered if next to nothing comes back, and then clears nothing", () => {
    const covered = (share) => ({ spoil: (depth, u) => (u < share * LENS.width ? depth : 0) });
    const camera = { drops: false, noReturn: "free" };
    const seen = rig(camera)
      .look([...ROOM, LOW_BOX])
      .look(ROOM, covered(0.04));
    expect([seen.fault, seen.nearestX < 1.03]).toEqual([expect.stringMatching(/is covered/), true]);
    expect(seen.look(ROOM, covered(0.06)).fault).toBeUndefined();
    expect(rig(camera).look(ROOM, covered(0.04)).fault).toMatch(/is covered/);
    const inHall = rig({ ...camera, emptySpeed: 0.2 }).look([]);
    expect([inHall.fault, inHall.sensed.sensorSpeedLimit]).toEqual([undefined, 0.2]);
  });

  test("may back slowly off a wall that it knows to be too close to measure", () => {
    const world = [...ROOM, solid(1, -2, 1.1, 2, 0, 2)];
    const seen = rig().look(world).driveTo(0.75, world);
    expect([seen.fault, seen.sensed.sensorSpeedLimit]).toEqual([undefined, 0.1]);
    // The floor that the wall hides is not taken for a drop.
    expect(seen.points.filter(([x]) => Math.abs(x - 1) > 0.02)).toEqual([]);
  });

  test.for([
    ["tilted up", { real: opticalMount({ tilt: 8 }) }],
    ["tilted down", { real: opticalMount({ tilt: 32 }) }],
    ["reading twice too far", { spoil: (depth) => 2 * depth }],
    ["reading half as far", { spoil: (depth) => depth / 2 }],
  ])("shows no free space ahead if it is %s", ([, lie]) => {
    for (const drops of [true, false]) {
      expect(rig({ drops }).look(ROOM, lie).areFree([0.7, 0], [1, 0], [2, 0])).not.toContain(true);
    }
  });

  test("names a cloud in millimetres, a frame that is not optical or is too low, and a joint", () => {
    expect(rig().look(ROOM, { spoil: (depth) => depth * 1000 }).fault).toMatch(/must be in metres/);
    const upright = {
      position: [0.1, 0, 0.45],
      axes: [
        [1, 0, 0],
        [0, 1, 0],
        [0, 0, 1],
      ],
    };
    const real = opticalMount();
    expect(rig().look(ROOM, { mount: upright, real }).fault).toMatch(/does not look at the floor/);
    const low = { mount: opticalMount({ height: 0 }), real };
    expect(rig().look(ROOM, low).fault).toMatch(/set base.frameHeight/);
    const seen = rig().look(ROOM);
    expect(seen.look(ROOM, { mount: opticalMount({ tilt: 20.2 }) }).fault).toBeUndefined();
    const tilted = { mount: opticalMount({ tilt: 20.4 }) };
    expect(seen.look(ROOM, tilted).fault).toMatch(/while the sensor moved on the base/);
    expect(seen.look(ROOM, tilted).fault).toBeUndefined();
  });
});
