// Which test files may run beside which. vitest.config.js gives each list its settings.

/** They start no gateway process, and share their workers, so each must undo what it changes. */
export const UNITS = [
  "src/**/*.test.ts",
  "test/*interleavings.test.ts",
  "test/teamwork/{budgets,context,documents,negotiation,suspended-tasks}.test.js",
  "test/teamwork/{workflow-files,workflows}.test.js",
];

/** They call `vi.mock`, which needs a worker of its own, with every module loaded through Vite. */
export const MOCKING = ["src/http/page/address.test.ts", "test/host/write-ahead-log.test.js"];

/** They only compute, and no result depends on the real clock. They run at a low priority. */
export const SIMULATIONS = [
  "test/{depth-trips,driver-habits,hard-cases,imperfect-robot,other-bases}.test.js",
  "test/{guard-properties,mission-properties,recorded-scans,simulate}.test.js",
];

const { env } = process;
const provided = (part, files) => (part ? files : []);

/**
 * They run one at a time, last. On ROS they time a stop, a model takes every core, and so does an
 * install. Where a file's part is missing, what is left of it is an ordinary end-to-end test.
 */
export const ALONE = [
  ...provided(env.ROS_DISTRO, ["test/{ros-*,launch,page/ros,manual/tutorial,chaos/*}.test.js"]),
  ...provided(env.INTERLOCK_TEST_MODEL, [
    "test/{main-job,model-local,model-manual,model-server,teamwork/manual}.test.js",
  ]),
  ...provided(env.INTERLOCK_TEST_VISION_MODEL, ["test/cameras.test.js"]),
  ...provided(env.INTERLOCK_TEST_DEBIAN_ROOT, ["test/host/deb.test.js"]),
  ...provided(env.INTERLOCK_TEST_NPM_INSTALL, ["test/host/npm-install.test.js"]),
];

/** These start first, so that none of them is left to run by itself at the end. */
export const LONGEST_FIRST = [
  "test/interleavings.test.ts",
  "test/teamwork/negotiation.test.js",
  "test/guard-properties.test.js",
  "test/imperfect-robot.test.js",
  "test/page/flows.test.js",
  "test/teamwork/examples.test.js",
  "test/planning.test.js",
  "test/page/screens.test.js",
  "test/page/trust.test.js",
];
