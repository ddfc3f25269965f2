/** `fraction` is 0.5 for the median. */
export function percentile(samples, fraction) {
  const sorted = Float64Array.from(samples).sort();
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * fraction))];
}

/** Milliseconds that `work` takes. */
export async function time(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Thrown by a suite that needs something which this machine lacks. */
export class Missing extends Error {}
