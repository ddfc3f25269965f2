// The planner on the model that INTERLOCK_TEST_MODEL names, for the suites that score it.
import { availableParallelism, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { pino } from "pino";
import { Planner } from "../dist/agents/planner/planner.js";
import { COMMON_PREAMBLE } from "../dist/agents/planner/preamble.js";
import { modelSections } from "../dist/config/sections/model.js";
import { Models } from "../dist/inference/models.js";
import { systemClock } from "../dist/protocol/clock.js";
import { Missing } from "./measure.mjs";

export function startPlanner() {
  const { INTERLOCK_TEST_MODEL: file, INTERLOCK_BENCH_THREADS, INTERLOCK_TEST_CACHE } = process.env;
  if (!file) throw new Missing("set INTERLOCK_TEST_MODEL to a GGUF file");
  const threads = Number(INTERLOCK_BENCH_THREADS ?? Math.max(1, availableParallelism() - 1));
  const settings = { ggufFile: file, threads, parallel: 1, timeout: 3600 };
  const models = new Models({
    config: { model: modelSections.model.parse(settings) },
    // The evaluated preamble is kept there from one run to the next.
    folder: { root: join(INTERLOCK_TEST_CACHE ?? tmpdir(), "interlock-bench-planner") },
    clock: systemClock,
    log: pino({ enabled: false }),
  });
  models.warm = COMMON_PREAMBLE;
  const planner = new Planner(models);
  return {
    ...{ file, threads, label: `${basename(file, ".gguf")}, threads: ${threads}` },
    plan: (text, context) => planner.plan(text, context, { session: "bench" }),
    stop: () => models.stop(),
  };
}
