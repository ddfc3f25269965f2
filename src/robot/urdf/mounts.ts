import { Refusal } from "../../protocol/problem.js";
import type { Mount } from "../../protocol/sensors.js";
import type { Joint, Triple, Urdf } from "./urdf.js";

/** A scan that leans more than this sees the floor or passes over things, and is no 2-D scan. */
const MOST_TILT_DEGREES = 10;

/** Where a sensor's link sits on the base's, through every joint between them. */
export function mountOf(urdf: Urdf, frame: string, baseFrame: string): Mount {
  const up = jointsAbove(urdf, frame);
  const down = jointsAbove(urdf, baseFrame);
  const roots = [up.at(-1)?.parent ?? frame, down.at(-1)?.parent ?? baseFrame];
  const refusal = (cause: string) => new Refusal("invalid_args", `${urdf.source}: ${cause}`);
  if (roots[0] !== roots[1]) throw refusal(`no joints connect "${frame}" to "${baseFrame}"`);
  while (up.length > 0 && up.at(-1) === down.at(-1)) {
    up.pop();
    down.pop();
  }
  const moving = [...up, ...down].find(({ type }) => type !== "fixed");
  if (moving) throw refusal(`"${frame}" moves with the joint "${moving.name}"`);

  const inBase = (point: Triple) => down.reduceRight(intoChild, up.reduce(intoParent, point));
  const [x, y, z] = inBase([0, 0, 0]);
  const [aheadX, aheadY] = inBase([1, 0, 0]);
  const upwards = inBase([0, 0, 1])[2] - z;
  if (Math.abs(upwards) < Math.cos((MOST_TILT_DEGREES * Math.PI) / 180)) {
    throw refusal(`"${frame}" is tilted by more than ${MOST_TILT_DEGREES}°`);
  }
  return { x, y, yaw: Math.atan2(aheadY - y, aheadX - x), upsideDown: upwards < 0 };
}

/** From the link's own joint to the root's. */
function jointsAbove({ source, links, joints }: Urdf, link: string): Joint[] {
  if (!links.has(link)) throw new Refusal("not_found", `${source}: there is no link "${link}"`);
  const byChild = new Map([...joints.values()].map((joint) => [joint.child, joint]));
  const chain: Joint[] = [];
  for (let joint = byChild.get(link); joint; joint = byChild.get(joint.parent)) chain.push(joint);
  return chain;
}

/** URDF's rpy is about fixed axes: roll first, then pitch, then yaw. */
function intoParent([x, y, z]: Triple, { xyz, rpy: [roll, pitch, yaw] }: Joint): Triple {
  [y, z] = rotate(y, z, roll);
  [z, x] = rotate(z, x, pitch);
  [x, y] = rotate(x, y, yaw);
  return [x + xyz[0], y + xyz[1], z + xyz[2]];
}

function intoChild(point: Triple, { xyz, rpy: [roll, pitch, yaw] }: Joint): Triple {
  let [x, y, z] = [point[0] - xyz[0], point[1] - xyz[1], point[2] - xyz[2]];
  [x, y] = rotate(x, y, -yaw);
  [z, x] = rotate(z, x, -pitch);
  [y, z] = rotate(y, z, -roll);
  return [x, y, z];
}

function rotate(a: number, b: number, angle: number): [number, number] {
  return [a * Math.cos(angle) - b * Math.sin(angle), a * Math.sin(angle) + b * Math.cos(angle)];
}
