// Authenticated, stored, sealed and audited delivery, beside Mosquitto's plain relay.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, fsyncSync, openSync, writeFileSync, writeSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Missing, percentile, time } from "../measure.mjs";
import { gatewayWithAgents } from "../team.mjs";
import { connectTraffic } from "../traffic.mjs";

const ROUNDS = 5;
const MESSAGES = 30_000;

async function startMosquitto(dir) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const config = join(dir, "mosquitto.conf");
  const settings = ["allow_anonymous true", "set_tcp_nodelay true", "max_inflight_messages 0"];
  writeFileSync(config, [`listener ${port} 127.0.0.1`, ...settings, ""].join("\n"));
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const child = spawn("mosquitto", ["-c", config], { env });
  await once(child, "spawn").catch(() => Promise.reject(new Missing("it needs Mosquitto")));
  for await (const line of createInterface(child.stderr)) if (line.endsWith("running")) break;
  child.stderr.resume();
  return { url: `mqtt://127.0.0.1:${port}`, child };
}

export default async function () {
  const gateway = await gatewayWithAgents(17);
  let mosquitto;
  try {
    mosquitto = await startMosquitto(gateway.dir);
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
        target: { atLeast: 0.5 },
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
    mosquitto?.child.kill();
    await gateway.dispose();
  }
}
