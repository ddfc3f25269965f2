/**
 * A faster Math.atan2, accurate to 0.00002 rad, for the many rays of a point cloud. The polynomial
 * is from Abramowitz and Stegun's handbook.
 */
export function quickAngle(y: number, x: number): number {
  const across = Math.abs(y);
  const along = Math.abs(x);
  // At the origin this is 0 / 0.
  const t = Math.min(across, along) / Math.max(across, along) || 0;
  const s = t * t;
  const flat = t * (0.999866 + s * (-0.3302995 + s * (0.180141 + s * (-0.085133 + s * 0.0208351))));
  // Stryker disable next-line EqualityOperator: on the diagonal both are the same.
  const ahead = across > along ? Math.PI / 2 - flat : flat;
  const angle = x < 0 ? Math.PI - ahead : ahead;
  return y < 0 ? -angle : angle;
}
