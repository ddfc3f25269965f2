// Runs the manual's missions and scripts on one simulated robot, whose operator approves everything.
import { once } from "node:events";
import { appendFileSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { World } from "../../dist/agents/planner/world.js";
import { loadConfig, profileFile } from "../../dist/config/load.js";
import { packagePath } from "../../dist/config/paths.js";
import { dryRun } from "../../dist/missions/dry-run.js";
import { parseMission } from "../../dist/missions/parse.js";
import { approvingAll, BASE_TOOLS, lenientTimeouts, TestGateway } from "../support/gateway.js";
import { BLOCKS, isMission, isScript } from "../support/manual.js";
import { shell } from "../support/shell.js";

/** Every place is where the robot stands, so that a trip takes no time. */
const places = Object.fromEntries(
  Object.keys(loadConfig(profileFile("sim")).places).map((name) => [name, { x: 0, y: 0 }]),
);
/** `look` exists only with a vision model's server. The missions that use it are not run. */
const visionServer = createServer((_, response) => response.writeHead(404).end());

let gateway, missionId;
const stoppedJob = async () => (await gateway.api("/history?outcome=stopped")).body.lines[0];

/** Leaves what the manual's readers have by then: a report with a picture, and a stopped job. */
async function makeHistory() {
  const ada = await gateway.connect("ada");
  const status = async () => (await gateway.api("/status")).body;
  await vi.waitFor(
    async () => expect(await status()).toMatchObject({ localized: true, fault: null }),
    { timeout: 60_000 },
  );
  const run = (mission) => ada.send({ type: "tool.request", body: { mission } });
  const final = await ada.final(await run("return snapshot();"));
  expect(final, final.reason).toMatchObject({ outcome: "succeeded" });
  missionId = final.mission;
  const drive = await ada.request("drive", { distance: 2, speed: 0.01 });
  await gateway.approve(await ada.approvalOf(drive));
  await ada.draft(drive, "running");
  await gateway.api("/stop", {});
  await ada.final(drive);
  await gateway.api("/release", {});
}

beforeAll(async () => {
  await once(visionServer.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${visionServer.address().port}/v1`;
  const vision = { "model.agents.perception": { backend: "openai", openai: { url } } };
  gateway = await TestGateway.create({
    settings: { places, ...vision, ...lenientTimeouts("front", "front") },
  });
  await gateway.addTeam({ ada: { owner: "ann", tools: [...BASE_TOOLS, "snapshot"] }, watch: {} });
  for (const { file, code } of BLOCKS.filter(({ file }) => file)) {
    (file === "interlock.yaml" ? appendFileSync : writeFileSync)(join(gateway.dir, file), code);
  }
  mkdirSync(join(gateway.dir, "node_modules"));
  symlinkSync(packagePath("."), join(gateway.dir, "node_modules/interlock-gateway"));
  await gateway.start();
  await makeHistory();
});
afterAll(async () => {
  await gateway.dispose();
  visionServer.close();
});

test.for(BLOCKS.filter(isMission))(
  "the mission at $at is accepted, and runs dry",
  async (block) => {
    const { body } = await gateway.api("/missions/check", { mission: block.code });
    expect(body).toMatchObject({ outcome: "succeeded" });
    const world = new World({ places });
    const mission = parseMission(block.code, Object.keys(body.result.limits.tools));
    const { calls, problem } = await dryRun(mission, {}, (call) => world.answer(call));
    expect([calls.length > 0, problem]).toEqual([true, undefined]);
  },
);

/** Ids, times and measurements differ from run to run. */
const withoutNumbers = (text) => text.replace(/\b[\da-f]{12}\b|\d+(\.\d+)?/g, "0");

test.for(BLOCKS.filter(isScript))("the commands at $at work", async (block) => {
  const env = { INTERLOCK_DIR: ".", INTERLOCK_TOKEN: gateway.token, MISSION_ID: missionId };
  if (block.code.includes("interlock history")) {
    await expect.poll(async () => (await stoppedJob())?.replays[0]).toBeDefined();
    env.REPLAY_ID = (await stoppedJob()).replays[0].id;
  }
  const printed = await approvingAll(gateway, shell(block.code, { cwd: gateway.dir, env }));
  const next = BLOCKS[BLOCKS.indexOf(block) + 1];
  if (next?.output) expect(withoutNumbers(printed)).toContain(withoutNumbers(next.code));
});
