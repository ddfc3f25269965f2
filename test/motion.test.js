import { expect, test } from "vitest";
import { startTeam } from "./support/fixtures.js";

const DOCK_THEN_LEFT = [
  { tool: "go_to", args: { place: "dock" } },
  { tool: "turn", args: { angle: Math.PI / 2 } },
];

test("a goal of steps is approved once, and the robot gets there around the pallets", async () => {
  const { gateway, ada } = await startTeam();
  const id = await ada.goal({ steps: DOCK_THEN_LEFT });
  const approval = await ada.approvalOf(id);
  const [card] = await gateway.json(["approvals"]);
  expect(card).toMatchObject({ id: approval, requesters: [{ id: "ada" }], steps: DOCK_THEN_LEFT });
  expect((await gateway.json(["status"])).pose).toEqual({ x: 0, y: 0, yaw: 0 });

  await gateway.json(["approve", approval]);
  expect(await ada.final(id)).toMatchObject({ outcome: "succeeded" });
  const { pose } = await gateway.json(["status"]);
  expect(Math.hypot(pose.x - 5.5, pose.y)).toBeLessThan(0.1);
  expect(Math.max(...ada.states.map((state) => Math.abs(state.pose.y)))).toBeGreaterThan(0.55);
  expect(await gateway.json(["audit", "verify"])).toMatchObject({ ok: true });
});

test("an obstacle dropped in its way stops it short", async () => {
  const { gateway, ada } = await startTeam();
  const id = await ada.request("drive", { distance: 2.2, speed: 0.4 });
  await gateway.approve(await ada.approvalOf(id));
  await ada.seesState(({ pose }) => pose.x > 0.05);
  await gateway.api("/obstacles", { x: 1.8, y: 0, radius: 0.2 });
  expect(await ada.final(id)).toMatchObject({ outcome: "failed", code: "blocked" });
  const { pose } = await gateway.json(["status"]);
  expect(pose.x + 0.21).toBeLessThan(1.6);
  expect(pose.x).toBeGreaterThan(0.8);
});

test("without a model, a text goal gets a clear refusal", async () => {
  const { ada } = await startTeam();
  const final = await ada.final(await ada.goal({ text: "go to the dock" }));
  expect(final).toMatchObject({ outcome: "refused", code: "model_unavailable" });
});
