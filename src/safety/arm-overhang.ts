import { type Polygon, signedDistance } from "../geometry/polygon.js";

/** A part of the arm as seen from above, in the base's frame. */
export interface Disc {
  x: number;
  y: number;
  radius: number;
}

/**
 * Metres by which an arm that is stowed flush with the footprint may sag outside it. This is half
 * of the smallest `base.margin` that the config accepts.
 */
export const OVERHANG_TOLERANCE = 0.005;

/**
 * Metres by which the arm sticks out of the footprint, or undefined if it is stowed. It matters
 * because the guard protects only the footprint. A NaN in any disc gives NaN, so a bad joint
 * reading never counts as stowed.
 */
export function overhangOf(arm: readonly Disc[], footprint: Polygon): number | undefined {
  const metres = arm.reduce(
    (most, { x, y, radius }) => Math.max(most, signedDistance(footprint, x, y) + radius),
    0,
  );
  return metres <= OVERHANG_TOLERANCE ? undefined : metres;
}
