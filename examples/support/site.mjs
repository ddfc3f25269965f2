// What the examples share: a gateway with the simulated robot, in a temporary folder. It is
// set up with the same commands that you would type.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { connect } from "interlock-gateway/client";
import { playPeople } from "./people.mjs";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const SESSION = "team";

/**
 * Runs `story` on a gateway, and then removes it. `agents` is `{ id: { owner, tools, onMessage } }`,
 * and each owner is an operator. With `--page`, their decisions wait for you in the browser.
 */
export async function onSite({ settings = {}, agents }, story) {
  const dir = mkdtempSync(join(tmpdir(), "interlock-example-"));
  const command = (...args) => [MAIN, ...args, "--dir", dir];
  const printedBy = async (...args) => {
    const { stdout } = await promisify(execFile)(process.execPath, command(...args)).catch(
      (error) => Promise.reject(new Error(error.stderr + error.stdout)),
    );
    return stdout;
  };
  const interlock = async (...args) => JSON.parse(await printedBy(...args, "--json"));
  const ending = new AbortController();
  const clients = {};
  let gateway;
  let exited;
  // Ctrl-C, too, goes through the clean-up below.
  const interrupted = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);

  async function play() {
    const all = { "mqtt.port": 0, "web.port": 0, "model.backend": "none", ...settings };
    const flags = Object.entries(all).map(
      ([key, value]) => `--set=${key}=${JSON.stringify(value)}`,
    );
    await interlock("init", "--profile", "sim", ...flags);
    const tokens = {};
    for (const [id, { owner, tools = [] }] of Object.entries(agents)) {
      tokens[owner] ??= (await interlock("operator", "add", owner)).token;
      await interlock("agent", "add", id, "--owner", owner, "--tools", tools.join());
    }
    await interlock("session", "add", SESSION, "--members", Object.keys(agents).join());

    const options = { stdio: ["ignore", "pipe", "inherit"], signal: ending.signal };
    gateway = spawn(process.execPath, command("run", "--json"), options).on("error", () => {});
    exited = new Promise((resolve) => gateway.on("close", resolve));
    const [line] = await once(createInterface(gateway.stdout), "line");
    const { web, reason } = JSON.parse(line);
    if (!web) throw new Error(`the gateway did not start: ${reason}`);

    for (const [id, { onMessage }] of Object.entries(agents)) {
      const { file } = await interlock("agent", "invite", id, "--out", join(dir, `${id}.json`));
      clients[id] = await connect(file, { onMessage });
    }
    const runWorkflow = async (name, input = {}) => {
      const flags = ["--session", SESSION, "--input", JSON.stringify(input), "--wait"];
      return (await interlock("workflow", "start", name, ...flags)).result;
    };
    await Promise.race([
      story({ clients, runWorkflow, printedBy }),
      playPeople(web, tokens, ending.signal),
    ]);
  }

  try {
    await Promise.race([play(), interrupted]);
  } finally {
    ending.abort();
    await Promise.all([exited, ...Object.values(clients).map((client) => client.close())]);
    rmSync(dir, { recursive: true, force: true });
  }
}

/** An `onMessage` that answers a workflow's asks, with a function for each stage. */
export function answering(stages) {
  return async (message, client) => {
    if (message.type !== "workflow.ask") return;
    const { stage } = message.body;
    try {
      const answer = await stages[stage](message.body, { client, task: message.task });
      console.log(`${client.id}, ${stage}: ${JSON.stringify(answer)}`);
      await client.reply(message, answer);
    } catch (error) {
      await client.reply(message, { reason: error.message }, { type: "error" });
    }
  };
}
