// The planner beside node-llama-cpp's function calling: one model, the same tools, and each
// instruction of the scored half given to both in turn, after one that warms both. The time is from
// instruction to checked plan. The peer has worked examples, is not timed for its closing words, and
// is right whenever it answers in prose and no motion is expected.
//
// INTERLOCK_TEST_MODEL names the GGUF file, INTERLOCK_BENCH_THREADS the threads of each side, and
// INTERLOCK_BENCH_CASES how many of the 103 instructions to take.
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { pino } from "pino";
import {
  isRight,
  planningContextOf,
  readCases,
  sampleRobot,
} from "../../dist/agents/planner/evaluation.js";
import { Planner } from "../../dist/agents/planner/planner.js";
import { modelSections } from "../../dist/config/sections/model.js";
import { Models } from "../../dist/inference/models.js";
import { systemClock } from "../../dist/protocol/clock.js";
import { Missing, percentile, time } from "../measure.mjs";
import { startFunctionCalling } from "../peers/function-calling.mjs";

const PEER = "function calling";

/** The peer's prose is not read: it counts as right wherever no motion is expected. */
const isPeerRight = (sample, answer) =>
  answer.kind === "prose" ? sample.kinds !== undefined : isRight(sample, answer);

async function compare(cases, sides) {
  const trials = { ours: [], peer: [] };
  for (const [index, sample] of [{ text: "turn left" }, ...cases].entries()) {
    for (const [side, plan] of Object.entries(sides)) {
      const trial = { sample };
      trial.ms = await time(async () => {
        trial.answer = await plan(sample);
      });
      // The first evaluates each side's fixed prompt.
      if (index > 0) trials[side].push(trial);
      console.error(JSON.stringify({ index, side, ms: Math.round(trial.ms), ...trial.answer }));
    }
  }
  return trials;
}

function rowsOf({ ours, peer }, label) {
  const errors = (trials, right) => trials.filter(({ sample, answer }) => !right(sample, answer));
  const [ourErrors, peerErrors] = [errors(ours, isRight), errors(peer, isPeerRight)];
  const plans = (trials) => trials.filter(({ answer }) => answer.kind === "plan");
  const median = (trials) =>
    percentile(
      trials.map(({ ms }) => ms),
      0.5,
    );
  const bothPlanned = (_, i) => [ours[i], peer[i]].every(({ answer }) => answer.kind === "plan");
  const invalid = ours.filter(({ answer }) => answer.text?.includes("plan grammar"));
  const rejected = peerErrors.filter(({ answer }) => answer.kind === "refusal");
  const share = (wrong) => 100 * (1 - wrong.length / ours.length);
  const row = (name, unit, value, peerValue, target) => ({
    ...{ name: `${name}; ${label}`, unit, value, target },
    peer: peerValue === undefined ? undefined : { name: PEER, value: peerValue },
  });
  return [
    row("invalid outputs", "outputs", invalid.length, undefined, { atMost: 0 }),
    row(`invalid calls of ${PEER}`, "outputs", rejected.length),
    row("exactly right", "%", share(ourErrors), undefined, { atLeast: 90 }),
    row("errors", "errors", ourErrors.length, peerErrors.length, { atMost: 0.5 }),
    row("errors that are plans", "plans", plans(ourErrors).length, plans(peerErrors).length),
    row("median time", "ms", median(ours), median(peer), { atMost: 0.5 }),
    row(
      "median time where both plan",
      "ms",
      ...[ours, peer].map((t) => median(t.filter(bothPlanned)) ?? 0),
      { atMost: 0.5 },
    ),
  ];
}

export default async function run() {
  const {
    INTERLOCK_TEST_MODEL: file,
    INTERLOCK_BENCH_CASES = 20,
    INTERLOCK_BENCH_THREADS,
  } = process.env;
  if (!file) throw new Missing("set INTERLOCK_TEST_MODEL to a GGUF file");
  const threads = Number(INTERLOCK_BENCH_THREADS ?? Math.max(1, availableParallelism() - 1));
  const cases = readCases("scored").slice(0, Number(INTERLOCK_BENCH_CASES));
  const robot = sampleRobot();
  const root = mkdtempSync(join(tmpdir(), "interlock-"));
  const model = modelSections.model.parse({
    ggufFile: file,
    threads,
    parallel: 1,
    contextTokens: 2048,
    timeout: 3600,
  });
  const peer = await startFunctionCalling({ file, threads, robot });
  const models = new Models({
    config: { model },
    folder: { root },
    clock: systemClock,
    log: pino({ enabled: false }),
  });
  const planner = new Planner(models);
  try {
    const trials = await compare(cases, {
      ours: (sample) =>
        planner.plan(sample.text, planningContextOf(sample, robot), { session: "bench" }),
      peer: peer.plan,
    });
    return rowsOf(
      trials,
      `${cases.length} instructions, ${basename(file, ".gguf")}, threads: ${threads}`,
    );
  } finally {
    await Promise.all([models.stop(), peer.stop()]);
    rmSync(root, { recursive: true });
  }
}
