// Whether time and memory stay flat with more agents and a larger store. Each large case has the
// small one as its peer.
import { readFileSync } from "node:fs";
import { loadConfig } from "../../dist/config/load.js";
import { gatewayFolder } from "../../dist/config/paths.js";
import { openRecords } from "../../dist/identity/records.js";
import { Router } from "../../dist/router/router.js";
import { percentile, time } from "../measure.mjs";
import { gatewayWithAgents } from "../team.mjs";
import { connectTraffic } from "../traffic.mjs";

const MEASURES = {
  rate: ["Delivery", "messages/s"],
  request: ["observe over MQTT, p50", "ms"],
  ready: ["Start until ready", "ms"],
  memory: ["Hub's resident memory after the traffic", "MB"],
  verify: ["audit verify, start-up included", "µs/row"],
};

/** Stores broadcasts in a session of one, as real messages with random ids. */
async function fill(gateway, count) {
  const folder = gatewayFolder(gateway.dir);
  const records = openRecords(folder);
  const router = new Router(records, loadConfig(folder.config).limits);
  records.sessions.add({ id: "past", members: ["a0"] }, "bench");
  const message = { from: "a0", to: "*", session: "past", status: "final", type: "message" };
  const [sender, body] = [records.roles.get("a0"), "x".repeat(400)];
  for (let stored = 0; stored < count; stored += 10_000) {
    router.write((tx) => {
      for (let i = 0; i < 10_000; i++)
        router.route(tx, sender, { id: crypto.randomUUID(), ...message, body });
    });
    await records.store.committed();
  }
  records.store.close();
}

async function measure(agents, stored) {
  const gateway = await gatewayWithAgents(agents);
  try {
    await fill(gateway, stored);
    let rows;
    const verifying = await time(async () => {
      ({ rows } = await gateway.json(["audit", "verify"]));
    });
    const ready = await time(() => gateway.start());
    const traffic = await connectTraffic(gateway.mqtt, Object.values(gateway.credentials));
    await traffic.rate(10_000);
    const rate = await traffic.rate(40_000);
    await traffic.close();
    const agent = await gateway.connect("a1");
    const requests = [];
    for (let i = 0; i < 300; i++) requests.push(await time(() => agent.call("observe")));
    const status = readFileSync(`/proc/${gateway.process.pid}/status`, "utf8");
    const memory = Number(/VmRSS:\s+(\d+)/.exec(status)[1]) / 1024;
    return {
      rate,
      request: percentile(requests, 0.5),
      ready,
      memory,
      verify: (verifying * 1000) / rows,
    };
  } finally {
    await gateway.dispose();
  }
}

export default async function () {
  const small = await measure(10, 10_000);
  const cases = [
    ["500 agents", "10 agents", await measure(500, 10_000), ["rate", "request", "ready", "memory"]],
    ["1 million stored", "10 thousand", await measure(10, 1_000_000), Object.keys(MEASURES)],
  ];
  return cases.flatMap(([large, peer, figures, keys]) =>
    keys.map((key) => ({
      name: `${MEASURES[key][0]}, ${large}`,
      value: figures[key],
      unit: MEASURES[key][1],
      peer: { name: peer, value: small[key] },
    })),
  );
}
