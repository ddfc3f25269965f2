import { signedDistance } from "../geometry/polygon.js";
import { STILL, speedOf, type Velocity } from "../geometry/velocity.js";
import type { BaseProfile } from "../protocol/profile.js";
import { stoppingTime } from "./stopping.js";

/** To each side. It bounds the work for a base whose centre is at the edge of its footprint. */
const MOST_SLIDES = 16;

/** A motion that covers a braking distance in `seconds`. */
export interface Extreme {
  motion: Velocity;
  seconds: number;
}

/**
 * The furthest that a base can stray from the arc of `velocity` as it brakes, if its axes do not
 * stop together. A motion along one axis has none, since it keeps its course.
 */
export function brakingExtremes(base: BaseProfile, velocity: Velocity): Extreme[] {
  const { x, y, yaw } = velocity;
  const braking = (motion: Velocity) => ({ motion, seconds: stoppingTime(base, motion, 0) });
  const straight = braking({ x, y, yaw: 0 });
  const slides = base.kind === "omni" && x * y !== 0 ? slidesOf(base, straight) : [];
  if (yaw === 0 || speedOf(velocity) === 0) return slides;
  const turn = braking({ ...STILL, yaw });
  if (!base.turningRadius) return [straight, turn, ...slides];
  // A car turns only as it rolls, so the most that it can do is to finish its turn at full lock.
  const rolling = (x < 0 ? -1 : 1) * Math.abs(yaw) * base.turningRadius;
  const seconds = Math.min(turn.seconds, (straight.seconds * x) / rolling);
  return [straight, { motion: { x: rolling, y: 0, yaw }, seconds }];
}

/**
 * An omni base may stop going ahead before it stops going sideways, or the other way round. So it
 * ends anywhere in the rectangle that has the straight stop for a diagonal. These slides lead to
 * the two far sides, so close together that nothing fits between their sweeps.
 */
function slidesOf({ footprint }: BaseProfile, { motion, seconds }: Extreme): Extreme[] {
  const spacing = -signedDistance(footprint, 0, 0);
  return (["x", "y"] as const).flatMap((axis) => {
    const length = Math.min(MOST_SLIDES, Math.ceil((Math.abs(motion[axis]) * seconds) / spacing));
    return Array.from({ length }, (_, i) => ({
      motion: { ...motion, [axis]: (motion[axis] * i) / length },
      seconds,
    }));
  });
}
