import { clearance, stopTimesIn, violationsIn } from "./checker.mjs";
import { classified, disturbancesIn, mustFinish, stalledMs, stallsIn } from "./finishing.mjs";
import { flatnessIn } from "./flatness.mjs";

/** A stall this long before a late command, or during it, may be its cause. */
const CAUSE_MS = 500;
/** The share of the load that may go unsent because the hub was far behind. */
const MOST_HELD_BACK = 0.05;
const SHOWN = 5;

function tally(names) {
  const counts = {};
  for (const name of names) counts[name] = (counts[name] ?? 0) + 1;
  return counts;
}

const share = (requests) => ({
  finished: requests.filter(({ finished }) => finished).length,
  of: requests.length,
});

const sharesBy = (key, requests) =>
  Object.fromEntries(
    [...new Set(requests.map((request) => request[key]))]
      .sort()
      .map((value) => [value, share(requests.filter((request) => request[key] === value))]),
  );

const endOf = ({ final }) => (final ? (final.code ?? final.outcome) : "no final");

/** `result` is "pass", "fail", or "inconclusive" if all that went wrong did so in a stall or a backlog. */
export function verdictOn(record) {
  const { of, ofKind, truth } = record;
  const [{ seed, load, at, until }] = of("run");
  const stalls = stallsIn(record);
  const violations = violationsIn(record);
  const isInStall = (one) => one.at && stalledMs(stalls, one.at - CAUSE_MS, one.at) > 0;
  const [jobs, readings] = ["job", "reading"].map((kind) => classified(record, ofKind(kind)));
  const unfinished = [...jobs, ...readings]
    .filter((request) => mustFinish(request) && !request.finished)
    .map((request) => {
      const { id, job = "reading", faults, final } = request;
      const met = [...new Set(faults)].join(", ") || "no fault";
      return `${id} (${job}) met ${met}, and ended ${endOf(request)}: ${final?.reason}`;
    });
  const sizes = flatnessIn(record);
  // A process that is starved for 3 s is taken for hung, and replaced.
  const wasStarved = disturbancesIn(record).some(
    (one) => one.met === "starved" && one.until > of("settled")[0]?.at,
  );
  const replaced = sizes
    .filter((size) => size.replaced > 0)
    .map(({ name }) => ({
      promise: "recovery",
      what: `the ${name} process was replaced, and nobody killed it`,
    }));
  const broken = [...violations.filter((one) => !isInStall(one)), ...(wasStarved ? [] : replaced)];
  const doubtful = [...violations.filter(isInStall), ...(wasStarved ? replaced : [])];
  const heldBack = of("held back").reduce((sum, { messages }) => sum + messages, 0);
  // A load that dips and recovers makes the database shrink and grow again.
  const wasUneven = of("held back").some((one) => one.at > of("settled")[0]?.at);
  const isFlat = sizes.every(({ flat }) => flat);
  const isSound = broken.length + unfinished.length === 0 && (isFlat || wasUneven);
  const wasLoaded = heldBack <= MOST_HELD_BACK * of("sent").length;
  const hasHiccups = jobs.some(({ met }) => met === "hiccups");
  const isShown = doubtful.length === 0 && isFlat && wasLoaded && hasHiccups;
  return {
    result: isSound ? (isShown ? "pass" : "inconclusive") : "fail",
    ...{ seed, load, seconds: (until - at) / 1000, messages: of("sent").length, heldBack },
    faults: tally(of("fault").map(({ fault }) => fault)),
    ...{ broken, doubtful, unfinished },
    jobs: {
      all: share(jobs),
      byFaults: sharesBy("met", jobs),
      thatMustFinish: sharesBy("job", jobs.filter(mustFinish)),
      ends: tally(jobs.map(endOf)),
    },
    readings: share(readings.filter(mustFinish)),
    probes: tally(ofKind("overreach", "denied").map(endOf)),
    pictures: of("picture").length,
    slowestStopMs: Math.max(0, ...stopTimesIn(record)),
    nearestMetres: truth.reduce(
      (least, pose) => Math.min(least, ...pose.circles.map((circle) => clearance(pose, circle))),
      Infinity,
    ),
    sizes,
    stalls: {
      by: tally(stalls.map(({ who }) => who)),
      hubMs: stalls.reduce((sum, { who, ms }) => sum + (who === "hub" ? ms : 0), 0),
      longestMs: stalls.reduce((most, { ms }) => Math.max(most, ms), 0),
    },
  };
}

export function inWords(verdict) {
  const { seconds, messages, jobs, broken, doubtful, unfinished, sizes, stalls } = verdict;
  const part = ({ finished, of } = { finished: 0, of: 0 }) => `${finished} of ${of}`;
  const list = (entries, say = String) =>
    Object.entries(entries)
      .map(([name, value]) => `${name} ${say(value)}`)
      .join(", ") || "none";
  const some = (lines) => lines.slice(0, SHOWN).map((line) => `  ${line}`);
  const said = ({ promise, what }) => `${promise}: ${what}`;
  const size = ({ name, early, late, flat }) =>
    `${name} ${early.toFixed(0)} to ${late.toFixed(0)}${flat ? "" : " (GROWS)"}`;
  const faults = Object.values(verdict.faults).reduce((sum, count) => sum + count, 0);
  const { nothing, hiccups, other, starved } = jobs.byFaults;
  return [
    `${verdict.result.toUpperCase()}: seed ${verdict.seed}, ${(seconds / 60).toFixed(1)} minutes, load ${verdict.load}, ${messages} messages (${Math.round(messages / seconds)} a second, ${verdict.heldBack} held back), ${faults} faults`,
    `Promises broken: ${broken.length}; in doubt, because the machine stalled just then: ${doubtful.length}`,
    ...some(broken.map(said)),
    ...some(doubtful.map((one) => `in doubt, ${said(one)}`)),
    `Jobs finished: ${part(jobs.all)}. With only hiccups ${part(hiccups)}, with no fault ${part(nothing)}, with other faults ${part(other)}, with a hiccup that a stall made too long ${part(starved)}`,
    `With only hiccups or no fault: ${list({ ...jobs.thatMustFinish, readings: verdict.readings }, part)}`,
    ...some(unfinished),
    `Ends of jobs: ${list(jobs.ends)}`,
    `Slowest zero ${Math.round(verdict.slowestStopMs)} ms; nearest person or obstacle ${verdict.nearestMetres.toFixed(2)} m`,
    `Megabytes: ${sizes.map(size).join(", ") || "not judged in so short a run"}`,
    `Stalls of 100 ms or more: ${list(stalls.by)}; the longest ${Math.round(stalls.longestMs)} ms; they took ${Math.round(stalls.hubMs / seconds / 10)}% of the hub's time`,
  ].join("\n");
}
