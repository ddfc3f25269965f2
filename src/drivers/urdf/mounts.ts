import type { Mount } from "../../protocol/sensors.js";
import type { Transform } from "../ros2/messages.js";
import { compose, IDENTITY, inverse, levelMountOf } from "../ros2/transforms.js";
import type { Joint } from "./joint.js";
import type { Urdf } from "./urdf.js";

/** Where a sensor's link sits on the base's, through every joint between them. */
export function fixedTransform(urdf: Urdf, frame: string, baseFrame: string): Transform {
  const chains = urdf.between(frame, baseFrame);
  if (!chains?.flat().every((joint) => joint.type() === "fixed")) {
    throw urdf.refusal(`no chain of fixed joints joins "${frame}" to "${baseFrame}"`);
  }
  const [aboveFrame, aboveBase] = chains;
  return compose(inverse(transformUp(aboveBase)), transformUp(aboveFrame));
}

/** The same for a lidar, which must be level. */
export function mountOf(urdf: Urdf, frame: string, baseFrame: string): Mount {
  const mount = levelMountOf(fixedTransform(urdf, frame, baseFrame));
  if (!mount) throw urdf.refusal(`"${frame}" is tilted, and a lidar must be level`);
  return mount;
}

/** Where the lowest link of a chain is in the highest, with every joint at zero. */
export function transformUp(chain: Joint[]): Transform {
  return chain.reduce((below, joint) => compose(joint.origin(), below), IDENTITY);
}
