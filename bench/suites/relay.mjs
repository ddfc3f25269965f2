// Authenticated, stored, sealed and audited delivery, beside Mosquitto's plain relay.
import { closeSync, fsyncSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { Mosquitto } from "../../test/support/mosquitto.js";
import { Missing, percentile, time } from "../measure.mjs";
import { gatewayWithAgents } from "../team.mjs";
import { connectTraffic } from "../traffic.mjs";

const ROUNDS = 5;
const MESSAGES = 30_000;

export default async function () {
  const gateway = await gatewayWithAgents(17);
  let mosquitto;
  try {
    mosquitto = await Mosquitto.start(["allow_anonymous true", "max_inflight_messages 0"]).catch(
      () => {
        throw new Missing("it needs Mosquitto");
      },
    );
    await gateway.start();
    const credentials = Object.values(gateway.credentials);
    const ours = await connectTraffic(gateway.mqtt, credentials);
    const theirs = await connectTraffic(mosquitto.url, credentials, { relay: true });
    const samples = { ours: [], theirs: [], alone: [], sync: [] };
    // The first round only warms up.
    for (let round = 0; round <= ROUNDS; round++) {
      samples.theirs[Math.max(0, round - 1)] = await theirs.rate(MESSAGES);
      samples.ours[Math.max(0, round - 1)] = await ours.rate(MESSAGES);
    }
    const file = openSync(join(gateway.dir, "sync-probe"), "w");
    for (let i = 0; i < 1000; i++) {
      samples.alone.push(await ours.latency());
      writeSync(file, Buffer.alloc(4096, i), 0, 4096, 0);
      samples.sync.push(await time(() => fsyncSync(file)));
    }
    closeSync(file);
    await Promise.all([ours.close(), theirs.close()]);
    const median = (name) => percentile(samples[name], 0.5);
    return [
      {
        name: "16 senders, 512 bytes, QoS 1, 256 in flight",
        value: median("ours"),
        unit: "messages/s",
        peer: { name: "Mosquitto", value: median("theirs") },
        target: { atLeast: 0.65 },
      },
      {
        name: "One message alone, p50",
        value: median("alone"),
        unit: "ms",
        peer: { name: "one disk sync + 1 ms", value: median("sync") + 1 },
        target: { atMost: 1 },
      },
    ];
  } finally {
    await mosquitto?.dispose();
    await gateway.dispose();
  }
}
