import { signedDistance } from "../geometry/polygon.js";
import { STILL, speedOf, type Velocity } from "../geometry/velocity.js";
import type { BaseProfile } from "../protocol/profile.js";
import { stoppingTime } from "./stopping.js";

/**
 * The most slide directions tested along each axis. Without a limit, a base whose centre lies on
 * the edge of its footprint would need endlessly many.
 */
const MOST_SLIDES = 16;

/** One worst case of braking: holding `motion` for `seconds` covers the same ground. */
export interface Extreme {
  motion: Velocity;
  seconds: number;
}

/**
 * Returns the worst cases of braking from `velocity`. A base's axes may come to rest at different
 * times, which takes it off the arc that it was driving. A motion along a single axis keeps its
 * course, so it has no such cases.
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
 * An omni base may finish braking along x before y, or the reverse. It can therefore stop anywhere
 * in the rectangle whose diagonal is the straight-line stop. These slides fan out to the
 * rectangle's two far sides, closely enough that no obstacle fits between their swept areas.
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
