/** Metres. A sweep advances by at least this, so it can miss a dip of half as much. */
const FINEST_STEP = 0.005;
const ROUNDING = 1e-9;

/**
 * The last time at which `slackAt` is not yet negative, or Infinity if it lasts until `horizon`.
 * Slack is the metres of room beyond what must be kept clear. It changes by at most `speed` a
 * second, so the sweep can skip ahead by what is left of it.
 */
export function timeUntilContact(
  slackAt: (seconds: number) => number,
  speed: number,
  horizon: number,
  slackNow = slackAt(0),
): number {
  let slack = slackNow;
  for (let time = 0; time + Math.max(slack, 0) / speed < horizon; ) {
    const next = Math.min(horizon, time + Math.max(slack, FINEST_STEP) / speed);
    slack = slackAt(next);
    if (slack < -ROUNDING) return time;
    time = next;
  }
  return Number.POSITIVE_INFINITY;
}
