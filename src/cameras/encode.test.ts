import { randomBytes } from "node:crypto";
import fc from "fast-check";
import sharp from "sharp";
import { expect, test } from "vitest";
import { MAX_ATTACHMENT_BYTES } from "../protocol/attachment.js";
import { encode } from "./encode.js";
import { pixelsOf, type RawImage } from "./pixels.js";

const SETTINGS = { rotate: 0, maxSide: 1280, quality: 90 } as const;

/** Each row is followed by three bytes of padding. */
function image(encoding: string, width: number, rows: number[][], more = {}): RawImage {
  const data = Buffer.from(rows.flatMap((row) => [...row, 77, 77, 77]));
  const step = data.length / rows.length;
  return { encoding, width, height: rows.length, step, isBigEndian: false, data, ...more };
}

const twice = (row: number[]) => [row, row];
const TWO_COLOURS = [10, 20, 30, 40, 50, 60];
const flat = (width: number, height: number, background: string) =>
  sharp({ create: { width, height, channels: 3, background } });

test.each([
  ["rgb8", TWO_COLOURS, 0],
  ["bgr8", [30, 20, 10, 60, 50, 40], 0],
  ["8UC3", [30, 20, 10, 60, 50, 40], 0],
  ["rgba8", [10, 20, 30, 0, 40, 50, 60, 0], 0],
  ["bgra8", [30, 20, 10, 0, 60, 50, 40, 0], 0],
  ["rgb16", TWO_COLOURS.flatMap((high) => [1, high]), 0],
  ["rgb16", TWO_COLOURS.flatMap((high) => [high, 1]), 1],
])("%s with padded rows gives its colours", (encoding, row, big) => {
  const isBigEndian = big === 1;
  const { data } = pixelsOf(image(encoding, 2, twice(row), { isBigEndian }));
  expect([...data]).toEqual([...TWO_COLOURS, ...TWO_COLOURS]);
});

// In BT.601, pure red is Y 81, U 90, V 240.
test.each([
  ["yuv422", twice([90, 81, 240, 81])],
  ["yuv422_yuy2", twice([81, 90, 81, 240])],
  ["nv12", [...twice([81, 81]), [90, 240]]],
  ["nv21", [...twice([81, 81]), [240, 90]]],
])("%s gives red", (encoding, rows) => {
  const { data } = pixelsOf(image(encoding, 2, rows, { height: 2 }));
  expect([...data]).toEqual(Array(4).fill([254, 0, 0]).flat());
});

test.each([
  ["bayer_rggb8", [1, 2], [2, 3]],
  ["bayer_bggr8", [3, 2], [2, 1]],
  ["bayer_gbrg8", [2, 3], [1, 2]],
  ["bayer_grbg16", [0, 2, 0, 1], [0, 3, 0, 2]],
])("%s gives a pixel for each cell", (encoding, top, bottom) => {
  expect([...pixelsOf(image(encoding, 2, [top, bottom])).data]).toEqual([1, 2, 3]);
});

test("grey stays as it is, and depth is stretched with its holes black", () => {
  const bytes = (values: Uint16Array | Float32Array) => [...new Uint8Array(values.buffer)];
  const grey = (encoding: string, row: number[]) =>
    [...pixelsOf(image(encoding, 4, twice(row))).data].slice(4);
  expect(grey("mono8", [0, 9, 99, 255])).toEqual([0, 9, 99, 255]);
  expect(grey("16UC1", bytes(Uint16Array.of(0, 1000, 1100, 1500)))).toEqual([0, 0, 51, 255]);
  expect(grey("32FC1", bytes(Float32Array.of(NaN, 1, Infinity, 3)))).toEqual([0, 0, 0, 255]);
});

test.each([
  [{ encoding: "h264" }, 'encoding, "h264", is not supported'],
  [{ encoding: "constructor" }, "is not supported"],
  [{ width: 0 }, "only 0 × 2 pixels"],
  [{ width: 60_000, height: 60_000 }, "60000 × 60000 is over 40000000 pixels"],
  [{ step: 5 }, "step of 5 bytes is too short"],
  [{ height: 3 }, "it has 18 bytes, and 2 × 3 of rgb8 needs 27"],
  [{ encoding: "yuyv", width: 3 }, "needs an even width"],
])("an image with %j is refused, with the cause", async (fault, cause) => {
  await expect(encode(image("rgb8", 2, twice(TWO_COLOURS), fault), SETTINGS)).rejects.toThrow(
    cause,
  );
});

test("a compressed image that is cut short, huge or of another kind is refused, with the cause", async () => {
  const noise = sharp(randomBytes(3 * 200 * 200), {
    raw: { width: 200, height: 200, channels: 3 },
  });
  const jpeg = await noise.jpeg().toBuffer();
  const huge = Buffer.from(jpeg);
  // The frame's header has the height and then the width.
  huge.fill(0x7f, jpeg.indexOf("ffc0", 0, "hex") + 5, jpeg.indexOf("ffc0", 0, "hex") + 9);
  const svg = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>');
  const refusal = (data: Buffer, format = "jpeg") =>
    expect(encode({ format, data }, SETTINGS)).rejects;
  await refusal(jpeg.subarray(0, jpeg.length / 2)).toThrow("it is corrupt");
  await refusal(huge).toThrow("it is over 40000000 pixels");
  await refusal(Buffer.alloc(0)).toThrow("it is empty");
  await refusal(svg).toThrow("neither JPEG nor PNG");
  await refusal(Buffer.alloc(99), "h264").toThrow('calls itself "h264"');
});

test("a picture is turned, scaled down and never up, and loses its metadata", async () => {
  const exif = { IFD0: { Copyright: "a secret" } };
  const data = await flat(400, 200, "red").withExif(exif).jpeg().toBuffer();
  const turned = await encode({ format: "jpeg", data }, { ...SETTINGS, rotate: 90, maxSide: 100 });
  expect(turned).toMatchObject({ width: 50, height: 100 });
  expect([data, turned.jpeg].map((bytes) => bytes.includes("a secret"))).toEqual([true, false]);
  const png = { format: "png", data: await flat(40, 20, "blue").png().toBuffer() };
  expect(await encode(png, SETTINGS)).toMatchObject({ width: 40, height: 20 });
});

test("a picture that would not fit an attachment is made smaller", async () => {
  const [width, height, step] = [1600, 1600, 4800];
  const noise = {
    ...image("rgb8", 2, [[]]),
    width,
    height,
    step,
    data: randomBytes(step * height),
  };
  const picture = await encode(noise, { rotate: 0, maxSide: 4096, quality: 100 });
  expect(picture.width).toBeLessThan(width);
  expect(picture.jpeg.length).toBeLessThanOrEqual(MAX_ATTACHMENT_BYTES);
});

test("whatever sizes an image claims, it gives a picture or names a cause", async () => {
  const size = fc.oneof({ weight: 4, arbitrary: fc.nat(12) }, fc.nat(2 ** 32 - 1));
  const encoding = fc.constantFrom("bgra8", "mono16", "32FC1", "nv12", "uyvy", "bayer_rggb16");
  const images = fc.record({ encoding, width: size, height: size, step: size });
  await fc.assert(
    fc.asyncProperty(images, fc.nat(200), async (claims, bytes) => {
      const frame = { ...claims, isBigEndian: false, data: Buffer.alloc(bytes, 99) };
      const outcome = await encode(frame, SETTINGS).then(
        ({ jpeg }) => jpeg.toString("hex", 0, 2),
        (error) => error.message,
      );
      expect(outcome).toMatch(/^ffd8$|pixels|even width|needs \d+$/);
    }),
    { seed: 1, numRuns: 500 },
  );
});
