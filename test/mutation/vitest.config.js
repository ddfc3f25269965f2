// Stryker runs a few unit tests in one worker, so it needs none of the groups of the main config.
export default { test: { include: ["src/**/*.test.ts"], testTimeout: 120_000 } };
