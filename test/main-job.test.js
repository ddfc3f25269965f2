import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { CHROMIUM, launchBrowser, openPage } from "./support/browser.js";
import { startTeam } from "./support/fixtures.js";
import { LOCAL_MODEL, NEEDS_MODEL } from "./support/model.js";
import { describeWith, findProgram } from "./support/needs.js";

const MOSQUITTO_PUB = findProgram("mosquitto_pub");
/** How far the simulated robot reaches ahead of its centre, in metres. */
const NOSE = 0.21;
const needs = { ...NEEDS_MODEL, Chromium: CHROMIUM, mosquitto_pub: MOSQUITTO_PUB };

/** Sends a goal with mosquitto_pub, and returns its id. */
async function publishGoal(gateway, agent, text) {
  // An agent has one connection at a time, and what is sent to it meanwhile waits.
  await agent.disconnect();
  const goal = agent.envelope({ to: "capability:planning", type: "goal", body: { text } });
  const { clientId, username, password, topics } = agent.credentials;
  const { hostname, port } = new URL(gateway.mqtt);
  await promisify(execFile)(MOSQUITTO_PUB, [
    ...["-h", hostname, "-p", port, "-i", clientId, "-u", username, "-P", password],
    ...["-q", "1", "-t", topics.out, "-m", JSON.stringify(goal)],
  ]);
  await agent.connect(gateway.mqtt);
  return goal.id;
}

/** A new gateway on the real model, on whose page the plan for `text` has just been approved. */
async function approvedInBrowser(text) {
  const { gateway, ada } = await startTeam({ ada: {} }, { settings: { model: LOCAL_MODEL } });
  const id = await publishGoal(gateway, ada, text);
  await ada.approvalOf(id);
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await openPage(browser, gateway);
  await page.getByText(text).first().waitFor();
  await page.getByRole("button", { name: "Approve" }).click();
  return { gateway, ada, page, id };
}

describeWith(needs, "the main job", () => {
  const slow = { timeout: 300_000 };

  test("a sentence from a remote agent becomes an approved motion", slow, async () => {
    const { gateway, ada, id } = await approvedInBrowser("go to the dock and then turn left");
    expect(await ada.final(id)).toMatchObject({ outcome: "succeeded" });

    const { pose } = await gateway.json(["status"]);
    expect(Math.hypot(pose.x - 5.5, pose.y)).toBeLessThan(0.15);
    // The pallets stand on the straight line.
    expect(Math.max(...ada.states.map((state) => Math.abs(state.pose.y)))).toBeGreaterThan(0.55);
    const steps = ada.heard
      .filter(({ body }) => body.outcome === "running")
      .map(({ body }) => body.step);
    expect(steps).toEqual([1, 2]);
    expect(await gateway.json(["audit", "verify"])).toMatchObject({ ok: true });
  });

  test("an obstacle dropped in its way stops it short", slow, async () => {
    const { gateway, ada, page, id } = await approvedInBrowser("drive forward 2.2 m at 0.2 m/s");
    await ada.seesState(({ pose }) => pose.x > 0.05);
    const obstacle = { x: 1.5, y: 0, radius: 0.15 };
    await gateway.api("/obstacles", obstacle);
    expect(await ada.final(id)).toMatchObject({ outcome: "failed", code: "blocked" });

    const { pose } = await gateway.json(["status"]);
    expect(pose.x + NOSE).toBeLessThan(obstacle.x - obstacle.radius);
    expect(page.errors).toEqual([]);
    expect(await gateway.json(["audit", "verify"])).toMatchObject({ ok: true });
  });
});
