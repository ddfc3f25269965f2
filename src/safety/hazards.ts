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

/** A hardware stop that is on, a bumper that is pressed, a cliff that is seen, or a limit. */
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

/** A limit only bars one way. Any other hazard means that something has gone wrong. */
export const isDanger = ({ kind }: HazardInput): boolean => kind !== "limit";

/**
 * Whether the base may move so while the hazard is active. By itself it may only go straight away
 * from a known side. A person who jogs it can see what it touches, so may also slide it along that
 * side, and may move it any way if the side is not known.
 */
export function allows({ kind, side }: Hazard, velocity: Velocity, byHand: boolean): boolean {
  if (kind === "stop") return false;
  if (!side) return byHand;
  const [x, y] = DIRECTIONS[side];
  const towards = x * velocity.x + y * velocity.y;
  if (kind === "limit") return towards <= 0;
  return velocity.yaw === 0 && (byHand ? towards <= 0 : towards === -speedOf(velocity));
}
