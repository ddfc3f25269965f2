import { availableParallelism } from "node:os";
import { relative } from "node:path";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";
import { ALONE, LONGEST_FIRST, MOCKING, SIMULATIONS, UNITS } from "./test/support/suites.js";

const cores = availableParallelism();

class LongestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => {
      const place = LONGEST_FIRST.indexOf(relative(this.ctx.config.root, moduleId));
      return place < 0 ? LONGEST_FIRST.length : place;
    };
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

const common = {
  testTimeout: 120_000,
  hookTimeout: 120_000,
  expect: { poll: { timeout: 30_000 } },
};
/** Node loads the build itself, which is quicker than through Vite, and runs quicker too. */
const onTheBuild = { ...common, server: { deps: { external: [/\/dist\//] } } };
/** Every Node process would read these certificates as it starts, and none of these needs them. */
const offline = { env: { NODE_EXTRA_CA_CERTS: "" } };
/** A new worker for each file would load, and then optimise, the same modules again. */
const sharedWorkers = {
  isolate: false,
  setupFiles: "test/support/clear-timers.js",
  restoreMocks: true,
  unstubEnvs: true,
};
/** An end-to-end test waits for about half of its time, so there are more of them than cores. */
const together = { sequence: { groupOrder: 2 }, maxWorkers: Math.min(2 * cores, 8) };

const project = (name, test) => ({ test: { name, ...test } });

// The groups run one after the other. A file that suites.js does not name is an end-to-end test.
export default defineConfig({
  test: {
    sequence: { sequencer: LongestFirst },
    projects: [
      project("unit", {
        ...onTheBuild,
        include: UNITS,
        exclude: [...MOCKING, ...ALONE],
        sequence: { groupOrder: 1 },
        maxWorkers: cores,
        ...sharedWorkers,
      }),
      project("end-to-end", {
        ...onTheBuild,
        ...offline,
        ...together,
        ...sharedWorkers,
        include: ["test/**/*.test.{ts,js}"],
        exclude: ["**/node_modules/**", ...UNITS, ...MOCKING, ...SIMULATIONS, ...ALONE],
      }),
      project("simulation", {
        ...onTheBuild,
        ...offline,
        ...together,
        include: SIMULATIONS,
        setupFiles: "test/support/low-priority.js",
        // They allocate quickly, and a large young generation is collected less often.
        execArgv: ["--min-semi-space-size=64", "--max-semi-space-size=64"],
        testTimeout: 900_000,
      }),
      project("mocking", { ...common, ...together, include: MOCKING }),
      project("alone", {
        ...onTheBuild,
        include: ALONE,
        sequence: { groupOrder: 3 },
        maxWorkers: 1,
      }),
    ],
  },
});
