import { reachOf, signedDistance } from "../../geometry/polygon.js";
import type { BaseProfile } from "../../protocol/profile.js";

/** A test for whether a point of the base's frame is in its footprint or one of its masks. */
export function ownBodyOf({ footprint, masks }: BaseProfile): (x: number, y: number) => boolean {
  const outlines = [footprint, ...masks];
  const reach = Math.max(...outlines.map(reachOf));
  return (x, y) =>
    // Stryker disable next-line ConditionalExpression,EqualityOperator: a short cut for far points.
    x * x + y * y < reach * reach && outlines.some((outline) => signedDistance(outline, x, y) < 0);
}
