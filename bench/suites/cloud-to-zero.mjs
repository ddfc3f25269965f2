// A 640 × 480 cloud at 15 Hz, over DDS: what it costs, how soon a low box in it brings a zero, and
// whether a scan's zero comes any later beside it than on a gateway that has no camera. Both
// are timed against the echo node of scan-to-zero, which shares whatever else loads the machine.
import { fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { KEEP_LARGE_BUFFERS } from "../../dist/motion/depth-link.js";
import { systemClock as clock } from "../../dist/protocol/clock.js";
import { childOf, processesOf } from "../../test/support/ros/robot.js";
import { percentile } from "../measure.mjs";
import { withRosBench } from "../ros-bench.mjs";
import { sampleScans } from "./scan-to-zero.mjs";

const CLOUDS = Number(process.env.INTERLOCK_BENCH_CLOUDS ?? 300);
const SCANS = Number(process.env.INTERLOCK_BENCH_SAMPLES ?? 2000);
const PERIOD_MS = 1000 / 15;
const MOST_RESTARTS = 50;
const SPEED = 0.2;
const PROFILE = fileURLToPath(new URL("../large-messages.xml", import.meta.url));
const LIDAR = { "base.maxDriveDistance": 500 };
const CAMERA = {
  "base.depthSensors": { front: { maxHeight: 0.5, minRange: 0.2, required: false } },
  "ros.depth": { front: { points: "points" } },
};

/** Milliseconds of CPU time, over all of its threads. Linux counts them in hundredths of a second. */
function cpuOf(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

/** Adds to `times` until it has `count`, or the drive runs out of patience. The base moves before each. */
async function sampleDrive({ ada, probe, setOff }, camera, times, count) {
  const drive = await setOff(500);
  const senses = setInterval(() => {
    probe.sendOdometry(SPEED);
    probe.sendScan("ours");
  }, 50);
  try {
    while (times.length < count && (await probe.next("ours motion"))) {
      const zero = probe.next("ours zero");
      const sent = (await camera.showBox()) - clock.monotonic() + performance.now();
      const took = (await zero) - sent;
      camera.hideBox();
      if (Number.isNaN(took)) throw new Error("a cloud got no zero");
      if (took < 0) break;
      times.push(took);
    }
  } finally {
    clearInterval(senses);
    await ada.call("cancel", { request: drive });
  }
}

async function sampleClouds(bench, camera, count) {
  const { motion } = processesOf(bench.gateway);
  const processes = [motion, childOf(motion, "depth-main")];
  const [times, started, before] = [[], performance.now(), processes.map(cpuOf)];
  let restarts = -1;
  while (times.length < count) {
    if (++restarts > MOST_RESTARTS) throw new Error("the drive keeps stopping for no cloud");
    await sampleDrive(bench, camera, times, count);
  }
  const share = (pid, i) => (100 * (cpuOf(pid) - before[i])) / (performance.now() - started);
  return { times, restarts, shares: processes.map(share) };
}

async function withCamera(measure) {
  const child = fork(new URL("../peers/cloud-node.mjs", import.meta.url), {
    env: { ...process.env, ...KEEP_LARGE_BUFFERS },
  });
  let [next, timer] = ["clear"];
  try {
    await once(child, "message");
    // With no listener, Node would queue the answers, and a later sample would get an old one.
    child.on("message", () => {});
    timer = setInterval(() => child.send(next), PERIOD_MS);
    const hideBox = () => {
      next = "clear";
    };
    /** Resolves with when the first cloud with the box was sent. If that is lost, the next has it. */
    const showBox = async () => {
      next = "box";
      for (;;) {
        const [{ which, at }] = await once(child, "message");
        if (which === "box") return at;
      }
    };
    await sleep(1000);
    return await measure({ showBox, hideBox });
  } finally {
    clearInterval(timer);
    child.disconnect();
  }
}

async function warmScans(bench) {
  await sampleScans(bench, 200);
  return sampleScans(bench, SCANS);
}

export default async function cloudToZero() {
  const alone = await withRosBench(LIDAR, warmScans, PROFILE);
  const measure = (bench) =>
    withCamera(async (camera) => {
      await sampleClouds(bench, camera, 30);
      return { ...(await sampleClouds(bench, camera, CLOUDS)), beside: await warmScans(bench) };
    });
  const { times, restarts, shares, beside } = await withRosBench(
    { ...LIDAR, ...CAMERA },
    measure,
    PROFILE,
  );
  const [motion, depth] = shares;
  const unit = "% of a core";
  return [
    { name: "the depth process", value: depth, unit },
    { name: "that and the motion process", value: depth + motion, unit, target: { atMost: 25 } },
    ...Object.entries({ p50: 0.5, p99: 0.99 }).flatMap(([name, fraction]) => [
      {
        ...{ name: `cloud to zero, ${name}`, value: percentile(times, fraction), unit: "ms" },
        target: { atMost: 10 },
      },
      ...Object.entries({ "with no camera": alone, "beside it": beside }).map(([when, scans]) => ({
        ...{ name: `scan to zero ${when}, ${name}`, value: percentile(scans.ours, fraction) },
        ...{ unit: "ms", peer: { name: "echo node", value: percentile(scans.echo, fraction) } },
        target: { atMost: name === "p50" ? 1.2 : 2 },
      })),
    ]),
    { name: "drives begun anew", value: restarts, unit: "" },
  ];
}
