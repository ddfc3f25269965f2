// test/ros-depth.test.js reads these messages from rclpy, over DDS.
import fc from "fast-check";
import { expect, test } from "vitest";
import { testBase } from "../../../test/support/base.js";
import { depthsOf, FLAT_FLOOR, LENS, opticalMount, solid } from "../../../test/support/depth.js";
import { cloudOf, LAYOUTS } from "../../../test/support/depth-wire.js";
import { HIT, MISS, TOO_CLOSE } from "../../protocol/depth.js";
import { unpacked } from "../../safety/depth/marks.js";
import { ViewMaker } from "../../safety/depth/view-maker.js";
import { CdrReader } from "./cdr.js";
import { CAMERA_INFO, DEPTH_IMAGE, POINT_CLOUD, RANGE } from "./depth-messages.js";
import { raysOfCloud, raysOfImage } from "./depth-rays.js";

const base = testBase({ depthSensors: { front: { maxHeight: 0.5 } } });
const DEPTHS = depthsOf([...FLAT_FLOOR, solid(1, 0.2, 1.05, 0.3, 0, 0.2)]);
const VGA = { width: 640, height: 480, fx: 385, fy: 385, cx: 319.5, cy: 239.5 };

const viewOf = (rays) => new ViewMaker(base.depthSensors.front, base).make(rays, opticalMount());
const marksOf = (rays) => unpacked(viewOf(rays).marks, { x: 0, y: 0, yaw: 0 });

function cloud(layout, changes = {}, depths = DEPTHS, lens = LENS) {
  const { point_step, row_step, ...rest } = cloudOf(depths, layout, lens);
  return { ...rest, pointStep: point_step, rowStep: row_step, isBigEndian: false, ...changes };
}

function image(encoding, { padding = 0, isBigEndian = false } = {}, depths = DEPTHS, lens = LENS) {
  const { width, height } = lens;
  const size = encoding === "32FC1" ? 4 : 2;
  const step = width * size + padding;
  // An odd start, as a message's data may have.
  const data = Buffer.alloc(step * height + 1, 0x11).subarray(1);
  const order = isBigEndian ? "BE" : "LE";
  depths.forEach((depth, pixel) => {
    const at = Math.floor(pixel / width) * step + (pixel % width) * size;
    if (size === 4) data[`writeFloat${order}`](depth || Number.NaN, at);
    else data[`writeUInt16${order}`](Math.round(depth * 1000), at);
  });
  return { width, height, encoding, isBigEndian, step, data };
}

function expectTheBox(rays) {
  const marks = marksOf(rays);
  expect(marks.length).toBeGreaterThan(2);
  for (const { point, low, high } of marks) {
    expect(Math.abs(point[0] - 1.025)).toBeLessThan(0.03);
    expect(Math.abs(point[1] - 0.25)).toBeLessThan(0.055);
    expect([low > 0.05, high < 0.205]).toEqual([true, true]);
  }
}

test.for(Object.keys(LAYOUTS))(
  "a cloud from %s shows the box, and none of its bad points",
  (name) => {
    const rays = raysOfCloud(cloud(LAYOUTS[name]));
    expect(rays.kinds).toHaveLength(DEPTHS.filter((depth) => depth > 0).length);
    expectTheBox(rays);
  },
);

test.for([
  ["16UC1", {}],
  ["16UC1", { padding: 7, isBigEndian: true }],
  ["mono16", {}],
  ["32FC1", { padding: 4 }],
  ["32FC1", { isBigEndian: true }],
])("an image in %s, %o, shows the box", ([encoding, options]) => {
  expectTheBox(raysOfImage(image(encoding, options), LENS));
});

test("a cloud may be big-endian, of doubles, with its fields in any order and its rows padded", () => {
  const data = Buffer.alloc(64);
  for (const [i, value] of [3, 2, 1, 9, 6, 5, 4].entries()) data.writeDoubleBE(value, 8 * i);
  const fields = ["z", "y", "x"].map((name, i) => ({ name, offset: 8 * i, datatype: 8 }));
  const shape = { width: 1, height: 2, pointStep: 24, rowStep: 32, isBigEndian: true };
  expect([...raysOfCloud({ ...shape, fields, data }).ends]).toEqual([1, 2, 3, 4, 5, 6]);
});

test("each code for a pixel with no depth is a miss, and -Inf is too close", () => {
  const lens = { width: 5, height: 1, fx: 5, fy: 5, cx: 2, cy: 0 };
  const kindsOf = (encoding, depths) => [
    ...raysOfImage(image(encoding, {}, depths, lens), lens).kinds,
  ];
  expect(kindsOf("16UC1", [0, 65.535, 0.001, 65.534, 1])).toEqual([MISS, MISS, HIT, HIT, HIT]);
  expect(kindsOf("32FC1", [0, Infinity, -1, -Infinity, 1])).toEqual([
    MISS,
    MISS,
    MISS,
    TOO_CLOSE,
    HIT,
  ]);
});

test("thinning 640 × 480 misses no upright line that is one pixel wide, and leaves no gaps", () => {
  const floor = depthsOf([...FLAT_FLOOR, solid(4, -9, 5, 9, 0, 3)], { lens: VGA });
  const both = (depths) => [
    raysOfImage(image("16UC1", {}, depths, VGA), VGA),
    raysOfCloud(cloud(LAYOUTS.RealSense, {}, depths, VGA)),
  ];
  for (const column of [320, 321, 322, 327]) {
    const wire = floor.map((depth, pixel) =>
      pixel % 640 === column ? Math.min(depth, 0.6) : depth,
    );
    for (const rays of both(wire)) expect(marksOf(rays).length).toBeGreaterThan(0);
  }
  for (const rays of both(floor)) {
    const { free, marks } = viewOf(rays);
    expect([rays.kinds.length, marks.length, free.subarray(25, 100).includes(0)]).toEqual([
      19_200,
      0,
      false,
    ]);
  }
});

test("a cloud or an image that is not what it says gets a reason", () => {
  const flawOf = (changes) => raysOfCloud(cloud(LAYOUTS["OAK-D"], changes));
  const { fields } = LAYOUTS["OAK-D"];
  expect(flawOf({ width: 2 ** 32 - 1, height: 2 ** 32 - 1 })).toMatch(/the most is 4194304/);
  expect(flawOf({ height: 57 })).toBe("has 64512 bytes, where 96 × 57 points need 65664");
  expect(flawOf({ rowStep: 0 })).toMatch(/rows of 0 bytes/);
  expect(flawOf({ pointStep: 11 })).toMatch(/a field outside/);
  expect(flawOf({ fields: fields.slice(1) })).toMatch(/no fields x, y and z/);
  expect(flawOf({ fields: fields.map((one) => ({ ...one, datatype: 3 })) })).toMatch(/float32/);
  expect(flawOf({ width: 0, fields: [] }).kinds).toHaveLength(0);

  const good = image("16UC1");
  expect(raysOfImage({ ...good, encoding: "rgb8" }, LENS)).toMatch(/encoded as "rgb8"/);
  expect(raysOfImage({ ...good, data: good.data.subarray(1) }, LENS)).toMatch(/10751 bytes/);
  expect(raysOfImage(good, VGA)).toBe("is 96 × 56, but its CameraInfo is for 640 × 480");
  for (const lie of [{ fx: 0 }, { fy: Number.NaN }, { fx: -50 }, { fx: 1 }, { cy: Infinity }]) {
    expect(raysOfImage(good, { ...LENS, ...lie })).toMatch(/not calibrated/);
  }
});

test("any bytes give a RangeError or a message, and any contents a view or a reason", () => {
  const bytes = fc.uint8Array({ minLength: 256, maxLength: 256 });
  const small = fc.nat(9);
  const property = fc.property(bytes, small, small, fc.nat(40), (data, width, height, step) => {
    for (const type of [POINT_CLOUD, DEPTH_IMAGE, CAMERA_INFO, RANGE]) {
      try {
        type.read(new CdrReader(Buffer.concat([Buffer.from([0, 1, 0, 0]), data])));
      } catch (error) {
        expect(error).toBeInstanceOf(RangeError);
      }
    }
    const shape = { width, height, data, step, rowStep: step * width, pointStep: step };
    for (const rays of [
      raysOfCloud({ ...shape, fields: LAYOUTS.Livox.fields }),
      raysOfImage({ ...shape, encoding: "32FC1" }, { width, height, fx: 9, fy: 9, cx: 4, cy: 4 }),
    ]) {
      const view = typeof rays === "string" ? rays : viewOf(rays);
      expect(typeof view === "string" || view.marks.every(Number.isFinite)).toBe(true);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
