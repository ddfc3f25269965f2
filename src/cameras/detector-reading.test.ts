import { expect, test } from "vitest";
import { IDENTITY } from "../drivers/ros2/transforms.js";
import { detectionsOf } from "./detector-reading.js";

const ZERO = { x: 0, y: 0, z: 0 };
const SETTINGS = { minScore: 0.5, labels: ["person", "bicycle"] };
const BOX = { x: 30, y: 10, width: 12, height: 12 };
const result = (class_id: string, score: number, position = ZERO) => ({
  class_id,
  score,
  position,
});

test("each detection takes its likeliest class, by its label, and weak ones are left out", () => {
  const messages = [
    { id: "", results: [result("cat", 0.49), result("dog", NaN)] },
    { id: "7", results: [result("1", 0.5), result("0", 0.6)] },
    { id: "", results: [result("2", 0.9)] },
    { id: "", results: [] },
  ];
  expect(detectionsOf(messages, SETTINGS, {})).toEqual([
    { class: "2", score: 0.9 },
    { class: "person", score: 0.6, id: "7" },
  ]);
});

test("a flood is cut to the strongest, with short names and finite numbers", () => {
  const flood = Array.from({ length: 1000 }, (_, i) => ({
    id: "",
    box: { ...BOX, x: NaN },
    results: [result("x".repeat(9999), i / 1000, { x: Infinity, y: 0, z: 1 })],
  }));
  const kept = detectionsOf(flood, SETTINGS, { mount: IDENTITY });
  expect(kept).toHaveLength(32);
  expect(kept[0]).toEqual({ class: "x".repeat(64), score: 0.999 });
});

test.each([
  ["a 3D box's centre", { centre: { x: 2, y: 1, z: 0 } }, ZERO, { x: 2, y: 1, z: 0 }],
  [
    "metres beside a 3D box in pixels",
    { centre: { x: 300, y: 9, z: 0 } },
    { ...ZERO, z: 2 },
    { ...ZERO, z: 2 },
  ],
  ["pixels in a 2D hypothesis", { box: BOX }, { x: 30, y: 10, z: 0 }, undefined],
])("the position from %s", (_, bounds, stated, position) => {
  const messages = [{ id: "", results: [result("cup", 1, stated)], ...bounds }];
  expect(detectionsOf(messages, SETTINGS, { mount: IDENTITY })[0]?.position).toEqual(position);
  expect(detectionsOf(messages, SETTINGS, {})[0]?.position).toBeUndefined();
});

test("a box takes the median of a smaller depth image, past its holes", () => {
  const positionWith = (depths: Float32Array, box = BOX) => {
    const layout = { width: 20, height: 10, step: 80, encoding: "32FC1", isBigEndian: false };
    const image = { ...layout, data: Buffer.from(depths.buffer) };
    const lens = { width: 40, height: 20, fx: 20, fy: 20, cx: 20, cy: 10 };
    const messages = [{ id: "", results: [result("cup", 1)], box }];
    return detectionsOf(messages, SETTINGS, { depth: { image, lens, mount: IDENTITY } })[0]
      ?.position;
  };
  const scene = new Float32Array(200).fill(9);
  for (const row of [4, 5, 6]) scene.set([NaN, 2, 2], row * 20 + 14);
  expect(positionWith(scene)).toEqual({ x: 1, y: 0, z: 2 });
  expect(positionWith(new Float32Array(200))).toBeUndefined();
  expect(positionWith(scene, { ...BOX, x: 500 })).toBeUndefined();
});
