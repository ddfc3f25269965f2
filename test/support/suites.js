// Which test files may run beside which. vitest.config.js gives each list its settings.
import { readdirSync, readFileSync } from "node:fs";

const root = new URL("../../", import.meta.url);
const testFiles = ["src", "test"]
  .flatMap((top) => readdirSync(new URL(top, root), { recursive: true }).map((f) => `${top}/${f}`))
  .filter((file) => /\.test\.[jt]s$/.test(file) && !file.includes("node_modules"));
const filesWith = (pattern) =>
  testFiles.filter((file) => pattern.test(readFileSync(new URL(file, root), "utf8")));

/** They start no gateway process, and so do not wait. */
export const UNITS = [
  "src/**/*.test.ts",
  "test/*interleavings.test.ts",
  "test/teamwork/{budgets,context,documents,negotiation,suspended-tasks}.test.js",
  "test/teamwork/{workflow-files,workflows}.test.js",
];

/** They call `vi.mock`, which needs a worker of its own, with every module loaded through Vite. */
export const MOCKING = filesWith(/\bvi\.mock\(/);

/** They only compute, and no result depends on the real clock. They run at a low priority. */
export const SIMULATIONS = [
  "test/{depth-trips,driver-habits,hard-cases,imperfect-robot,other-bases}.test.js",
  "test/{guard-properties,mission-properties,recorded-scans,simulate}.test.js",
];

/** By the variable that provides a part of the system: what marks a file that uses the part. */
const PARTS = {
  ROS_DISTRO: /ros\/environment\.js/,
  INTERLOCK_TEST_MODEL: /\bNEEDS_MODEL\b/,
  INTERLOCK_TEST_VISION_MODEL: /\bVISION_MODEL\b/,
  INTERLOCK_TEST_DEBIAN_ROOT: /debian-box\.js/,
  INTERLOCK_TEST_NPM_INSTALL: /INTERLOCK_TEST_NPM_INSTALL/,
};

/**
 * They run last, one at a time: tests on ROS time a stop, and a model or an install takes every
 * core. Where a file's part is missing, what is left of it is an ordinary end-to-end test.
 */
export const ALONE = Object.entries(PARTS).flatMap(([variable, mark]) =>
  process.env[variable] ? filesWith(mark) : [],
);

/**
 * These start first, so that none of them is left to run by itself at the end. The simulations are
 * spread among them, to use the time in which the others wait for a robot.
 */
export const LONGEST_FIRST = [
  "test/interleavings.test.ts",
  "test/teamwork/negotiation.test.js",
  "test/guard-properties.test.js",
  "test/page/flows.test.js",
  "test/teamwork/examples.test.js",
  "test/planning.test.js",
  "test/page/screens.test.js",
  "test/page/trust.test.js",
  "test/clients.test.js",
  "test/manual/examples.test.js",
  "test/simulate.test.js",
  "test/restart.test.js",
  "test/motion.test.js",
  "test/host/clock.test.js",
  "test/imperfect-robot.test.js",
  "test/arm.test.js",
  "test/gateway.test.js",
  "test/demo.test.js",
  "test/hard-cases.test.js",
  "test/teamwork/kills.test.js",
];
