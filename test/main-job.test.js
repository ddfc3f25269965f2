import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { CHROMIUM, launchBrowser, openPage } from "./support/browser.js";
import { startTeam } from "./support/fixtures.js";
import { LOCAL_MODEL, NEEDS_MODEL } from "./support/model.js";
import { describeWith, findProgram } from "./support/needs.js";

const MOSQUITTO_PUB = findProgram("mosquitto_pub");
const needs = { ...NEEDS_MODEL, Chromium: CHROMIUM, mosquitto_pub: MOSQUITTO_PUB };

describeWith(needs, "the main job", () => {
  test("a sentence from a remote agent becomes an approved motion", {
    timeout: 300_000,
  }, async () => {
    const { gateway, ada } = await startTeam({ ada: {} }, { settings: { model: LOCAL_MODEL } });
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await openPage(browser, gateway);

    // An agent has one connection at a time, and what is sent to it meanwhile waits.
    await ada.disconnect();
    const text = "go to the dock and then turn left";
    const goal = ada.envelope({ to: "capability:planning", type: "goal", body: { text } });
    const { clientId, username, password, topics } = ada.credentials;
    const { hostname, port } = new URL(gateway.mqtt);
    await promisify(execFile)(MOSQUITTO_PUB, [
      ...["-h", hostname, "-p", port, "-i", clientId, "-u", username, "-P", password],
      ...["-q", "1", "-t", topics.out, "-m", JSON.stringify(goal)],
    ]);
    await ada.connect(gateway.mqtt);

    await ada.approvalOf(goal.id);
    await page.getByText(text).first().waitFor();
    await page.getByRole("button", { name: "Approve" }).click();
    expect(await ada.final(goal.id)).toMatchObject({ outcome: "succeeded" });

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
});
