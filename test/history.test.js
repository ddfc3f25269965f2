import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import published from "@foxglove/schemas/jsonschema.js";
import { Ajv } from "ajv";
import { afterAll, beforeAll, expect, test } from "vitest";
import { packagePath } from "../dist/config/paths.js";
import { TestGateway } from "./support/gateway.js";
import { driveIntoBlock } from "./support/history.js";
import { describeWith } from "./support/needs.js";

const cache = process.env.INTERLOCK_TEST_CACHE ?? packagePath(".cache");
const env = { ...process.env, PYTHONPATH: `${cache}/mcap` };
const hasReader = spawnSync("python3", ["-c", "import mcap.reader"], { env }).status === 0;

let gateway;
let job;
let replay;

beforeAll(async () => {
  gateway = await TestGateway.create();
  await gateway.addTeam({ ada: {} });
  await gateway.start();
  await driveIntoBlock(gateway, await gateway.connect("ada"));
  // A shutdown stores what is being recorded.
  await gateway.kill();
  await gateway.start();
  [job] = (await gateway.api("/history?person=ada")).body.lines;
  replay = (await gateway.api(`/replays/${job.replays.at(-1).id}`)).body;
}, 120_000);
afterAll(() => gateway?.dispose());

test("the route and the command say who moved the robot, who approved, and why it stopped", async () => {
  expect(job).toMatchObject({ outcome: "stopped", approvedBy: ["olga"], endedBy: ["olga"] });
  const { stdout } = await gateway.cli(["history", "--since", "1h", "--outcome", "stopped"]);
  expect(stdout).toMatch(
    /ada \(for ada-owner\) asked: .*Drive 2 m.*\. Approved by olga\. Stopped by olga after /,
  );
  expect(stdout).toContain('ada wrote "Fetch the parcel"');
  expect(stdout).toContain("olga stopped the robot");
  expect(stdout).toContain(`replay of a stop: ${replay.id}`);
  expect(await gateway.json(["history", "--until", "1h"])).toEqual([]);
});

test("bad input is refused by name, and a stranger gets nothing", async () => {
  expect(await gateway.api("/history?since=yesterday")).toMatchObject({
    status: 400,
    body: { reason: expect.stringContaining("since") },
  });
  expect((await gateway.api("/history?limit=201")).status).toBe(400);
  expect((await gateway.api("/replays/none/mcap")).status).toBe(404);
  for (const path of ["/history", `/replays/${replay.id}`, `/replays/${replay.id}/mcap`])
    expect((await gateway.api(path, undefined, { token: "wrong" })).status).toBe(401);
});

test("the replay holds the motion, the scans, and what the guard held back", async () => {
  const jobReplays = await Promise.all(job.replays.map(({ id }) => gateway.api(`/replays/${id}`)));
  const all = (field) => jobReplays.flatMap(({ body }) => body[field]);
  expect(all("incidents").map(({ kind }) => kind)).toEqual(
    expect.arrayContaining(["block", "stop"]),
  );
  expect(all("commands").some(({ allowed }) => allowed.x > 0)).toBe(true);
  expect(
    all("commands").some(
      ({ commanded, allowed, reason }) => commanded.x > 0 && allowed.x === 0 && reason,
    ),
  ).toBe(true);
  expect(replay.frames.some(({ points }) => points?.length > 100)).toBe(true);
});

describeWith({ "Python with mcap": hasReader }, "the MCAP file", () => {
  test("is read by the reference reader, and fits Foxglove's published schemas", async () => {
    const file = join(gateway.dir, "replay.mcap");
    await gateway.json(["history", "export", replay.id, file]);
    const headers = { authorization: `Bearer ${gateway.token}` };
    const served = await fetch(`${gateway.web}/api/replays/${replay.id}/mcap`, { headers });
    expect(Buffer.from(await served.arrayBuffer()).equals(readFileSync(file))).toBe(true);

    const script = packagePath("test/support/read-mcap.py");
    const read = execFileSync("python3", [script, file], { env, maxBuffer: 2 ** 28 });
    const { count, schemas, messages } = JSON.parse(read);
    expect(messages).toHaveLength(count);
    const ajv = new Ajv({ strict: false });
    for (const [name, schema] of Object.entries(schemas)) {
      if (name !== "interlock.Twist")
        expect(schema).toEqual(published[name.replace("foxglove.", "")]);
      ajv.addSchema(schema, name);
    }
    for (const { schema, body, encodings } of messages) {
      expect([ajv.validate(schema, body), ajv.errors]).toEqual([true, null]);
      expect(Object.keys(body).sort()).toEqual(Object.keys(schemas[schema].properties).sort());
      expect(encodings).toEqual(["jsonschema", "json"]);
    }

    const on = (topic) => messages.filter((message) => message.topic === topic);
    const { pose, t } = replay.frames.at(-1);
    expect(on("/pose").at(-1)).toMatchObject({
      milliseconds: Date.parse(replay.at) + Math.round(t * 1000),
      body: { pose: { position: { x: pose.x, y: pose.y } } },
    });
    const cloud = Buffer.from(on("/scan")[0].body.data, "base64");
    const { points } = replay.frames.find((frame) => frame.points);
    expect([24, 32, 40].map((offset) => cloud.readDoubleLE(offset))).toEqual([
      points[2],
      points[3],
      0,
    ]);
    expect(on("/velocity/allowed")).toHaveLength(replay.commands.length);
    expect(on("/incidents").at(-1).body.message).toBe("olga stopped the robot");
  });
});
