import { execFile, spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { describeWith } from "../support/needs.js";
import { ROS } from "../support/ros/environment.js";
import { PASSING, RESTARTING } from "./faults.mjs";
import { SABOTAGE, sabotaged } from "./sabotage.mjs";

const RUN = fileURLToPath(new URL("run.mjs", import.meta.url));
const LONG = 600_000;

const run = (...args) =>
  new Promise((resolve) =>
    execFile(process.execPath, [RUN, ...args], (error, stdout, stderr) =>
      resolve({ failed: !!error, stdout, stderr }),
    ),
  );

test.each(Object.keys(SABOTAGE))(
  "the edit that breaks Promise %s still fits the code",
  (promise) => {
    expect(sabotaged(promise)).toContain(SABOTAGE[promise][2]);
  },
);

const mayMount = spawnSync("unshare", ["--mount", "--map-root-user", "true"]).status === 0;

describeWith({ ...ROS, "a mount namespace": mayMount }, "chaos", () => {
  test("one round of every fault breaks no promise", { timeout: LONG }, async () => {
    const { failed, stdout, stderr } = await run("--minutes", "0");
    expect(failed, stdout + stderr).toBe(false);
    const { faults, motions } = JSON.parse(stdout);
    expect(Object.keys(faults).sort()).toEqual(Object.keys({ ...PASSING, ...RESTARTING }).sort());
    expect(motions.succeeded).toBeGreaterThan(0);
  });

  test("the checker notices a lease that never ends", { timeout: LONG }, async () => {
    expect((await run("--sabotage", "5")).stdout).toMatch(/Promise 5 broken: caught/);
  });
});
