import type { Transform, Vector } from "../ros2/messages.js";
import { apply } from "../ros2/transforms.js";
import { numberOf, originOf, vectorOf } from "./values.js";
import type { Element } from "./xml.js";

/** A shape is held as spheres along its edges, most of radius 0. Their convex hull covers it. */
export interface Sphere {
  centre: Vector;
  radius: number;
}

/** Corners would do for a convex footprint, but an edge may cross a notch in another. */
const SPACING = 0.05;
const MOST_PER_EDGE = 100;
const CYLINDER_SIDES = 16;
const ORIGIN: Vector = { x: 0, y: 0, z: 0 };

/** A `<collision>` or a `<visual>` in its link. Undefined for a mesh, whose size is not stated. */
export function spheresOf(shape: Element): Sphere[] | undefined {
  const [geometry] = shape.child("geometry")?.children() ?? [];
  if (!geometry) throw shape.fault(`<${shape.tag}> needs a <geometry> with a shape in it`);
  const spheres = primitive(geometry);
  return spheres && moved(spheres, originOf(shape));
}

export function moved(spheres: Sphere[], transform: Transform): Sphere[] {
  return spheres.map(({ centre, radius }) => ({ centre: apply(transform, centre), radius }));
}

/** A capsule from one point to another. */
export function spheresAlong(from: Vector, to: Vector, radius = 0): Sphere[] {
  const [x, y, z] = [to.x - from.x, to.y - from.y, to.z - from.z];
  const steps = Math.min(MOST_PER_EDGE, Math.ceil(Math.hypot(x, y, z) / SPACING));
  return Array.from({ length: steps + 1 }, (_, step) => {
    const share = step / (steps || 1);
    const centre = { x: from.x + share * x, y: from.y + share * y, z: from.z + share * z };
    return { centre, radius };
  });
}

function primitive(geometry: Element): Sphere[] | undefined {
  const size = (attribute: string) => {
    geometry.required(attribute);
    return Math.abs(numberOf(geometry, attribute) as number);
  };
  switch (geometry.tag) {
    case "sphere":
      return [{ centre: ORIGIN, radius: size("radius") }];
    case "capsule": {
      const z = size("length") / 2;
      return spheresAlong({ ...ORIGIN, z: -z }, { ...ORIGIN, z }, size("radius"));
    }
    case "cylinder":
      return prism(polygonAround(size("radius")), size("length"));
    case "box": {
      geometry.required("size");
      const { x, y, z } = vectorOf(geometry, "size") as Vector;
      const corner = (a: number, b: number) => ({ x: (a * x) / 2, y: (b * y) / 2 });
      return prism([corner(1, 1), corner(-1, 1), corner(-1, -1), corner(1, -1)], z);
    }
    case "mesh":
      return undefined;
    default:
      throw geometry.fault(`<${geometry.tag}>: expected a box, cylinder, sphere, capsule or mesh`);
  }
}

type Corner = Pick<Vector, "x" | "y">;

/** Its sides touch the circle on both axes, so a cylinder's width comes out exact there. */
function polygonAround(radius: number): Corner[] {
  const half = Math.PI / CYLINDER_SIDES;
  const outer = radius / Math.cos(half);
  return Array.from({ length: CYLINDER_SIDES }, (_, side) => {
    const angle = (2 * side + 1) * half;
    return { x: outer * Math.cos(angle), y: outer * Math.sin(angle) };
  });
}

function prism(corners: Corner[], height: number): Sphere[] {
  const z = height / 2;
  return corners.flatMap((corner, index) => {
    const next = corners[(index + 1) % corners.length] as Corner;
    // Each edge ends where another begins.
    return [
      ...spheresAlong({ ...corner, z: -z }, { ...corner, z }),
      ...spheresAlong({ ...corner, z }, { ...next, z }).slice(1, -1),
      ...spheresAlong({ ...corner, z: -z }, { ...next, z: -z }).slice(1, -1),
    ];
  });
}
