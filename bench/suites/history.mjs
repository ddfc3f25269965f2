// The history with 100,000 jobs, through the page's API, and what a replay costs the hub. Each
// query is the median of 9. The filter that matches nothing passes over every line. Then a robot
// drives to and fro against an obstacle until a replay is stored, and that is exported. A pause is
// the longest that the hub's thread ran on a core without a break.
import { setTimeout as sleep } from "node:timers/promises";
import { fillHistory, untilSensing } from "../../test/support/history.js";
import { percentile, time } from "../measure.mjs";
import { longestPauses, PROBED_COMMAND } from "../pauses.mjs";
import { gatewayWithAgents } from "../team.mjs";

const JOBS = 100_000;
const SAMPLES = 9;
const DAY_MS = 86_400_000;

const row = (name, value, unit, atMost) => ({ name, value, unit, target: atMost && { atMost } });

async function queryRow(gateway, name, query, lines, atMost) {
  const times = [];
  const ask = async () => {
    const { body } = await gateway.api(`/history?${new URLSearchParams(query)}`);
    if (body.lines?.length !== lines) throw new Error(`${name}: expected ${lines} lines`);
  };
  while (times.length < SAMPLES) times.push(await time(ask));
  return row(name, percentile(times, 0.5), "ms", atMost);
}

/** Blocks come every few seconds, so the replay grows until it has its greatest length. */
async function recordLongReplay(gateway) {
  await untilSensing(gateway);
  const agent = await gateway.connect("a0");
  const mission = `for (let i = 0; i < 40; i++) {
    try { drive({ distance: 1 }); } catch { drive({ distance: -0.1 }); }
  }`;
  const approval = await agent.approvalOf(await agent.goal({ mission }));
  await gateway.api("/obstacles", { x: 0.8, y: 0, radius: 0.2 });
  await gateway.approve(approval);
  await agent.hears(({ body }) => body.waiting?.code === "blocked");
  await longestPauses(gateway);
  for (; ; await sleep(500)) {
    const [job] = (await gateway.api("/history?limit=1")).body.lines;
    if (job.replays[0]) return job.replays[0];
  }
}

export default async function () {
  const gateway = await gatewayWithAgents(1);
  try {
    fillHistory(gateway.dir, JOBS);
    await Object.assign(gateway, { command: PROBED_COMMAND }).start();
    const until = new Date(Date.now() - 20 * DAY_MS).toISOString();
    await gateway.api("/history");
    await longestPauses(gateway);
    const rows = [
      await queryRow(gateway, "the newest page", {}, 50, 50),
      await queryRow(
        gateway,
        "a person and an outcome",
        { person: "eve", outcome: "stopped" },
        50,
        100,
      ),
      await queryRow(gateway, "a page from 20 days ago", { until }, 50, 300),
      await queryRow(gateway, "a filter that matches nothing", { person: "nobody" }, 0, 300),
      row("the hub's longest pause meanwhile", (await longestPauses(gateway)).onCore, "ms", 50),
    ];

    const { id, seconds } = await recordLongReplay(gateway);
    const headers = { authorization: `Bearer ${gateway.token}` };
    const get = (path) => fetch(`${gateway.web}/api/replays/${id}${path}`, { headers });
    const stored = Number((await get("")).headers.get("content-length"));
    const exportMs = await time(async () => (await get("/mcap")).arrayBuffer());
    const { onCore } = await longestPauses(gateway);
    return [
      ...rows,
      row(`a replay of ${Math.round(seconds)} s, on disk`, stored / 1000, "kB"),
      row("its export as MCAP", exportMs, "ms"),
      row("the hub's longest pause while it is recorded, stored and exported", onCore, "ms", 50),
    ];
  } finally {
    await gateway.dispose();
  }
}
