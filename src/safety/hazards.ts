import type { Point } from "../geometry/pose.js";
import { speedOf, type Velocity } from "../geometry/velocity.js";
import type { Problem } from "../protocol/problem.js";
import type { HazardInput, Side } from "../protocol/sensors.js";

const DIRECTIONS: Record<Side, Point> = {
  front: [1, 0],
  back: [-1, 0],
  left: [0, 1],
  right: [0, -1],
};

/**
 * An active hazard input: a hardware stop, a pressed bumper, a cliff, or a limit of the base's own,
 * such as the Create 3's limit on reversing.
 */
export interface Hazard extends HazardInput {
  problem: Problem;
}

export function hazardOf(input: HazardInput): Hazard {
  const { name, kind, side } = input;
  if (kind === "stop") {
    return { ...input, problem: { code: "stopped", reason: `the hardware stop "${name}" is on` } };
  }
  if (kind === "limit") {
    const reason = `the base is at its own limit "${name}", and will not move towards its ${side}`;
    return { ...input, problem: { code: "blocked", reason } };
  }
  const cause =
    kind === "bumper" ? `the bumper "${name}" is pressed` : `the sensor "${name}" sees a cliff`;
  const rule = side
    ? `so it may only back away from its ${side}`
    : `and ros.hazards.${name}.side is not set, so only a person's jog may move it`;
  return { ...input, problem: { code: "blocked", reason: `${cause}, ${rule}` } };
}

/**
 * A `limit` only forbids one direction of travel. Every other hazard means something has gone
 * wrong.
 */
export const isDanger = ({ kind }: HazardInput): boolean => kind !== "limit";

/**
 * Whether `velocity` is allowed while this hazard is active. On its own, the base may only drive
 * straight away from the hazard's side. A person who jogs it (`byHand`) can see what it touches, so
 * a jog may also slide along that side, or go in any direction if the side is not configured.
 */
export function allows({ kind, side }: Hazard, velocity: Velocity, byHand: boolean): boolean {
  if (kind === "stop") return false;
  if (!side) return byHand;
  const [x, y] = DIRECTIONS[side];
  const towards = x * velocity.x + y * velocity.y;
  if (kind === "limit") return towards <= 0;
  return velocity.yaw === 0 && (byHand ? towards <= 0 : towards === -speedOf(velocity));
}
