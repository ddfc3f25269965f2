import { expect } from "vitest";
import { EXACT_SPEED } from "../support/gateway.js";

export const MODEL = process.env.INTERLOCK_TEST_MODEL;

/** What an installed gateway is for: it serves the page, and runs a goal once that is approved. */
export async function expectMainJob(gateway, agent) {
  const page = await (await fetch(gateway.web)).text();
  const assets = [...page.matchAll(/(?:src|href)="([^"]+\.(?:js|css))"/g)].map(([, path]) => path);
  expect(assets).not.toEqual([]);
  for (const path of assets) expect((await fetch(new URL(path, gateway.web))).status).toBe(200);

  const before = (await gateway.json(["status"])).pose;
  const args = { distance: 0.3, speed: EXACT_SPEED };
  const id = await agent.goal({ steps: [{ tool: "drive", args }] });
  await gateway.json(["approve", await agent.approvalOf(id)]);
  expect(await agent.final(id)).toMatchObject({ outcome: "succeeded" });
  expect((await gateway.json(["status"])).pose.x - before.x).toBeCloseTo(0.3, 1);
  expect(await gateway.json(["audit", "verify"])).toMatchObject({ ok: true });
}

/** The camera process starts, and the prebuilt image library loads. */
export async function expectPicture(agent) {
  const { result } = await agent.call("snapshot");
  expect(result).toMatchObject({ type: "image/jpeg", width: 640 });
}

/** The same from words, through the model. */
export async function expectTextGoal(gateway, agent) {
  const modelState = async () => (await gateway.api("/status")).body.model.state;
  await expect.poll(modelState, { timeout: 300_000, interval: 1000 }).not.toBe("loading");
  const before = (await gateway.json(["status"])).pose;
  const id = await agent.goal({ text: "drive forward 0.5 metres" });
  await gateway.json(["approve", await agent.approvalOf(id)]);
  expect(await agent.final(id)).toMatchObject({ outcome: "succeeded" });
  expect((await gateway.json(["status"])).pose.x - before.x).toBeCloseTo(0.5, 1);
}
