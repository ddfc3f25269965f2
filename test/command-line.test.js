// The command line as people type it.
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { TestGateway } from "./support/gateway.js";

let gateway;
beforeAll(async () => {
  gateway = await TestGateway.create();
  await gateway.addAgent("ada", { tools: ["drive"], flags: ["--tools", "turn, drive"] });
});
afterAll(() => gateway.dispose());

test("a list that is given twice is joined", async () => {
  expect(await gateway.json(["agent", "list"])).toMatchObject([{ tools: ["drive", "turn"] }]);
});

test("a session may name the hub's own agents, even before the first run", async () => {
  const added = await gateway.json(["session", "add", "ops", "--members", "ada,gateway,planning"]);
  expect(added.members).toEqual(["ada"]);
  expect((await gateway.cli(["session", "join", "ops", "planning"])).stderr).toContain("already");
});

test.for([
  ["agent add bob", "--owner"],
  ["agent add bob --owner ben --max-speed 0,3", "a point for decimals"],
  ["agent add b/b --owner ben", "id: expected"],
  ["agent add bob --owner ben --tools drive,go-to", 'no tool "go-to"; the tools are: drive'],
  ["agent add bob --owner ben --zone hall", 'no zone "hall"'],
  ["agent invite bob --owner ben --tools fly", 'no tool "fly"'],
  ["agent update ada --zone hall", 'no zone "hall"'],
  ["audit", "name a command"],
])("with --json, the mistake in `%s` is one JSON value", async ([line, cause]) => {
  const { code, stdout } = await gateway.cli([...line.split(" "), "--json"]);
  expect(code).toBe(1);
  const reason = expect.stringContaining(cause);
  expect(JSON.parse(stdout)).toEqual({ code: "invalid_args", reason });
});

test("--help is no failure", async () => {
  const stdout = expect.stringContaining("Usage: interlock stop");
  expect(await gateway.cli(["stop", "--help"])).toMatchObject({ code: 0, stdout });
});

test.for(["mqtt.port", "web.port"])("run exits, and says why, if its %s is taken", async (key) => {
  const other = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => other.close());
  await once(other, "listening");
  await expect(gateway.start({ settings: { [key]: other.address().port } })).rejects.toThrow(key);
  expect(await gateway.exited).toEqual([1, null]);
});

let started;
/** Its file names other ports, another id, and neither this zone nor this tool. */
function running() {
  const settings = {
    "mqtt.port": 0,
    "web.port": 0,
    "robot.id": "seven",
    "zones.hall": { kind: "area", polygon: JSON.parse("[[0, 0], [1, 0], [0, 1]]") },
    "tools.ring": { description: "Ring", http: { url: "http://127.0.0.1:1/" } },
  };
  const file = join(gateway.dir, "interlock.yaml");
  if (!started) writeFileSync(file, readFileSync(file, "utf8").replaceAll("port: 0", "port: 1"));
  started ??= gateway.start({ settings });
  return started;
}

test("an invitation goes by the settings of the running gateway, whatever the shell's token", async () => {
  const { mqtt, web, dir } = await running();
  const out = join(dir, "cy.json");
  const role = ["--owner", "cy", "--tools", "ring", "--zone", "hall"];
  await gateway.json(["agent", "invite", "cy", ...role, "--out", out], "stale");
  expect(JSON.parse(readFileSync(out, "utf8"))).toMatchObject({
    robot: "seven",
    direct: { url: mqtt, mcp: `${web}/mcp` },
  });
});

test("JSON output escapes what could redraw a terminal, and loses nothing", async () => {
  const owner = "a\u009b2J\u202eb\u007f\u2028";
  await gateway.addAgent("dee", { owner });
  for (const line of ["audit show --jsonl", "audit show --json", "agent list --json"]) {
    const { stdout } = await gateway.cli(line.split(" "));
    expect(stdout).toMatch(/^[ -~\n]*$/);
    const values = stdout.trim().split("\n").map(JSON.parse);
    expect(JSON.stringify(values)).toContain(owner);
  }
});

test("Promise 6: a stale token in the shell stops the robot, and does nothing else", async () => {
  await running();
  expect((await gateway.api("/stop", {}, { token: "stale" })).status).toBe(401);
  expect(await gateway.json(["stop"], "stale")).toEqual({ stopped: true });
  expect((await gateway.cli(["release"], "stale")).stderr).toContain("not an operator's");
  await gateway.json(["release"]);
  await gateway.json(["stop"]);
  await gateway.json(["ask", "Stop!"], "stale");
  expect(await gateway.cli(["release"])).toMatchObject({
    stdout: "Released. It was stopped by olga, local.\n",
  });
  const stops = (await gateway.json(["audit", "show"])).filter(({ kind }) => kind === "stop");
  expect(stops.map(({ actor }) => actor)).toEqual(["local", "olga", "local"]);
});
