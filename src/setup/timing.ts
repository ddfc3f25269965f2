import type { Reading } from "./replay.js";

/**
 * The range of a proposed timeout, in seconds. A busy box would miss a shorter one, and the config
 * refuses a longer one.
 */
const SHORTEST_TIMEOUT = 0.3;
export const LONGEST_TIMEOUT = 2;

/** Seconds. A reading that seems to take longer to arrive is stamped by a clock that is off. */
const LONGEST_DELAY = 1;

/** When a reading was measured and when it arrived, in milliseconds. */
export interface Arrival {
  at: number;
  arrivedAt: number;
}

export const quantileOf = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];

export const medianOf = (values: number[]) => quantileOf(values, 0.5);

export const scanArrivals = (readings: Reading[], lidar: string): Arrival[] =>
  readings.flatMap(({ scan, arrivedAt }) =>
    scan?.lidar === lidar ? { at: scan.at, arrivedAt } : [],
  );

export const sensorArrivals = (readings: Reading[], kind: "depth" | "range", name: string) =>
  readings.flatMap(({ [kind]: reading, arrivedAt }): Arrival[] =>
    reading?.sensor === name ? [{ at: reading.at, arrivedAt }] : [],
  );

export const odometryArrivals = (readings: Reading[]): Arrival[] =>
  readings.flatMap(({ odometry, arrivedAt }) => (odometry ? { at: odometry.at, arrivedAt } : []));

/** In seconds: a stream's period, and how old a reading usually and at worst is when the next comes. */
export function timingOf(arrivals: Arrival[]) {
  if (arrivals.length < 2) return undefined;
  const sinceLast = (time: keyof Arrival) =>
    arrivals.slice(1).map((next, index) => (next[time] - (arrivals[index] as Arrival).at) / 1000);
  const ages = sinceLast("arrivedAt");
  const [period, usualAge] = [periodOf(sinceLast("at")), medianOf(ages) as number];
  return {
    period,
    usualAge,
    isClockOff: usualAge - period > LONGEST_DELAY,
    // One hiccup in a short recording must not set the timeout.
    highAge: quantileOf(ages, 0.9) as number,
  };
}

/**
 * The mean gap, leaving out those where a message was lost. The median would not do, because a
 * driver on a timer alternates between two gaps.
 */
function periodOf(gaps: number[]): number {
  const longest = 1.6 * (medianOf(gaps) as number);
  const regular = gaps.filter((gap) => gap <= longest);
  return regular.reduce((sum, gap) => sum + gap, 0) / regular.length;
}

/**
 * Proposes a timeout that allows for one lost message and for the jitter seen. Undefined if the
 * timestamps are unusable.
 */
export function timeoutFor(arrivals: Arrival[]): number | undefined {
  const timing = timingOf(arrivals);
  if (!timing || timing.isClockOff) return undefined;
  const { period, usualAge, highAge } = timing;
  // A scan that is stamped at its first ray is two periods old when the next arrives.
  const byRate = Math.round(30 * period) / 10;
  const byAge = Math.ceil(10 * Math.max(usualAge + period, 1.25 * highAge)) / 10;
  return Math.min(LONGEST_TIMEOUT, Math.max(SHORTEST_TIMEOUT, byRate, byAge));
}

/** Like `timeoutFor`, but it falls back on the arrival times if the sensor's clock is off. */
export function timeoutOf({ arrivals }: { arrivals: number[] }, stamped: Arrival[]): number {
  const unstamped = arrivals.map((at) => ({ at, arrivedAt: at }));
  return timeoutFor(stamped) ?? timeoutFor(unstamped) ?? LONGEST_TIMEOUT;
}
