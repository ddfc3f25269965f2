// The commands for missions, the queue and charging, with the examples of docs/guides/missions.md.
import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { interlock, TestGateway } from "./support/gateway.js";
import { example } from "./support/manual.js";

let gateway, watch, viewer;
const saved = (name, content) => {
  writeFileSync(join(gateway.dir, name), content);
  return join(gateway.dir, name);
};
const printed = async (...args) => (await gateway.cli(args)).stdout;
const send = (body) => watch.send({ type: "tool.request", body });

async function card() {
  const find = async () => (await gateway.api("/approvals")).body[0];
  await expect.poll(find).toBeDefined();
  return find();
}

beforeAll(async () => {
  gateway = await TestGateway.create({ settings: { "approvals.timeout": 600 } });
  await gateway.addTeam({ watch: {} });
  viewer = await gateway.addOperator("vera", "viewer");
  appendFileSync(
    join(gateway.dir, "interlock.yaml"),
    example("named-mission") + example("charging"),
  );
  saved("look.js", `\ufeff${example("look-mission").replaceAll("\n", "\r\n")}`);
});
afterAll(() => gateway.dispose());

test("with no gateway running, a mission is checked from the config", async () => {
  expect(await gateway.json(["mission", "check"])).toMatchObject([{ name: "look" }]);
  const text = await printed("mission", "check", "look", "--input", 'places=["dock","gate"]');
  expect(text).toMatch(/^ {3}4 +Go to .*limits:.*go_to 2 times.*May go to "dock" and "gate"/ms);
  const faulty = saved("faulty.js", "observe();\n  fly();");
  const { code, stdout } = await gateway.cli(["mission", "check", faulty, "--json"]);
  expect([code, JSON.parse(stdout)]).toMatchObject([1, { line: 2, column: 3 }]);
});

test("a mission's file comes back from a backup, in another folder", async () => {
  const dir = mkdtempSync(join(tmpdir(), "interlock-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const { file } = await gateway.json(["backup"]);
  expect(await interlock(["restore", file, "--dir", dir])).toMatchObject({ code: 0 });
  writeFileSync(join(dir, "look.js"), `\n${readFileSync(join(dir, "look.js"), "utf8")}fly();`);
  const { stderr } = await interlock(["mission", "check", "--dir", dir]);
  expect(stderr).toContain(`${join(dir, "look.js")}: line 12, column 1`);
});

test.for([
  ['missions.look.trigger.agent="ghost"', 'trigger.agent: there is no remote agent "ghost"'],
  ['missions.look.trigger.schedule="at night"', "missions.look.trigger.schedule: "],
  ['missions.other={ description: a, source: "fly()" }', "missions.other.source: line 1, column 1"],
])("the gateway does not start with %s", async ([setting, cause]) => {
  const { code, stderr } = await gateway.cli(["run", "--set", setting]);
  expect([code, stderr]).toEqual([1, expect.stringContaining(cause)]);
});

test("a named mission is approved once by its outline, and its report is exported", async () => {
  await gateway.start();
  watch = await gateway.connect("watch");
  const run = gateway.cli(["mission", "run", "look", "--input", 'places=["home"]', "--queue"]);
  const { id } = await card();
  expect(await printed("approvals")).toMatch(/mission look:.*Go to .*limits:.*May go to "home"/s);
  await gateway.approve(id);
  const { code, stdout } = await run;
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^Done.\n{\n {2}"home": \d/)]);
  const [, mission] = /interlock mission show (\w+)/.exec(stdout);
  expect(await printed("mission", "list")).toMatch(`${mission}  look  `);
  expect(await printed("mission", "show", mission)).toMatch(/## Result\n\n- `home`: `\d/);
  const csv = await printed("mission", "show", mission, "--format", "csv");
  expect(csv).toMatch(/"observe".*"distanceAhead",\d/);
  const headers = { authorization: `Bearer ${viewer}` };
  const fetched = await fetch(`${gateway.web}/api/missions/${mission}?format=csv`, { headers });
  expect(fetched.headers.get("content-type")).toMatch("text/csv");
  expect(Buffer.from(await fetched.arrayBuffer()).toString()).toBe(csv);
});

test("a file that fails gives what it gathered, and a non-zero exit", async () => {
  const file = saved("fails.js", "const got = [inputs.n, inputs.text]; throw 'no luck';");
  const inputs = ["--input", "n=2", "--input", "text=a=b"];
  const { code, stdout } = await gateway.cli(["mission", "run", file, ...inputs, "--json"]);
  expect([code, JSON.parse(stdout)]).toMatchObject([1, { gathered: { got: [2, "a=b"] } }]);
});

test("the queue is reordered, and a mission is paused, resumed by a decision and cancelled", async () => {
  const first = await send({
    mission: "drive({ distance: 1, speed: 0.02 }); wait({ seconds: 600 });",
  });
  await gateway.approve(await watch.approvalOf(first));
  const { mission } = await watch.draft(first, "running");
  const queued = [];
  for (const angle of [1, 2]) {
    const request = await send({ tool: "turn", args: { angle }, queue: true });
    queued.push({ ...(await watch.draft(request, "queued")), request });
  }
  const [a, b] = queued;
  expect(await printed("queue", "move", b.id, "1")).toMatch(
    new RegExp(`^1. ${b.id}.*\n2. ${a.id}`, "s"),
  );
  await gateway.json(["queue", "cancel", a.id]);
  expect(await watch.final(a.request)).toMatchObject({ outcome: "cancelled" });
  expect(await gateway.json(["queue", "list"])).toMatchObject([{ id: b.id, approved: false }]);

  await gateway.json(["mission", "pause", mission]);
  expect(await watch.final(first)).toMatchObject({ code: "interrupted", mission });
  expect((await gateway.cli(["mission", "resume", mission])).stderr).toMatch(/drive.*--decision/s);
  await gateway.json(["mission", "resume", mission, "--decision", "done"]);
  const report = async () => (await gateway.api(`/missions/${mission}`)).body;
  await expect.poll(async () => (await report()).calls.at(-1).tool).toBe("wait");
  await gateway.json(["mission", "cancel", mission]);
  await expect.poll(report).toMatchObject({ state: "cancelled" });
});

test("the rule for charging is switched on and off", async () => {
  expect(await printed("charging", "on")).toMatch(/on, by olga\ncharger +dock/);
  expect(await gateway.json(["charging", "status"])).toMatchObject({ switchedOnBy: "olga" });
  expect(await gateway.json(["charging", "off"])).toMatchObject({ switchedOnBy: null });
});

test("a viewer changes nothing, and a bad request is refused with its cause", async () => {
  const changes = [
    ...["pause", "resume", "cancel"].map((verb) => [`/missions/x/${verb}`, {}]),
    ["/missions/check", { mission: "return 1" }],
    ["/goals", { mission: "return 1" }],
    ["/queue/x/move", { position: 1 }],
    ["/queue/x/cancel", {}],
    ["/charging", { on: true }, "PUT"],
  ];
  for (const [path, body, method] of changes) {
    const { status } = await gateway.api(path, body, { token: viewer, method });
    expect([path, status]).toEqual([path, 403]);
  }
  expect((await gateway.api("/missions/x")).status).toBe(404);
  expect((await gateway.api("/missions/x?format=pdf")).status).toBe(400);
  expect((await gateway.api("/queue/x/move", { position: 0 })).status).toBe(400);
  expect(await printed("mission", "run", "lok")).toMatch("the missions are: look");
  const { stderr } = await gateway.cli(["mission", "run", "look", "--input", "places=[home]"]);
  expect(stderr).toMatch("is not JSON");
});

test("a long report is exported whole", async () => {
  const { mission } = await watch.final(
    await send({ mission: "for (let i = 0; i < 300; i++) now();" }),
  );
  expect((await gateway.json(["mission", "show", mission])).calls).toHaveLength(300);
  const headers = { authorization: `Bearer ${viewer}` };
  const csv = await fetch(`${gateway.web}/api/missions/${mission}?format=csv`, { headers });
  expect((await csv.text()).match(/"weekday"/g)).toHaveLength(300);
});
