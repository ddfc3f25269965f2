import type { Polygon } from "../../geometry/polygon.js";
import { Refusal } from "../../protocol/problem.js";
import { inverse } from "../ros2/transforms.js";
import type { Joint } from "./joint.js";
import { transformUp } from "./mounts.js";
import { moved, type Sphere, spheresOf } from "./shapes.js";
import type { Urdf } from "./urdf.js";

/** A wheel is a continuous joint. One with limits belongs to an arm, a head or the like. */
const isPartOfBase = (joint: Joint) => ["fixed", "continuous"].includes(joint.type());

/**
 * The rectangle around the collision shapes of the base: the links that are fixed to it, and its
 * wheels. It refuses a mesh, whose size the URDF does not hold.
 */
export function outlineOf(urdf: Urdf, baseFrame: string): Polygon {
  const ancestry = urdf.ancestry(baseFrame);
  const end = ancestry.findIndex((joint) => !isPartOfBase(joint));
  const above = end < 0 ? ancestry : ancestry.slice(0, end);
  const top = above.at(-1)?.parent ?? baseFrame;
  const spheres = moved(spheresFrom(urdf, top), inverse(transformUp(above)));
  if (spheres.length === 0) {
    const cause = `nothing on "${baseFrame}" has a collision shape`;
    throw new Refusal("not_found", `${urdf.source}: ${cause}`);
  }
  const reach = (axis: "x" | "y", side: number) => {
    const metres = spheres.reduce(
      (most, { centre, radius }) => Math.max(most, side * centre[axis] + radius),
      Number.NEGATIVE_INFINITY,
    );
    // Rounded outwards, to the centimetre.
    return (side * Math.ceil(metres * 100 - 1e-6)) / 100;
  };
  const [front, back, left, right] = [reach("x", 1), reach("x", -1), reach("y", 1), reach("y", -1)];
  return [
    [front, left],
    [back, left],
    [back, right],
    [front, right],
  ];
}

/** The shapes of this link and of the base's links below it, in this link. */
function spheresFrom(urdf: Urdf, link: string): Sphere[] {
  const own = (urdf.links.get(link)?.children("collision") ?? []).flatMap((shape) => {
    const spheres = spheresOf(shape);
    if (!spheres) throw shape.fault("this collision shape is not a box, a cylinder or a sphere");
    return spheres;
  });
  const below = urdf
    .jointsBelow(link)
    .filter(isPartOfBase)
    .flatMap((joint) => {
      const spheres = spheresFrom(urdf, joint.child);
      // A bare frame, such as a camera's, adds nothing, so its origin is not judged.
      return spheres.length > 0 ? moved(spheres, joint.origin()) : [];
    });
  return [...own, ...below];
}
