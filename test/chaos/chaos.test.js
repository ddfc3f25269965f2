import { execFile, spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { describeWith } from "../support/needs.js";
import { ROS } from "../support/ros/environment.js";
import { FAULTS } from "./faults.mjs";
import { SABOTAGE, sabotaged } from "./sabotage.mjs";

const RUN = fileURLToPath(new URL("run.mjs", import.meta.url));
const LONG = 900_000;

function run(...args) {
  const reports = mkdtempSync(join(tmpdir(), "interlock-"));
  onTestFinished(() => rmSync(reports, { recursive: true }));
  return new Promise((resolve) =>
    execFile(process.execPath, [RUN, "--reports", reports, ...args], (_, stdout, stderr) =>
      resolve({ reports, output: stdout + stderr }),
    ),
  );
}

test.each(Object.keys(SABOTAGE))("the edit of sabotage %s still fits the code", (name) => {
  expect(sabotaged(name)).toContain(SABOTAGE[name].edit[1]);
});

const mayMount = spawnSync("unshare", ["--mount", "--map-root-user", "true"]).status === 0;

describeWith({ ...ROS, "a mount namespace": mayMount }, "chaos", () => {
  test("one round of every fault breaks no promise, and hiccups end no job", {
    timeout: LONG,
  }, async () => {
    const { reports, output } = await run("--minutes", "0");
    expect(output).toContain("Kept in");
    const verdict = JSON.parse(
      readFileSync(join(reports, readdirSync(reports)[0], "verdict.json")),
    );
    expect(verdict, output).toMatchObject({ broken: [], doubtful: [], unfinished: [] });
    expect(Object.keys(verdict.faults).sort()).toEqual(Object.keys(FAULTS).sort());
    expect(verdict.jobs.all.finished).toBeGreaterThan(0);
  });

  test("the checker notices a lease that never ends, and a gateway that gives up", {
    timeout: LONG,
  }, async () => {
    const { output } = await run("--sabotage", "5+gives-up");
    expect(output).toMatch(/Sabotage 5: caught.*\nSabotage gives-up: caught/);
  });
});
