// `interlock mcp`, and the configs that are printed for assistants, through the official clients.
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { mcpConfig } from "../dist/cli/mcp-config.js";
import { MAIN, TestGateway } from "./support/gateway.js";
import { example } from "./support/manual.js";
import { connectMcp } from "./support/mcp.js";

let gateway, file, printed;
beforeAll(async () => {
  gateway = await TestGateway.create({ settings: { "web.tls": true } });
  await gateway.start();
  file = join(gateway.dir, "ada's file.json");
  const role = ["--owner", "ann", "--tools", "observe,turn,snapshot", "--session", "ops"];
  printed = (await gateway.cli(["agent", "invite", "ada", ...role, "--out", file])).stdout;
});
afterAll(() => gateway.dispose());

async function start(server) {
  const client = new Client({ name: "assistant", version: "1" });
  onTestFinished(() => client.close());
  await client.connect(new StdioClientTransport(server));
  return client;
}

const serverIn = (text) => JSON.parse(/^\{$.*^\}$/ms.exec(text)[0]).mcpServers.sim;
const pasted = () => serverIn(printed);
const invitation = () => JSON.parse(readFileSync(file));

/** Starts a turn, and resolves once it waits for its approval. */
function waitingTurn(client, signal) {
  return new Promise((resolve) => {
    const options = { signal, onprogress: () => resolve({ ended }) };
    const call = { name: "turn", arguments: { angle: 1 } };
    const ended = client.callTool(call, undefined, options).catch((error) => error);
  });
}

test("each client's config has its own form, and a command where the gateway has its own authority", () => {
  const { direct, ...rest } = invitation();
  const plain = { ...rest, direct: { ...direct, ca: undefined } };
  const url = `${direct.mcp}?session=ops`;
  const headers = { Authorization: `Bearer ${direct.password}` };
  expect(mcpConfig("openclaw", file, plain).value).toEqual({
    mcp: { servers: { sim: { transport: "streamable-http", url, headers } } },
  });
  expect(mcpConfig("codex", file, { ...plain, robot: "r.1" }, { wait: 20 }).text).toContain(
    `[mcp_servers."r.1"]\nurl = "${url}&wait=20"\nhttp_headers = { Authorization = "${headers.Authorization}" }`,
  );
  expect(mcpConfig("vscode", file, invitation()).value).toEqual({
    servers: { sim: { type: "stdio", ...pasted() } },
  });
  expect(printed).not.toContain(direct.password);
});

test("the commands of docs/guides/mcp.md print configs that work", async () => {
  const plain = await TestGateway.create();
  onTestFinished(() => plain.dispose());
  await plain.start();
  const script = example("invite-assistant") + example("mcp-config");
  const servers = [];
  for (const [, words] of script.matchAll(/^interlock (.*)$/gm)) {
    const args = [MAIN, ...words.split(" "), "--dir", "."];
    const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: plain.dir });
    servers.push(serverIn(stdout));
  }
  const [{ url, headers }, command] = servers;
  const overHttp = await connectMcp(url, headers.Authorization.replace("Bearer ", ""));
  onTestFinished(() => overHttp.close());
  for (const client of [overHttp, await start(command)]) {
    expect(await client.callTool({ name: "describe" })).toMatchObject({ isError: false });
  }
});

test("a wrong password is named", async () => {
  const stale = join(gateway.dir, "stale.json");
  const { direct, ...rest } = invitation();
  writeFileSync(stale, JSON.stringify({ ...rest, direct: { ...direct, password: "old" } }));
  await expect(start({ command: process.execPath, args: [MAIN, "mcp", stale] })).rejects.toThrow(
    "not an agent's password",
  );
});

test("the printed config works over TLS, with pictures, progress, cancels and a lost gateway", async () => {
  const client = await start(pasted());
  const picture = async () => (await client.callTool({ name: "snapshot" })).content.at(-1).type;
  await expect.poll(picture).toBe("image");
  const cards = async () => (await gateway.json(["approvals"])).length;
  const observe = async () => (await client.callTool({ name: "observe" })).structuredContent;
  await expect.poll(observe).toMatchObject({ result: { localized: true, faults: [] } });

  const controller = new AbortController();
  await waitingTurn(client, controller.signal);
  controller.abort();
  await expect.poll(cards).toBe(0);

  const { ended } = await waitingTurn(client);
  await gateway.kill("SIGKILL");
  expect((await ended).message).toContain("the connection broke");
  await expect(client.listTools()).rejects.toThrow("ECONNREFUSED");
});
