import { readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { HICCUP_MS } from "../../dist/safety/timing.js";
import { startTeam } from "../support/fixtures.js";
import { processesOf } from "../support/ros/robot.js";

const SHIFTING_CLOCK = new URL("../chaos/shifting-clock.mjs", import.meta.url);
const SECONDS = 6;
const clockIs = (ok) => (state) => state.health.some((c) => c.name === "clock" && c.ok === ok);

/** A team whose processes, and nothing else on this machine, take the next jump at `jump`. */
async function startWithShiftingClock() {
  const team = await startTeam(
    { ada: {}, bo: {} },
    {
      settings: { "approvals.timeout": SECONDS, "health.interval": 0.1 },
      run: { env: { NODE_OPTIONS: `--import=${SHIFTING_CLOCK}` } },
    },
  );
  const { hub, motion } = processesOf(team.gateway);
  async function jump({ toSetClock }) {
    for (const pid of [hub, motion]) process.kill(pid, "SIGUSR2");
    await team.ada.seesState(clockIs(toSetClock));
  }
  return { ...team, jump };
}

test("a clock that jumps to 1970 and back mid-motion extends no approval or grant, and prunes nothing", async () => {
  const { gateway, ada, bo, jump } = await startWithShiftingClock();
  const read = (name) => readFileSync(join(gateway.dir, name), "utf8");
  /** The checkpoint moves on in the same round that prunes. */
  async function housekeepingRuns() {
    const before = read("audit-checkpoint.json");
    await ada.call("no_such_tool");
    await expect.poll(() => read("audit-checkpoint.json")).not.toBe(before);
  }

  await ada.send({ to: "bo" });
  const card = await ada.request("turn", { angle: 1 });
  await ada.approvalOf(card);
  const until = new Date(Date.now() + SECONDS * 1000).toISOString();
  await gateway.api("/grants", { agent: "ada", tools: ["drive"], until });
  // It outlasts the card's 6 s and the next round of housekeeping, which is at most 10 s later.
  const motion = await bo.request("drive", { distance: 1.5, speed: 0.085 });
  await gateway.approve(await bo.approvalOf(motion));
  await bo.seesState(({ moving }) => moving);

  await jump({ toSetClock: false });
  const [{ secondsLeft }] = (await gateway.api("/approvals")).body;
  expect(secondsLeft).toBeLessThan(SECONDS);
  expect((await gateway.api("/grants")).body).toHaveLength(1);
  // Both end while the wall clock still says that they have decades left.
  expect(await ada.final(card)).toMatchObject({ code: "expired" });
  await expect.poll(async () => (await gateway.api("/grants")).body).toEqual([]);
  await ada.send({ to: "bo" });
  await housekeepingRuns();

  await jump({ toSetClock: true });
  const { moving } = (await gateway.api("/status")).body;
  expect(await bo.final(motion)).toMatchObject({ outcome: "succeeded" });
  expect(moving).toBe(true);
  expect((await gateway.api("/status")).body.pose.x).toBeCloseTo(1.5, 1);
  const sentAt = new Date().toISOString();
  expect(
    await ada.approvalOf(await ada.request("drive", { distance: -0.1 }, { sentAt })),
  ).toBeTruthy();
  await housekeepingRuns();

  await gateway.kill();
  const db = new Database(join(gateway.dir, "interlock.db"));
  for (const table of ["messages", "audit"]) {
    const sql = `SELECT count(*) AS kept, max(seq) AS written, min(at) AS oldest FROM ${table}`;
    const { kept, written, oldest } = db.prepare(sql).get();
    expect(new Date(oldest).getUTCFullYear()).toBe(1970);
    expect(kept).toBe(written);
  }
  db.close();
  expect(await gateway.json(["audit", "verify"])).toMatchObject({ ok: true });
});

test("a clock that jumps to 1970 mid-motion does not extend the lease of a hub that hangs", async () => {
  const { gateway, ada, jump } = await startWithShiftingClock();
  const id = await ada.request("drive", { distance: 1.8, speed: 0.2 });
  await gateway.approve(await ada.approvalOf(id));
  await ada.seesState(({ moving }) => moving);
  await jump({ toSetClock: false });

  const before = (await gateway.api("/status")).body.pose.x;
  gateway.process.kill("SIGSTOP");
  // The hang itself: a base that drove on would cover 0.7 m in it.
  await new Promise((resolve) => setTimeout(resolve, HICCUP_MS + 500));
  gateway.process.kill("SIGCONT");
  expect(await ada.final(id)).toMatchObject({ code: "interrupted" });
  const { pose } = await ada.seesState(({ moving }) => !moving);
  expect(pose.x - before).toBeLessThan(0.3);
});
