// Tasks of three stages that do no work, beside LangGraph.js with its SQLite checkpointer and
// `durability: "sync"`. Both use WAL and sync each commit, in one folder on the checkout's disk.
// Ids are counted up on both sides. Each stage adds one to a count, which is checked.
// The sides take turns, and the figure is the median of the rounds after the first.
//
// LangGraph's nodes are functions in its own process. In the first rows, our agents are in the hub's
// process too. They still come in through the entrance as a remote agent does: every ask and answer
// is an envelope that is parsed, sealed, audited and on disk before the next stage begins. The last
// rows are the same tasks on a whole gateway, with the agents in another process, over MQTT.
import { execFileSync, fork } from "node:child_process";
import { on } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { Team } from "../../test/support/team.js";
import { Missing, percentile } from "../measure.mjs";
import { tasksPerSecond } from "../tasks.mjs";
import { gatewayWithAgents, ON_DISK } from "../team.mjs";

const ROUNDS = 5;
const LOADS = [
  { atOnce: 1, tasks: 200, atLeast: 2 },
  { atOnce: 32, tasks: 640, atLeast: 5 },
];
const stages = { one: { ask: "a1" }, two: { ask: "a1" }, three: { ask: "a1" } };

function installPeer() {
  const cwd = new URL("../peers/", import.meta.url);
  if (existsSync(new URL("node_modules/@langchain/langgraph", cwd))) return;
  try {
    execFileSync("npm", ["ci"], { cwd, stdio: ["ignore", 2, 2] });
  } catch {
    throw new Missing('it needs LangGraph.js: run "npm ci" in bench/peers');
  }
}

/** Returns a function that runs one task, and resolves with its count. */
function taskRunner(starter, worker) {
  const waiting = new Map();
  let started = 0;
  starter.on("heard", () => {
    for (const { replyTo, body } of starter.heard.splice(0)) {
      waiting.get(replyTo)(body.result);
      waiting.delete(replyTo);
    }
  });
  worker.on("heard", () => {
    for (const { id, body } of worker.heard.splice(0)) {
      const count = Math.max(0, ...Object.values(body.results)) + 1;
      // The last acknowledgement may still be on its way when the connection closes.
      worker.send({ id: `re-${id}`, to: "workflows", replyTo: id, body: count }).catch(() => {});
    }
  });
  return () =>
    new Promise((resolve) => {
      const id = `task-${started++}`;
      waiting.set(id, resolve);
      starter.send({ id, to: "workflows", type: "workflow.start", body: { workflow: "flow" } });
    });
}

async function peerRate(peer, load) {
  const rates = on(peer, "message", { close: ["disconnect"] });
  peer.send(load);
  for await (const [rate] of rates) return rate;
  throw new Error("LangGraph.js ended");
}

export default async function () {
  installPeer();
  mkdirSync(ON_DISK, { recursive: true });
  const members = { a0: {}, a1: {} };
  const team = await Team.start({ members, workflows: { flow: { stages } }, onDisk: ON_DISK });
  const peer = fork(new URL("../peers/langgraph.mjs", import.meta.url), [
    join(team.dir, "peer.db"),
  ]);
  const gateway = await gatewayWithAgents(2);
  try {
    const definitionFile = join(gateway.dir, "flow.yaml");
    writeFileSync(definitionFile, stringify({ stages }));
    await gateway.start({ settings: { workflows: { flow: { definitionFile } } } });
    const sides = {
      hub: taskRunner(team.agents.a0, team.agents.a1),
      mqtt: taskRunner(await gateway.connect("a0"), await gateway.connect("a1")),
    };
    const rows = { hub: [], mqtt: [] };
    for (const load of LOADS) {
      const rates = { peer: [], hub: [], mqtt: [] };
      for (let round = 0; round <= ROUNDS; round++) {
        rates.peer.push(await peerRate(peer, load));
        for (const [side, task] of Object.entries(sides))
          rates[side].push(await tasksPerSecond(task, load));
      }
      const median = (side) => percentile(rates[side].slice(1), 0.5);
      const row = (side, where) => ({
        name: `Three stages, ${load.atOnce} at a time, agents ${where}`,
        value: median(side),
        unit: "tasks/s",
        peer: { name: "LangGraph.js", value: median("peer") },
        target: { atLeast: load.atLeast },
      });
      rows.hub.push(row("hub", "in process"));
      rows.mqtt.push(row("mqtt", "over MQTT"));
    }
    return [...rows.hub, ...rows.mqtt];
  } finally {
    peer.kill();
    team.dispose();
    await gateway.dispose();
  }
}
