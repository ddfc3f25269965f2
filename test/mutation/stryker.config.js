// `npm run mutation`. A mutant that survives fails the run. One that changes no behaviour is
// marked in the source, with the reason.
export default {
  mutate: ["src/safety/**/*.ts", "src/geometry/**/*.ts", "!src/**/*.test.ts"],
  // Only these folders' own unit tests are copied, so only they can kill a mutant.
  ignorePatterns: [
    "**",
    "!src/safety/**",
    "!src/geometry/**",
    "!src/protocol/*.ts",
    "src/protocol/*.test.ts",
    "!test/support/base.js",
    "!test/support/depth.js",
    "!test/support/lidar.js",
    "!/package.json",
    "!test/mutation/vitest.config.js",
  ],
  plugins: [import.meta.resolve("@stryker-mutator/vitest-runner")],
  testRunner: "vitest",
  vitest: { configFile: "test/mutation/vitest.config.js" },
  concurrency: 1,
  // A mutant's tests take well under a second. The rest is room for a busy machine.
  timeoutMS: 8000,
  reporters: ["clear-text", "progress-append-only"],
  clearTextReporter: { reportTests: false, logTests: false, allowColor: false },
  thresholds: { high: 100, low: 100, break: 100 },
};
