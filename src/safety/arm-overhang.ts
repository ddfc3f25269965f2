import { type Polygon, signedDistance } from "../geometry/polygon.js";

/** A part of the arm as seen from above, in the base's frame. */
export interface Disc {
  x: number;
  y: number;
  radius: number;
}

/** An arm that is stowed flush may sag or settle by this much. It is half the least margin. */
export const OVERHANG_TOLERANCE = 0.005;

/**
 * Metres by which the arm sticks out of the footprint, or undefined if it is stowed. The guard keeps
 * only the footprint clear. A disc that is not a number gives NaN, and so is never taken as stowed.
 */
export function overhangOf(arm: readonly Disc[], footprint: Polygon): number | undefined {
  const metres = arm.reduce(
    (most, { x, y, radius }) => Math.max(most, signedDistance(footprint, x, y) + radius),
    0,
  );
  return metres <= OVERHANG_TOLERANCE ? undefined : metres;
}
