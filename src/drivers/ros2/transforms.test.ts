import { expect, test } from "vitest";
import { levelMountOf, poseOf, Transforms, transformOf } from "./transforms.js";

const STATIC = Number.POSITIVE_INFINITY;
const moved = (x, y, yaw) => transformOf({ x, y, yaw });
const turned = (rotation) => ({ translation: { x: 0, y: 0, z: 0.3 }, rotation });
const near = (values) =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [key, expect.closeTo(value)]));

function treeOf(...links) {
  const tree = new Transforms();
  for (const [frame_id, child_frame_id, transform, at = STATIC] of links)
    tree.set(
      { header: { frame_id, stamp: { sec: 0, nanosec: 0 } }, child_frame_id, transform },
      at,
    );
  return tree;
}

test("a plate that hangs upside down mirrors what is mounted on it", () => {
  const tree = treeOf(
    ["base", "plate", turned({ x: 1, y: 0, z: 0, w: 0 })],
    ["/plate", "/laser", moved(0.2, 0.1, 0.5)],
  );
  expect(levelMountOf(tree.lookup("base", "laser"))).toEqual({
    ...near({ x: 0.2, y: -0.1, yaw: -0.5 }),
    upsideDown: true,
  });
});

test("a tilted lidar has no mount", () => {
  expect(
    levelMountOf(turned({ x: 0, y: Math.sin(0.15), z: 0, w: Math.cos(0.15) })),
  ).toBeUndefined();
});

test("siblings meet at their parent, and the age is that of the oldest link between them", () => {
  const tree = treeOf(
    ["map", "body", moved(9, 9, 1), 5],
    ["body", "base", moved(1, 0, Math.PI / 2), 70],
    ["body", "laser", moved(1, 2, 0), 50],
  );
  const located = tree.lookup("base", "laser");
  expect(poseOf(located)).toEqual(near({ x: 2, y: 0, yaw: -Math.PI / 2 }));
  expect(located?.at).toBe(50);
});

test("a loop, a missing link and a rotation of zeros join nothing", () => {
  const tree = treeOf(
    ["a", "b", moved(1, 0, 0)],
    ["b", "a", moved(1, 0, 0)],
    ["base", "laser", turned({ x: 0, y: 0, z: 0, w: 0 })],
    ["base", "other", moved(Number.NaN, 0, 0)],
  );
  for (const frame of ["a", "laser", "other"]) expect(tree.lookup("base", frame)).toBeUndefined();
});
