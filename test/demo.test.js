import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { DEMO_SETTINGS } from "../dist/cli/demo/settings.js";
import { loadConfig, profileFile } from "../dist/config/load.js";
import { readMapFile } from "../dist/drivers/maps/map-file.js";
import { CHROMIUM, launchBrowser, newPage, untilLive } from "./support/browser.js";
import { asFlags, interlock, MAIN, TEST_SETTINGS } from "./support/gateway.js";
import { serve } from "./support/model.js";
import { describeWith } from "./support/needs.js";
import { goTo, TestRobot } from "./support/virtual.js";

function temporaryFolder() {
  const dir = mkdtempSync(join(tmpdir(), "interlock-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}

/** What `npm start` runs after the build. */
async function startDemo(dir, settings = {}, env = {}) {
  const args = [MAIN, "demo", "--dir", dir, ...asFlags({ ...TEST_SETTINGS, ...settings })];
  const child = spawn(process.execPath, args, { env: { ...process.env, ...env } });
  const demo = { child, exited: once(child, "exit"), said: "" };
  onTestFinished(() => child.kill("SIGKILL") && demo.exited);
  const output = new EventEmitter();
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (text) => {
      demo.said += text;
      output.emit("more");
    });
  }
  child.on("close", () => output.emit("more"));
  demo.says = async (pattern) => {
    while (!pattern.test(demo.said)) {
      if (child.exitCode !== null) throw new Error(`the demo ended, and said: ${demo.said}`);
      await once(output, "more");
    }
  };
  await demo.says(/Two agents wait/);
  [, demo.login, demo.token] = /Open the page: +(\S+).*INTERLOCK_TOKEN=(\S+)/s.exec(demo.said);
  demo.json = async (...words) => {
    const { stdout } = await interlock([...words, "--json", "--dir", dir], {
      INTERLOCK_TOKEN: demo.token,
    });
    return JSON.parse(stdout);
  };
  return demo;
}

describeWith({ Chromium: CHROMIUM }, "the demo", () => {
  test("with no model and after a restart, a newcomer approves two requests and opens a report with pictures", async () => {
    const dir = temporaryFolder();
    const first = await startDemo(dir);
    await expect.poll(() => first.json("approvals")).toHaveLength(2);
    first.child.kill("SIGINT");
    expect(await first.exited).toEqual([0, null]);

    const HF_ENDPOINT = await serve((_, response) => response.writeHead(403).end());
    // The places are moved close by, to keep the trips short. The test below makes the whole ones.
    const near = { "places.dock": { x: 0.2, y: 0 }, "places.shelves": { x: 0.3, y: 0 } };
    const demo = await startDemo(dir, { ...near, "model.backend": "local" }, { HF_ENDPOINT });
    await demo.says(/HTTP 403.*demo goes on.*model import FILE/s);
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await newPage(browser);
    await page.goto(demo.login);
    await untilLive(page);
    const approve = page.getByRole("button", { name: "Approve" });
    await expect.poll(() => approve.count()).toBe(2);
    const cardOf = (agent) => page.locator("article", { hasText: agent });
    await cardOf("survey-bot").getByRole("button", { name: "Approve" }).click();
    await demo.says(/survey-bot: succeeded, and got 3 pictures/);
    await page.getByRole("button", { name: "Open the report" }).click();
    await expect.poll(() => page.locator("#findings img").count()).toBe(3);
    // stock-bot's card may be replaced when its turn comes, which voids the id that was read.
    const approveLast = async () => {
      const waiting = await demo.json("approvals");
      for (const { id } of waiting) await demo.json("approve", id);
      return demo.said;
    };
    await expect.poll(approveLast, { timeout: 100_000 }).toContain("stock-bot: succeeded");
    expect(page.errors).toEqual([]);
  }, 300_000);
});

test("the demo's people walk about, and the robot gets past them", () => {
  const config = loadConfig(profileFile("sim"), DEMO_SETTINGS);
  const world = readMapFile(config.sim.worldFile);
  const robot = new TestRobot(config, world);
  robot.senses.map(world);
  robot.wait(5);
  const people = robot.simulator.walkers.map(({ body }) => body);
  const before = structuredClone(people);
  for (const place of ["dock", "shelves", "home"]) {
    const { x, y } = config.places[place];
    expect(robot.run({ ...goTo(x, y), patience: 60 }), place).toBe("succeeded");
  }
  expect(people.filter(({ x, y }, i) => x !== before[i].x || y !== before[i].y)).toHaveLength(3);
  expect(robot.simulator.collisions).toBe(0);
});
