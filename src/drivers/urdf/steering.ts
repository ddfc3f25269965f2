import { apply, compose, inverse } from "../ros2/transforms.js";
import type { Joint } from "./joint.js";
import { transformUp } from "./mounts.js";
import type { Urdf } from "./urdf.js";

/** The least share of an axis that counts as pointing up, and as lying across the base. */
const ALIGNED = 0.9;
/** Metres. Axles that are nearer to each other are one. */
const SHORTEST_WHEELBASE = 0.05;

export interface Steering {
  /** Metres from the base's frame ahead to the axle that does not steer. */
  axle: number;
  /** Of the middle of that axle, in metres. */
  turningRadius: number;
}

/** How a car steers. Undefined unless some of the wheels hang on limited, upright joints and some do not. */
export function steeringOf(urdf: Urdf, baseFrame: string): Steering | undefined {
  const fromRoot = inverse(transformUp(urdf.ancestry(baseFrame)));
  const placed = (joint: Joint) => {
    const { translation, rotation } = compose(fromRoot, transformUp(urdf.ancestry(joint.child)));
    const axis = apply({ translation: { x: 0, y: 0, z: 0 }, rotation }, joint.axis());
    return { ...translation, axis };
  };
  const isOnBase = (joint: Joint) => urdf.rootOf(joint.child) === urdf.rootOf(baseFrame);
  const wheels = [...urdf.joints.values()]
    .filter((joint) => /wheel|axle|tire|tyre/i.test(`${joint.name} ${joint.child}`))
    .filter((joint) => joint.type() === "continuous" && isOnBase(joint))
    .filter((joint) => Math.abs(placed(joint).axis.y) > ALIGNED)
    .map((joint) => ({
      x: placed(joint).x,
      pivot: urdf
        .ancestry(joint.parent)
        .find(
          (above) =>
            Math.abs(placed(above).axis.z) > ALIGNED &&
            ["revolute", "continuous"].includes(above.type()),
        ),
    }));
  const fixed = wheels.filter(({ pivot }) => !pivot);
  // A caster's pivot has no limits.
  const pivots = wheels.flatMap(({ pivot }) => (pivot?.type() === "revolute" ? pivot : []));
  if (fixed.length === 0 || pivots.length === 0) return undefined;
  const axle = fixed.reduce((sum, { x }) => sum + x, 0) / fixed.length;
  const radii = pivots.map((pivot) => {
    const { x, y } = placed(pivot);
    const { lower, upper } = pivot.range();
    const lock = Math.min(-lower, upper);
    const wheelbase = Math.abs(x - axle);
    // A wheel that can stand across the base turns it on the spot. The inner one reaches its limit first.
    const isCar = wheelbase > SHORTEST_WHEELBASE && lock > 0 && lock < 1.5;
    return isCar ? wheelbase / Math.tan(lock) + Math.abs(y) : Number.NaN;
  });
  const turningRadius = Math.ceil(Math.max(...radii) * 100) / 100;
  return turningRadius > 0 ? { axle, turningRadius } : undefined;
}
