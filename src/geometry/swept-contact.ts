/**
 * The smallest step of a sweep, in metres. A sweep can therefore miss an overlap of half as much.
 */
const FINEST_STEP = 0.005;
const ROUNDING = 1e-9;

/**
 * Finds the time of contact by conservative advancement. `slackAt` gives the metres of clearance
 * beyond what is required. That changes by at most `speed` metres a second, so the sweep can safely
 * skip ahead by slack / speed. Returns the last time before the slack turns negative, or Infinity
 * if it does not within `horizon`.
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
