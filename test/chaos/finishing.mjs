// Sorts requests by the faults that they met. That rests on the harness's record of what it did, and
// of when the machine stalled, and never on how a request ended.

/** The gateway rides through 3 s, counted from the last reading before the silence. */
const LONGEST_HICCUP_MS = 2700;
/** A snapshot waits 2 s, in which it must also subscribe to the camera. */
const LONGEST_FOR_CAMERA_MS = 1500;
/** A stall this near to the start or the end of a hiccup lengthens its silence. */
const NEAR_MS = 100;

const overlaps = (one, from, to) => one.at <= to && one.until >= from;

/** The stalls that the harness measured, and the gaps in the robot's own ticks. */
export function stallsIn({ of, truth }) {
  const gaps = truth.slice(1).map(({ at: until }, i) => {
    const { at } = truth[i];
    return { who: "robot's ticks", at, until, ms: until - at - 50 };
  });
  return [...of("stall"), ...gaps.filter(({ ms }) => ms >= 100)];
}

/** The longest stall between two times. */
export const stalledMs = (stalls, from, to) =>
  Math.max(0, ...stalls.filter((stall) => overlaps(stall, from, to)).map(({ ms }) => ms));

/** Each fault and stall, with `met` of "hiccups", "other" or "starved". */
export function disturbancesIn(record) {
  const stalls = stallsIn(record);
  const faults = record.of("fault").map(({ fault, hiccup, at, until }) => {
    const longest = /camera/.test(fault) ? LONGEST_FOR_CAMERA_MS : LONGEST_HICCUP_MS;
    const stalled = stalledMs(stalls, at - NEAR_MS, at) + stalledMs(stalls, until, until + NEAR_MS);
    const silence = until - at + stalled;
    const met = silence <= longest ? "hiccups" : "starved";
    return { fault, at, until, met: hiccup ? met : "other" };
  });
  const long = stalls.filter(({ ms }) => ms > LONGEST_FOR_CAMERA_MS);
  return [
    ...faults,
    ...long.map(({ at, until }) => ({ fault: "stall", at, until, met: "starved" })),
  ];
}

/**
 * Gives each request `faults`, and `met`: "nothing", "hiccups" if there were only those, "starved" if
 * a stall of the machine made more of one, and otherwise "other".
 */
export function classified(record, requests) {
  const disturbances = disturbancesIn(record);
  return requests.map((request) => {
    // One with no final is judged by its first moments, or any later kill would excuse it.
    const end = request.final?.at ?? request.at + LONGEST_HICCUP_MS;
    const own = disturbances.filter((one) => overlaps(one, request.at, end));
    const met = ["other", "starved", "hiccups"].find((kind) => own.some((one) => one.met === kind));
    const finished = request.final?.outcome === "succeeded";
    return { ...request, faults: own.map(({ fault }) => fault), met: met ?? "nothing", finished };
  });
}

export const mustFinish = ({ met }) => met === "nothing" || met === "hiccups";
