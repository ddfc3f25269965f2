import { setTimeout as sleep } from "node:timers/promises";
import { gatewayFolder } from "../../dist/config/paths.js";
import { HistoryTable } from "../../dist/history/history-table.js";
import { openRecords } from "../../dist/identity/records.js";

const AGENTS = ["ada", "bob", "cyd", "dan", "eve"];
const ENDINGS = [
  ...Array(16).fill({ outcome: "succeeded" }),
  { outcome: "failed", code: "blocked", reason: "something is in the way" },
  { outcome: "stopped", code: "stopped", reason: "the robot was stopped", endedBy: ["olga"] },
  { outcome: "cancelled", code: "cancelled", reason: "it was cancelled" },
];

/** Adds ended jobs to the history in a gateway's folder, one every 20 s up to now. Call it before `start`. */
export function fillHistory(dir, count = 100_000) {
  const records = openRecords(gatewayFolder(dir));
  const table = new HistoryTable(records);
  const now = Date.now();
  const time = (job, seconds) =>
    new Date(now - (count - job) * 20_000 + seconds * 1000).toISOString();
  records.store.write((tx) => {
    for (let job = 0; job < count; job++) {
      const id = AGENTS[job % AGENTS.length];
      table.put(tx, {
        ...{ id: `filled-${job}`, kind: "job", session: "ops", task: `${id}/job-${job}` },
        ...{ at: time(job, 0), startedAt: time(job, 4), endedAt: time(job, 16) },
        askers: [{ id, owner: `${id}-owner` }],
        quotes: [{ by: id, text: `Take parcel ${job} to shelf ${job % 500}` }],
        what: `Go to shelf ${job % 500} at 0.4 m/s`,
        ...(job % 3 ? { approvedBy: ["olga"] } : { grants: [{ id: "9f3c2a1b", by: "olga" }] }),
        ...ENDINGS[job % ENDINGS.length],
      });
    }
  });
  records.store.close();
}

/** Resolves with the status once the robot's sensors all work. */
export async function untilSensing(gateway) {
  for (; ; await sleep(50)) {
    const { body } = await gateway.api("/status");
    if (body.fault === null) return body;
  }
}

/** The agent's drive sets off, is held by an obstacle, and is stopped by olga. The robot stays stopped. */
export async function driveIntoBlock(gateway, agent) {
  const { x, y, yaw } = (await untilSensing(gateway)).pose;
  // A blocked drive soon gives up, and the job must still be running when the stop comes.
  const mission = "try { drive({ distance: 2 }); } catch { wait({ seconds: 100 }); }";
  const id = await agent.goal({ mission, words: "Fetch the parcel" });
  const approval = await agent.approvalOf(id);
  const ahead = { x: x + 0.8 * Math.cos(yaw), y: y + 0.8 * Math.sin(yaw) };
  await gateway.api("/obstacles", { ...ahead, radius: 0.2 });
  await gateway.approve(approval);
  await agent.hears(({ body }) => body.waiting?.code === "blocked");
  await gateway.api("/stop", {});
  await agent.final(id);
}
