import type { Polygon } from "../../geometry/polygon.js";
import { Refusal } from "../../protocol/problem.js";
import { transformsOf } from "./mounts.js";
import { numbers, type Triple, triple, type Urdf } from "./urdf.js";
import type { Element } from "./xml.js";

const SIDES = [-1, 1];

/**
 * The rectangle around the collision shapes of the base: the links that are fixed to it, and its
 * wheels. It refuses a mesh, whose size the URDF does not hold.
 */
export function outlineOf({ source, links, joints }: Urdf, baseFrame: string): Polygon {
  const rigid = [...joints.values()].filter(({ range }) => !range);
  const attached = transformsOf(rigid);
  const corners = [...links]
    .filter(([link]) => attached.lookup(baseFrame, link))
    .flatMap(([link, element]) => element.children("collision").map((shape) => ({ link, shape })))
    .flatMap(({ link, shape }) => {
      const origin = shape.child("origin");
      const placed = {
        parent: link,
        child: " shape",
        xyz: triple(origin, "xyz"),
        rpy: triple(origin, "rpy"),
      };
      return cornersOf(halfSizeOf(shape)).flatMap((xyz) => {
        const corner = { parent: " shape", child: " corner", xyz, rpy: [0, 0, 0] as const };
        return (
          transformsOf([...rigid, placed, corner]).lookup(baseFrame, " corner")?.translation ?? []
        );
      });
    });
  if (corners.length === 0) {
    throw new Refusal("not_found", `${source}: nothing on "${baseFrame}" has a collision shape`);
  }
  // Rounded outwards, to the centimetre.
  const reach = (axis: "x" | "y", side: number) =>
    (side * Math.ceil(Math.max(...corners.map((corner) => side * corner[axis])) * 100 - 1e-6)) /
    100;
  const [front, back, left, right] = [reach("x", 1), reach("x", -1), reach("y", 1), reach("y", -1)];
  return [
    [front, left],
    [back, left],
    [back, right],
    [front, right],
  ];
}

function halfSizeOf(collision: Element): Triple {
  const [shape] = collision.child("geometry")?.children() ?? [];
  if (!shape || !["box", "cylinder", "sphere"].includes(shape.tag)) {
    throw collision.fault("this collision shape is not a box, a cylinder or a sphere");
  }
  const [radius = 0] = numbers(shape, "radius", 1) ?? [];
  const [length = 2 * radius] = numbers(shape, "length", 1) ?? [];
  const [x = 2 * radius, y = 2 * radius, z = length] = numbers(shape, "size", 3) ?? [];
  return [x / 2, y / 2, z / 2];
}

function cornersOf([x, y, z]: Triple): Triple[] {
  return SIDES.flatMap((a) =>
    SIDES.flatMap((b) => SIDES.map((c): Triple => [a * x, b * y, c * z])),
  );
}
