import { describe, expect, test } from "vitest";
import { testBase } from "../../../test/support/base.js";
import { RangeSensor } from "./range-sensor.js";

/** At the bumper, 0.2 m up, and `down` radians below level. */
const mountOf = (down = 0, x = 0.2) => ({
  position: [x, 0, 0.2],
  axes: [
    [Math.cos(down), 0, -Math.sin(down)],
    [0, 1, 0],
    [Math.sin(down), 0, Math.cos(down)],
  ],
});
const CLIFF = { mount: mountOf(Math.PI / 4), fieldOfView: 0.05 };
const TO_FLOOR = 0.2 * Math.SQRT2;

function rig(settings = {}, message = {}) {
  const base = testBase({ rangeSensors: { one: settings } });
  const sensor = new RangeSensor("one", base.rangeSensors.one, base);
  const self = {
    sensor,
    now: 0,
    hear(range, { x = 0, yaw = 0, after = 100, ...changes } = {}) {
      self.now += after;
      const cone = { mount: mountOf(), fieldOfView: 0.5, rangeMin: 0.05, rangeMax: 3 };
      const reading = { sensor: "one", at: self.now, range, ...cone, ...message, ...changes };
      sensor.take(reading, { x, y: 0, yaw });
      return self;
    },
    /** The x of what it has straight ahead, in centimetres. */
    get ahead() {
      const points = [...sensor.visible, ...Array.from(sensor.remembered, ({ point }) => point)];
      const near = points.filter(([, y]) => Math.abs(y) < 0.011).map(([x]) => Math.round(x * 100));
      return [...new Set(near)];
    },
    get trouble() {
      return sensor.trouble(self.now);
    },
  };
  return self;
}

describe("Promise 4: a range sensor", () => {
  test("an echo is an arc across the whole cone, and shows no free space", () => {
    const { sensor } = rig().hear(0.8);
    const bearings = sensor.visible.map(([x, y]) => Math.atan2(y, x - 0.2));
    expect(bearings).toHaveLength(21);
    expect([bearings[0], bearings.at(-1)]).toEqual([expect.closeTo(-0.25), expect.closeTo(0.25)]);
    for (const [x, y] of sensor.visible) expect(Math.hypot(x - 0.2, y)).toBeCloseTo(0.8);
    expect([sensor.isKnownFree(), sensor.covers(), sensor.layer]).toEqual([
      false,
      false,
      undefined,
    ]);
  });

  test.for([
    [1, [120]],
    [1.01, []],
    [3, []],
    [Infinity, []],
    [0, []],
    [0.05, [25]],
    [0.04, [22]],
    [-Infinity, [22]],
  ])("a range of %d", ([range, ahead]) => {
    expect(rig().hear(range).ahead).toEqual(ahead);
  });

  test("its longest range is no echo, and a fixed ranger says only near or clear", () => {
    expect([0.49, 0.5].map((range) => rig({}, { rangeMax: 0.5 }).hear(range).ahead)).toEqual([
      [69],
      [],
    ]);
    const fixed = { rangeMin: 0.3, rangeMax: 0.3, mount: mountOf(0, 0.11) };
    expect([-Infinity, Infinity].map((range) => rig({}, fixed).hear(range).ahead)).toEqual([
      [21],
      [],
    ]);
  });

  test("the robot itself, and a cone that is wholly outside the band, are nothing", () => {
    expect(rig({}, { mount: mountOf(0, 0) }).hear(0.15).ahead).toEqual([]);
    const isHeard = (band) => rig(band).hear(0.4).ahead.length > 0;
    expect([{ minHeight: 0.29 }, { minHeight: 0.31 }].map(isHeard)).toEqual([true, false]);
    expect([{ maxHeight: 0.11 }, { maxHeight: 0.09 }].map(isHeard)).toEqual([true, false]);
  });

  test("pointing down, the floor is nothing, and a missing one is a drop where it should be", () => {
    const aheadAt = (range, drops = true) => rig({ drops }, CLIFF).hear(range).ahead;
    expect([-0.06, 0, 0.06].map((off) => aheadAt(TO_FLOOR + off))).toEqual([[], [], []]);
    expect([TO_FLOOR + 0.08, Infinity, 0].map((range) => aheadAt(range))).toEqual([
      [40],
      [40],
      [40],
    ]);
    expect([aheadAt(TO_FLOOR - 0.08), aheadAt(Infinity, false)]).toEqual([[34], []]);
  });

  test("a cone that points only a little down hears a wall where its axis is at or under the floor", () => {
    const aheadAt = (range, down) =>
      rig({ maxRange: 2 }, { mount: mountOf(down) }).hear(range).ahead;
    expect([aheadAt(0.85, 0.24), aheadAt(1.5, 0.24)]).toEqual([[103], [166]]);
    expect(aheadAt(0.8, 0.26)).toEqual([]);
  });

  test("a drop stays until the floor is measured there, or the base is far away", () => {
    const backed = () => rig({ drops: true }, CLIFF).hear(Infinity).hear(TO_FLOOR, { x: -0.1 });
    expect(backed().hear(TO_FLOOR, { yaw: 2, after: 60_000 }).ahead).toEqual([40]);
    expect(backed().hear(TO_FLOOR).ahead).toEqual([]);
    expect([-3.5, -3.7].map((x) => backed().hear(TO_FLOOR, { x }).ahead)).toEqual([[40], []]);
  });

  test("an echo that is lost as the base nears it stays, until the cone passes from as far", () => {
    const neared = rig().hear(0.4).hear(Infinity, { x: 0.01 });
    expect(neared.hear(Infinity, { x: 0.01, after: 60_000 }).ahead).toEqual([60]);
    expect(neared.hear(0.2, { x: 0 }).ahead).toEqual([40, 60]);
    expect(neared.hear(Infinity, { x: 0 }).ahead).toEqual([]);
    expect(rig().hear(0.4).hear(0.31, { x: 0.1 }).ahead).toEqual([61]);
    expect(rig().hear(0.4).hear(-Infinity).hear(-Infinity).ahead).toEqual([22, 60]);
  });

  test("an echo that has left the cone fades with the base's memory, or under the base", () => {
    const turned = (after) => rig().hear(0.4).hear(Infinity, { yaw: 1, after }).ahead;
    expect([turned(30_000), turned(30_001)]).toEqual([[60], []]);
    expect(rig().hear(0.4).hear(Infinity, { x: 0.5 }).ahead).toEqual([]);
  });

  test("silence, NaN, a jump and nonsense are faults", () => {
    expect(rig().trouble).toBe("has sent no range");
    expect(rig().hear(1).hear(Number.NaN, { after: 300 }).trouble).toBeUndefined();
    expect(rig().hear(1).hear(Number.NaN, { after: 301 }).trouble).toMatch(
      /nothing for over 0.3 s/,
    );
    for (const fieldOfView of [-0.1, 3.2, Number.NaN]) {
      expect(rig().hear(1, { fieldOfView }).trouble).toMatch(/invalid field of view/);
    }
    for (const limits of [{ rangeMin: -1 }, { rangeMin: 4 }, { rangeMin: 0, rangeMax: 0 }]) {
      expect(rig().hear(1, limits).trouble).toMatch(/invalid range limits/);
    }
    const sunk = { ...mountOf(), position: [0.2, 0, 0] };
    expect(rig().hear(1, { mount: sunk }).trouble).toMatch(/set base.frameHeight/);
    expect(rig({ drops: true }).hear(1).trouble).toMatch(/cannot reach the floor/);
    const jumped = rig().hear(0.4).hear(0.4);
    jumped.sensor.forget();
    expect([jumped.ahead, jumped.trouble]).toEqual([[], expect.stringMatching(/odometry jumped/)]);
    expect(jumped.hear(1).trouble).toBeUndefined();
  });
});
