// The server scenarios of the official MCP conformance suite, against a real gateway. Install
// @modelcontextprotocol/conformance anywhere, and put the command that runs it, on Node 22 or later,
// in INTERLOCK_BENCH_CONFORMANCE. It sends no credentials, so a proxy adds an agent's token. The
// tools that its scenarios name are declared in the config, as an integrator's would be.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { TestGateway } from "../../test/support/gateway.js";
import { connectMcp } from "../../test/support/mcp.js";
import { Missing } from "../measure.mjs";

/** Whatever is not matched here must pass. */
const NOT_APPLICABLE = [
  [/^prompts-|^completion-|logging/, "the capability is not declared"],
  [/^resources-(un)?subscribe/, "the capability is not declared"],
  [/sampling|elicitation/, "the gateway asks nothing of a client"],
  [/audio|embedded-resource|mixed-content/, "no tool returns audio or an embedded resource"],
  [/^resources-(read|templates)/, "it reads the suite's own test:// resources"],
  [/^json-schema-2020-12/, "tools are declared in draft 7"],
  [/^server-sse-polling/, "streams are not resumed; a long call returns a handle"],
];

async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, server };
}

function toolsAt(url) {
  const tool = (path, risk = "none") => ({
    ...{ description: "For the conformance suite", risk },
    http: { method: "GET", url: url + path },
  });
  return {
    test_simple_text: tool("/text"),
    test_image_content: tool("/picture"),
    test_error_handling: tool("/error"),
    test_tool_with_progress: tool("/text", "normal"),
  };
}

/** The wait for this approval is what reports progress. */
async function approveSlowly(gateway, signal) {
  while (!signal.aborted) {
    const [card] = (await gateway.api("/approvals")).body;
    await sleep(card ? 5000 : 200);
    if (card) await gateway.approve(card.id);
  }
}

function rowsFrom(folder) {
  return readdirSync(folder).map((entry) => {
    const scenario = entry.replace(/^server-|-\d{4}-\d\d-\d\dT.*/g, "");
    const why = NOT_APPLICABLE.find(([names]) => names.test(scenario))?.[1];
    const checks = JSON.parse(readFileSync(join(folder, entry, "checks.json")));
    const count = (...statuses) => checks.filter(({ status }) => statuses.includes(status)).length;
    const faults = count("FAILURE", "WARNING");
    const row = { name: scenario, value: faults, unit: `faults, ${count("SUCCESS")} passed` };
    if (why) return { ...row, name: `${scenario} (not applicable: ${why})` };
    return { ...row, target: { atMost: 0 } };
  });
}

export default async function run() {
  const [program, ...first] = process.env.INTERLOCK_BENCH_CONFORMANCE?.split(" ") ?? [];
  if (!program) throw new Missing("it needs the suite's command in INTERLOCK_BENCH_CONFORMANCE");
  let picture;
  const service = await listen(({ url }, response) =>
    response
      .writeHead(url === "/error" ? 500 : 200)
      .end(url === "/picture" ? JSON.stringify(picture) : "Some text"),
  );
  const tools = toolsAt(service.url);
  const gateway = await TestGateway.create({ settings: { tools } });
  const proxy = await listen((incoming, response) => {
    const authorization = `Bearer ${gateway.credentials.ada.password}`;
    const options = { method: incoming.method, headers: { ...incoming.headers, authorization } };
    const outgoing = request(`${gateway.web}/mcp`, options, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(outgoing.on("error", () => response.destroy()));
  });
  try {
    await gateway.addTeam({ ada: { tools: ["observe", "snapshot", ...Object.keys(tools)] } });
    await gateway.start();
    const client = await connectMcp(`${gateway.web}/mcp`, gateway.credentials.ada.password);
    while (!picture)
      picture = (await client.callTool({ name: "snapshot" })).structuredContent.result;
    await client.close();
    const [folder, done] = [join(gateway.dir, "conformance"), new AbortController()];
    const args = ["server", "--url", `${proxy.url}/mcp`, "--suite", "all", "--output-dir", folder];
    execFile(program, [...first, ...args], () => done.abort());
    await approveSlowly(gateway, done.signal);
    return rowsFrom(folder);
  } finally {
    await gateway.dispose();
    for (const { server } of [service, proxy]) server.close().closeAllConnections();
  }
}
