// How long each command takes from spawning it to its exit, as the median of 5 runs, beside a Node
// that does nothing. The gateway runs on the simulator, with 20 agents and no model.
import { join } from "node:path";
import { interlock, TestGateway } from "../../test/support/gateway.js";
import { percentile, time } from "../measure.mjs";
import { gatewayWithAgents } from "../team.mjs";

const RUNS = 5;

/** `prepare` is not timed. It resolves with the function that is, which resolves as `interlock`. */
async function medianOf(prepare) {
  const samples = [];
  for (let n = 0; n < RUNS; n++) {
    const run = await prepare(n);
    const requireSuccess = ({ code, stdout, stderr }) => {
      if (code !== 0) throw new Error(stderr + stdout);
    };
    samples.push(await time(() => run().then(requireSuccess)));
  }
  return percentile(samples, 0.5);
}

async function commandsOf(gateway) {
  const agent = await gateway.connect("a0");
  let last;
  const card = async () => {
    // The base is busy until the turn before has come to rest.
    if (last) await agent.final(last);
    last = await agent.request("turn", { angle: 0.05 });
    return agent.approvalOf(last);
  };
  const saved = (name) => join(gateway.dir, "backups", name);
  /** In a folder of its own. */
  const anew = (args) => (n) => () => {
    const dir = saved(`${args[0]}-${n}`);
    return Object.assign(new TestGateway(), { dir }).cli(args);
  };
  const here = (argsOf) => async (n) => {
    const args = await argsOf(n);
    return () => gateway.cli(args);
  };
  const plain = (...names) =>
    Object.fromEntries(names.map((name) => [name, here(() => name.split(" "))]));
  return {
    ...plain("--version", "--help", "status", "approvals"),
    deny: here(async () => ["deny", await card()]),
    approve: here(async () => ["approve", await card()]),
    ...plain("stop", "release", "agent list", "grant list", "audit verify", "zero", "doctor"),
    "agent add": here((n) => ["agent", "add", `b${n}`, "--owner", "pat", "--tools", "drive"]),
    "operator add": here((n) => ["operator", "add", `pat${n}`]),
    "session add": here((n) => ["session", "add", `s${n}`, "--members", "a0,a1"]),
    support: here((n) => ["support", saved(`${n}.json`)]),
    backup: here((n) => ["backup", saved(`${n}.tar.gz`)]),
    restore: anew(["restore", saved("0.tar.gz")]),
    init: anew(["init", "--profile", "sim"]),
    provision: anew(["provision", "firmware-config/provision.yaml"]),
  };
}

export default async function () {
  const gateway = await gatewayWithAgents(20);
  try {
    await gateway.start();
    const bare = await medianOf(() => () => interlock([], {}, [process.execPath, "--eval", "0"]));
    const rows = [];
    for (const [name, prepare] of Object.entries(await commandsOf(gateway))) {
      const peer = { name: "an empty Node", value: bare };
      rows.push({ name: `interlock ${name}`, value: await medianOf(prepare), unit: "ms", peer });
    }
    return rows;
  } finally {
    await gateway.dispose();
  }
}
