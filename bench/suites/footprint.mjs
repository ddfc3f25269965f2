// What the gateway costs a box without the model, on the simulator and against an rclpy robot over
// DDS. Ready is from spawning `interlock run` to its ready line, as the median of 5 starts. Then one
// agent connects and drives once, so that what loads lazily has loaded, and the gateway idles for
// 20 s. CPU time and resident memory come from /proc, summed over the hub and all below it, programs
// that have come and gone included. Resident memory counts a page that the processes share once for
// each. The proportional size (PSS) divides it among all that map it.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { ROS } from "../../test/support/ros/environment.js";
import { TestRobot } from "../../test/support/ros/robot.js";
import { percentile, time } from "../measure.mjs";
import { gatewayWithAgents } from "../team.mjs";

const STARTS = 5;
const SETTLE_MS = 10_000;
const IDLE_MS = 20_000;
const MS_PER_TICK = 10;
const ROS_DOMAIN = 88;

/** Of a process and its descendants. */
function usageOf(pid) {
  const read = (name) => readFileSync(`/proc/${pid}/${name}`, "utf8");
  // User and system time, its own and that of the children that have ended.
  const ticks = read("stat").split(") ")[1].split(" ").slice(11, 15).map(Number);
  const megabytes = (file, key) => ((read(file).match(`${key}:\\s+(\\d+)`)?.[1] ?? 0) * 1024) / 1e6;
  const usage = {
    cpuMs: ticks.reduce((sum, each) => sum + each) * MS_PER_TICK,
    resident: megabytes("status", "VmRSS"),
    proportional: megabytes("smaps_rollup", "Pss"),
  };
  for (const child of read(`task/${pid}/children`).split(" ").filter(Boolean).map(usageOf)) {
    for (const key of Object.keys(usage)) usage[key] += child[key];
  }
  return usage;
}

async function driveOnce(gateway) {
  while ((await gateway.api("/status")).body.fault !== null) await sleep(100);
  const agent = await gateway.connect("a0");
  const id = await agent.goal({ steps: [{ tool: "go_to", args: { x: 0.5, y: 0 } }] });
  await gateway.approve(await agent.approvalOf(id));
  const { outcome, reason } = await agent.final(id);
  if (outcome !== "succeeded") throw new Error(`the drive ${outcome}: ${reason}`);
}

async function measure(label, driver, env) {
  const gateway = await gatewayWithAgents(1, { "robot.driver": driver });
  try {
    const starts = [];
    while (starts.length < STARTS) {
      await gateway.kill();
      starts.push(await time(() => gateway.start({ env })));
    }
    await driveOnce(gateway);
    await sleep(SETTLE_MS);
    const before = usageOf(gateway.process.pid);
    const idleMs = await time(() => sleep(IDLE_MS));
    const after = usageOf(gateway.process.pid);
    const row = (name, value, unit, atMost) => ({
      name: `${label}: ${name}`,
      ...{ value, unit, target: { atMost } },
    });
    return [
      row("ready", percentile(starts, 0.5) / 1000, "s", 2),
      row("idle", ((after.cpuMs - before.cpuMs) / idleMs) * 100, "% of a core", 2),
      row("resident, all processes", after.resident, "MB", 250),
      { name: `${label}: proportional size, all processes`, value: after.proportional, unit: "MB" },
    ];
  } finally {
    await gateway.kill();
    await gateway.dispose();
  }
}

export default async function () {
  const rows = await measure("Simulator", "sim");
  if (!Object.values(ROS).every(Boolean)) {
    console.error("No ROS 2 is sourced, so only the simulator is measured.");
    return rows;
  }
  const robot = await TestRobot.start(ROS_DOMAIN);
  try {
    return [...rows, ...(await measure("ROS 2", "ros2", robot.env))];
  } finally {
    await robot.stop();
  }
}
