// The official MCP clients, with their defaults, each run a mission on a simulated robot of its own.
// A person approves it after 65 s, and it then runs for over 90. A client gives up on a call after
// 60 s. It does what an assistant is told to: while the answer is "pending", it waits again.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { TestGateway } from "../../test/support/gateway.js";
import { connectMcp } from "../../test/support/mcp.js";

const APPROVED_AFTER_MS = 65_000;
const MISSION = `
go_to({ place: "packing" });
wait({ seconds: 75 });
go_to({ place: "home" });
return observe().pose;`;

const WAYS = {
  "over HTTP"({ file }) {
    const { direct } = JSON.parse(readFileSync(file));
    return connectMcp(direct.mcp, direct.password);
  },
  async "over stdio"({ mcp }) {
    const client = new Client({ name: "assistant", version: "1" });
    await client.connect(new StdioClientTransport(mcp.mcpServers.sim));
    return client;
  },
};

async function measure(way, gateway) {
  const role = ["--owner", "ann", "--tools", "go_to,observe", "--session", "ops"];
  const out = join(gateway.dir, "ada.json");
  const client = await WAYS[way](
    await gateway.json(["agent", "invite", "ada", ...role, "--out", out]),
  );
  const waits = [];
  const call = async (name, args) => {
    const start = performance.now();
    const { structuredContent } = await client.callTool({ name, arguments: args });
    waits.push(performance.now() - start);
    return structuredContent;
  };
  try {
    while (!(await call("observe")).result?.localized) await sleep(200);
    const asked = performance.now();
    let answer = await call("mission_run", { mission: MISSION });
    const approval = answer.progress?.approval;
    if (!approval) throw new Error(`it does not wait for approval: ${JSON.stringify(answer)}`);
    const approved = sleep(asked + APPROVED_AFTER_MS - performance.now())
      .then(() => gateway.approve(approval))
      .then(() => performance.now());
    let handles = 0;
    for (; answer.outcome === "pending"; handles++) {
      answer = await call("wait_for_request", { request: answer.request });
    }
    if (answer.outcome !== "succeeded") throw new Error(`${way}: ${answer.code}: ${answer.reason}`);
    const row = (name, value, unit, target) => ({ name: `${way}, ${name}`, value, unit, target });
    return [
      row("approved after", ((await approved) - asked) / 1000, "s", { atLeast: 65 }),
      row("succeeded after a run of", (performance.now() - (await approved)) / 1000, "s", {
        atLeast: 90,
      }),
      row('answered "pending"', handles, "times"),
      row("longest call", Math.max(...waits) / 1000, "s", { atMost: 60 }),
    ];
  } finally {
    await client.close();
  }
}

export default async function run() {
  const runs = Object.keys(WAYS).map(async (way) => {
    const gateway = await TestGateway.create();
    try {
      return await measure(way, await gateway.start());
    } finally {
      await gateway.dispose();
    }
  });
  await Promise.allSettled(runs);
  return (await Promise.all(runs)).flat();
}
