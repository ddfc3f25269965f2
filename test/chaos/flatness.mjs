/** By how much a size may grow from the first third of the steady time to the last. */
const GROWTH = 1.1;
/** The log is reused from its start, and the manual gives it about 64 MB. */
const LONGEST_LOG_MEGABYTES = 80;
const LEAST_SAMPLES = 15;
/** Retention runs every 10 s. */
const PRUNING_MS = 10_000;

const median = (samples) =>
  samples.map(({ megabytes }) => megabytes).sort((a, b) => a - b)[samples.length >> 1];

/**
 * For each process and each measure of the disk: `{name, early, late, replaced, flat}`. The steady time begins
 * once retention has removed the first half of the run. A run that is too short for it gives none.
 */
export function flatnessIn({ of }) {
  const [[run], [settled]] = [of("run"), of("settled")];
  const steady = of("size").filter(({ at }) => at > settled?.at + run.retentionMs + PRUNING_MS);
  return [...new Set(steady.map(({ name }) => name))].flatMap((name) => {
    const samples = steady.filter((sample) => sample.name === name);
    if (samples.length < LEAST_SAMPLES) return [];
    const third = Math.floor(samples.length / 3);
    const [early, late] = [median(samples.slice(0, third)), median(samples.slice(-third))];
    const replaced = new Set(samples.map(({ pid }) => pid)).size - 1;
    const most = name === "write-ahead log" ? LONGEST_LOG_MEGABYTES : early * GROWTH;
    return { name, early, late, replaced, flat: late <= most };
  });
}
