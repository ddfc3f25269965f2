// The planner beside node-llama-cpp's function calling: one model, the same tools, and each
// instruction given to both in turn, after one that warms both. The time is from instruction to
// checked plan. The peer has worked examples, is not timed for its closing words, and is right
// whenever it answers in prose and no motion is expected. Instructions with a condition are left
// out, since the peer writes no program that could be run in several worlds.
//
// INTERLOCK_TEST_MODEL names the GGUF file, INTERLOCK_BENCH_THREADS the threads of each side,
// INTERLOCK_BENCH_SET the set ("scored") and INTERLOCK_BENCH_CASES how many of it to take.
import {
  isRight,
  planningContextOf,
  readCases,
  sampleRobot,
} from "../../dist/agents/planner/evaluation.js";
import { percentile, time } from "../measure.mjs";
import { startFunctionCalling } from "../peers/function-calling.mjs";
import { startPlanner } from "../planning.mjs";

const PEER = "function calling";

async function compare(cases, sides, robot) {
  const trials = { ours: [], peer: [] };
  for (const [index, sample] of [{ text: "turn left" }, ...cases].entries()) {
    for (const [side, plan] of Object.entries(sides)) {
      let answer;
      const ms = await time(async () => {
        answer = await plan(sample);
      });
      // The peer's prose is not read: it counts as right wherever no motion is expected.
      const right = answer.kind === "prose" ? !!sample.kinds : await isRight(sample, answer, robot);
      // The first evaluates each side's fixed prompt.
      if (index > 0) trials[side].push({ ms, right, isPlan: answer.kind === "plan" });
      console.error(JSON.stringify({ index, side, ms: Math.round(ms), right, ...answer }));
    }
  }
  return trials;
}

function rowsOf({ ours, peer }, label) {
  const median = (trials) =>
    percentile(
      trials.map(({ ms }) => ms),
      0.5,
    ) ?? 0;
  const bothPlanned = (_, i) => ours[i].isPlan && peer[i].isPlan;
  const row = (name, unit, measure, target) => ({
    ...{ name: `${name}; ${label}`, unit, value: measure(ours), target },
    peer: { name: PEER, value: measure(peer) },
  });
  const errors = (trials) => trials.filter(({ right }) => !right);
  return [
    row("errors", "errors", (trials) => errors(trials).length, { atMost: 0.5 }),
    row(
      "errors that are plans",
      "plans",
      (trials) => errors(trials).filter(({ isPlan }) => isPlan).length,
    ),
    row("median time", "ms", median, { atMost: 1 / 3 }),
    row("median time where both plan", "ms", (trials) => median(trials.filter(bothPlanned)), {
      atMost: 1 / 3,
    }),
  ];
}

export default async function run() {
  const { INTERLOCK_BENCH_CASES = 20, INTERLOCK_BENCH_SET = "scored" } = process.env;
  const cases = readCases(INTERLOCK_BENCH_SET)
    .filter(({ worlds }) => !worlds)
    .slice(0, Number(INTERLOCK_BENCH_CASES));
  const robot = sampleRobot();
  const { file, threads, label, plan, stop } = startPlanner();
  const peer = await startFunctionCalling({ file, threads, robot });
  try {
    for (const sample of cases) sample.context = await planningContextOf(sample, robot, plan);
    const ours = ({ text, context = robot }) => plan(text, context);
    const trials = await compare(cases, { ours, peer: peer.plan }, robot);
    return rowsOf(trials, `${cases.length} of ${INTERLOCK_BENCH_SET}, ${label}`);
  } finally {
    await Promise.all([stop(), peer.stop()]);
  }
}
