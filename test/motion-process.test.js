import { expect, onTestFinished, test } from "vitest";
import { startTeam } from "./support/fixtures.js";
import { TestGateway } from "./support/gateway.js";
import { isRunning, processesOf } from "./support/ros/robot.js";

test("Promise 5: a hung motion process is replaced, and its motion is not resumed", async () => {
  const { gateway, ada } = await startTeam();
  const status = async () => (await gateway.api("/status")).body;
  const id = await ada.request("drive", { distance: 2, speed: 0.2 });
  await gateway.approve(await ada.approvalOf(id));
  await ada.seesState(({ pose }) => pose.x > 0.05);
  const { motion } = processesOf(gateway);
  process.kill(motion, "SIGSTOP");

  expect(await ada.final(id)).toMatchObject({ code: "interrupted" });
  expect(isRunning(motion)).toBe(false);
  await expect.poll(async () => (await status()).fault).toBeNull();
  const { pose, moving } = await status();
  expect(moving).toBe(false);
  expect(pose.x).toBeGreaterThan(0.05);

  const replacement = processesOf(gateway).motion;
  await gateway.kill("SIGKILL");
  await expect.poll(() => isRunning(replacement)).toBe(false);
});

test("Promise 5: what is asked for while the motion process is briefly frozen is done afterwards", async () => {
  const { gateway, ada } = await startTeam();
  const until = new Date(Date.now() + 3_600_000).toISOString();
  await gateway.api("/grants", { agent: "ada", tools: ["turn"], until });
  const { motion } = processesOf(gateway);
  process.kill(motion, "SIGSTOP");
  await expect.poll(async () => (await gateway.api("/status")).body.fault).toBeUndefined();
  const turn = await ada.request("turn", { angle: 0.2 }, { sentAt: new Date().toISOString() });
  const reading = await ada.request("observe");
  process.kill(motion, "SIGCONT");

  expect(await ada.final(turn)).toMatchObject({ outcome: "succeeded" });
  expect(await ada.final(reading)).toMatchObject({ outcome: "succeeded" });
});

test("without ROS, a ROS robot's gateway does not start, and says why", async () => {
  const gateway = await TestGateway.create({ settings: { "robot.driver": "ros2" } });
  onTestFinished(() => gateway.dispose());
  await expect(gateway.start({ env: { ROS_DISTRO: "" } })).rejects.toThrow("ROS 2 is not sourced");
});

test("`zero` has nothing to do for the simulator", async () => {
  const gateway = await TestGateway.create();
  onTestFinished(() => gateway.dispose());
  expect(await gateway.json(["zero"])).toEqual({ sent: false });
});
