// The command line as people type it.
import { once } from "node:events";
import { createServer } from "node:net";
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

test("Promise 6: a stale token in the shell stops the robot, and does nothing else", async () => {
  await gateway.start();
  expect((await gateway.api("/stop", {}, { token: "stale" })).status).toBe(401);
  expect(await gateway.json(["stop"], "stale")).toEqual({ stopped: true });
  expect((await gateway.cli(["release"], "stale")).stderr).toContain("not an operator's");
  await gateway.json(["release"]);
  await gateway.json(["stop"]);
  const stops = (await gateway.json(["audit", "show"])).filter(({ kind }) => kind === "stop");
  expect(stops.map(({ actor }) => actor)).toEqual(["local", "olga"]);
});
