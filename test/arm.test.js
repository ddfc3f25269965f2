import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { HICCUP_MS } from "../dist/safety/timing.js";
import { startTeam } from "./support/fixtures.js";
import { BASE_TOOLS, TestGateway } from "./support/gateway.js";
import { example } from "./support/manual.js";
import { SIM_ARM } from "./support/ros/device-robot.js";

const team = { ada: { tools: [...BASE_TOOLS, "arm_move"] }, bob: {} };
const SLOWLY = { joints: { waist: 2 }, speed: 0.2 };
let gateway, ada;

beforeAll(async () => {
  gateway = await TestGateway.create({ settings: { arm: { ...SIM_ARM, speedShare: 1 } } });
  await gateway.addTeam(team);
  await gateway.start();
  ada = await gateway.connect("ada");
});
afterAll(() => gateway?.dispose());

async function begin(tool, args, { by = ada, on = gateway } = {}) {
  const id = await by.request(tool, args);
  await on.approve(await by.approvalOf(id));
  await by.draft(id, "running");
  return id;
}

const joints = async () => (await ada.call("observe")).result.joints;

test("describe gives the poses, and each joint's limits from the URDF", async () => {
  const { tools } = (await ada.call("describe")).result;
  expect(tools.find(({ name }) => name === "arm_move").schema.properties).toMatchObject({
    pose: { enum: ["zero"] },
    joints: { properties: { shoulder: { minimum: -1.5, maximum: 1.5 } } },
  });
});

test.each([
  [{ joints: { shoulder: 1.5001 } }, "out_of_range"],
  [{ joints: { gripper: -0.001 } }, "out_of_range"],
  [{ joints: { shoulder: 1 }, speed: 1.51 }, "out_of_range"],
  [{ pose: "zero", speed: 0.11 }, "out_of_range"],
  [{ joints: { shoulder: 1 }, speed: -1 }, "out_of_range"],
  [{ joints: { knee: 1 } }, "invalid_args"],
  [{ joints: {} }, "invalid_args"],
  [{ pose: "wave" }, "invalid_args"],
  [{ pose: "zero", joints: { waist: 0 } }, "invalid_args"],
  [{}, "invalid_args"],
])("%j is refused as %s, and never clamped", async (args, code) => {
  expect(await ada.call("arm_move", args)).toMatchObject({ outcome: "refused", code });
});

test("it goes to a joint's very limit, holds the others, and returns to a pose", async () => {
  const id = await ada.request("arm_move", { joints: { shoulder: 1.5, gripper: 0.03 } });
  const approval = await ada.approvalOf(id);
  const [card] = (await gateway.api("/approvals")).body;
  expect(card.steps[0].summary).toContain("shoulder 85.9°, gripper 30 mm");
  await gateway.approve(approval);
  const { result } = await ada.final(id);
  expect(result.joints).toMatchObject({
    shoulder: expect.closeTo(1.5),
    gripper: expect.closeTo(0.03, 3),
    elbow: 0,
  });
  expect(await ada.final(await begin("arm_move", { pose: "zero" }))).toMatchObject({
    result: { joints: { shoulder: expect.closeTo(0) } },
  });
});

test.each([
  ["cancelled", (id) => ada.call("cancel", { request: id })],
  ["stopped", () => ada.call("stop")],
])("a move keeps the arm and the base busy, and halts when it is %s", async (code, end) => {
  const from = (await joints()).waist;
  const id = await begin("arm_move", SLOWLY);
  await expect.poll(async () => (await joints()).waist).toBeGreaterThan(from + 0.01);
  expect(await ada.call("arm_move", { pose: "zero" })).toMatchObject({ code: "device_busy" });
  expect(await ada.call("drive", { distance: 0.1 })).toMatchObject({ code: "device_busy" });
  await end(id);
  expect(await ada.final(id)).toMatchObject({ outcome: "cancelled", code });
  const halted = await joints();
  expect(halted.waist).toBeLessThan(1.9);
  await gateway.api("/release", {});
  await ada.final(await begin("turn", { angle: 0.1 }));
  expect(await joints()).toEqual(halted);
});

test("the arm halts when the hub freezes for longer than a hiccup, and does not go on after", async () => {
  const id = await begin("arm_move", SLOWLY);
  const from = (await joints()).waist;
  await expect.poll(async () => (await joints()).waist).toBeGreaterThan(from);
  gateway.process.kill("SIGSTOP");
  // The length of the freeze is the fault under test.
  await new Promise((resolve) => setTimeout(resolve, HICCUP_MS + 500));
  gateway.process.kill("SIGCONT");
  expect(await ada.final(id)).toMatchObject({ outcome: "failed", code: "interrupted" });
});

test("the manual's arm moves while the base drives, if that is configured", async () => {
  const settings = { arm: { ...parse(example("arm")).arm, whileDriving: true } };
  const { gateway: on, ada: by } = await startTeam(team, { settings });
  const arm = await begin("arm_move", { ...SLOWLY, speed: 0.02 }, { by, on });
  const drive = await begin("drive", { distance: 0.1 }, { by, on });
  expect(await by.final(drive)).toMatchObject({ outcome: "succeeded" });
  expect((await by.call("cancel", { request: arm })).result).toEqual({ cancelled: true });
  await by.final(arm);
  const stowed = await by.final(await begin("arm_move", { pose: "stow" }, { by, on }));
  expect(stowed.result.joints.waist).toBeCloseTo(0);
});

test("the base drives only while the arm is stowed, in the middle of a plan too", async () => {
  const { gateway: on, ada: by } = await startTeam(team);
  const drive = { tool: "drive", args: { distance: 0.1 } };
  const toPose = (pose) => ({ tool: "arm_move", args: { pose } });
  const ask = (...steps) => by.send({ type: "tool.request", body: { steps } });
  const blocked = {
    outcome: "refused",
    code: "blocked",
    reason: expect.stringContaining('"stow"'),
  };
  expect(await by.final(await ask(toPose("reach"), drive))).toMatchObject(blocked);
  await by.final(await begin("arm_move", { pose: "reach" }, { by, on }));
  expect(await by.call("turn", { angle: 0.1 })).toMatchObject(blocked);
  const id = await ask(toPose("stow"), drive);
  await on.approve(await by.approvalOf(id));
  expect(await by.final(id)).toMatchObject({ outcome: "succeeded" });
});
