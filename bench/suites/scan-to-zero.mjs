// From a scan with an obstacle to a zero on the wire, over DDS, interleaved with a bare echo node.
// One probe process plays the robot and times both, in alternating order, on the same 360-beam scan.
// The base is moving before every sample. The second half runs while an agent floods the broker and
// the model of INTERLOCK_TEST_MODEL plans; the last rows show that both really did.
import { setTimeout as sleep } from "node:timers/promises";
import { percentile } from "../measure.mjs";
import { withRosBench } from "../ros-bench.mjs";

const SAMPLES = Number(process.env.INTERLOCK_BENCH_SAMPLES ?? 2000);
const WARM_UP = 200;
/** Metres from the centre, which is 3 cm from the bumper. */
const OBSTACLE = 0.24;
const SPEED = 0.2;
/** So that neither node is timed while the other is still at work. */
const GAP_MS = 2;

/** The id of the drive that is running. */
let drive;

export async function sampleScans({ ada, probe, setOff }, count) {
  const times = { ours: [], echo: [] };
  let missed = 0;
  while (times.ours.length < count) {
    // A clear scan sets it going again, so that each zero is a real stop.
    probe.sendOdometry(SPEED);
    const moving = probe.next("ours motion");
    probe.sendScan("ours");
    if (!(await moving)) {
      // After a hiccup the drive is only paused, and would keep the base busy.
      if (drive) await ada.call("cancel", { request: drive });
      drive = await setOff(500);
      continue;
    }
    const pair = {};
    for (const node of times.ours.length % 2 ? ["ours", "echo"] : ["echo", "ours"]) {
      await sleep(GAP_MS);
      const zero = probe.next(`${node} zero`);
      const sent = probe.sendScan(node, OBSTACLE);
      pair[node] = (await zero) - sent;
    }
    if (pair.ours >= 0 && pair.echo >= 0) for (const node in pair) times[node].push(pair[node]);
    else if (!(pair.ours >= 0) || ++missed > 10) throw new Error("a scan got no zero");
  }
  return times;
}

const rows = (condition, { ours, echo }) =>
  Object.entries({ p50: 0.5, p99: 0.99 }).map(([name, fraction]) => ({
    name: `${name}, ${condition}`,
    value: percentile(ours, fraction),
    unit: "ms",
    peer: { name: "echo node", value: percentile(echo, fraction) },
    target: { atMost: name === "p50" ? 1.2 : 2 },
  }));

/** Keeps the model at work until `signal` aborts. */
async function keepPlanning(gateway, signal) {
  for (let round = 2; !signal.aborted; round++) {
    const text = `Visit the shelves, then packing, then the gate, and turn ${round} degrees.`;
    const { body } = await gateway.api("/plan", { text });
    if (body.code === "model_unavailable") throw new Error(body.reason);
  }
}

export default function scanToZero() {
  const ggufFile = process.env.INTERLOCK_TEST_MODEL;
  const settings = {
    "base.maxDriveDistance": 500,
    ...(ggufFile && { "model.backend": "local", "model.ggufFile": ggufFile }),
  };
  return withRosBench(settings, async (bench) => {
    const { gateway } = bench;
    while ((await gateway.api("/model")).body.state === "loading") await sleep(200);
    await sampleScans(bench, WARM_UP);
    const idle = await sampleScans(bench, SAMPLES);

    const countFlood = await bench.flood();
    const planning = new AbortController();
    const model = ggufFile && keepPlanning(gateway, planning.signal);
    const sampling = sampleScans(bench, SAMPLES).finally(() => planning.abort());
    const loaded = await Promise.race([sampling, ...(model ? [model.then(() => sampling)] : [])]);
    const load = ggufFile ? "MQTT flooded and the model at work" : "MQTT flooded, no model";
    const { usageToday } = (await gateway.api("/model")).body;
    const tokens = usageToday.reduce((sum, { outputTokens }) => sum + outputTokens, 0);
    return [
      ...rows("idle", idle),
      ...rows(load, loaded),
      { name: "flooded meanwhile", value: await countFlood(), unit: "messages" },
      { name: "decoded meanwhile", value: tokens, unit: "tokens" },
    ];
  });
}
