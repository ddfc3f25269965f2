// A robot with a depth camera and a sonar and no lidar, from its first day on, over DDS.
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { loadConfig } from "../dist/config/load.js";
import { asFlags, interlock, TEST_SETTINGS, TestGateway } from "./support/gateway.js";
import { describeWith } from "./support/needs.js";
import { ON_LOOPBACK } from "./support/ros/device-robot.js";
import { ROS, rosEnvironment } from "./support/ros/environment.js";
import { childOf, isRunning, processesOf } from "./support/ros/robot.js";

const env = rosEnvironment(93);
const has = (pattern) => expect.stringMatching(pattern);

describeWith(ROS, "depth and range sensors on ROS", () => {
  const gateway = new TestGateway();
  const cli = (...args) => interlock([...args, "--dir", gateway.dir, "--json"], env);
  const status = async () => (await gateway.api("/status")).body;
  const fault = async () => (await status()).fault?.reason ?? "none";
  let robot;
  let proposal;

  beforeAll(async () => {
    const script = fileURLToPath(new URL("support/ros/depth_robot.py", import.meta.url));
    robot = spawn("python3", [script], {
      env: { ...process.env, ...env, OPENBLAS_NUM_THREADS: "1" },
      stdio: ["pipe", "ignore", "inherit"],
    });
    gateway.dir = mkdtempSync(join(tmpdir(), "interlock-depth-"));
    const flags = asFlags({ ...TEST_SETTINGS, ...ON_LOOPBACK });
    proposal = JSON.parse((await cli("init", "--propose", "r1", ...flags)).stdout);
  });

  afterAll(async () => {
    robot.kill("SIGKILL");
    await gateway.dispose();
    rmSync(gateway.dir, { recursive: true, force: true });
  });

  test("--propose takes the image of a camera that also sends a cloud, and the sonar", () => {
    const { base, ros } = loadConfig(proposal.config);
    expect([base.lidars, base.frameHeight]).toEqual([{}, 0.1]);
    expect(base.depthSensors).toEqual({
      camera_depth_image_rect_raw: expect.objectContaining({ required: true, drops: true }),
    });
    expect(Object.values(ros.depth)).toEqual([{ image: "/camera/depth/image_rect_raw" }]);
    expect([ros.ranges, base.rangeSensors.sonar.drops]).toEqual([{ sonar: "/sonar" }, false]);
    expect(proposal.notes).toContainEqual(has(/points is left out: it repeats/));
    expect(proposal.notes).toContainEqual(has(/cannot set off; allow base.creep/));
  });

  test("doctor notices a floor that is not where the config puts it", async () => {
    const { stdout } = await cli("doctor", "--set", "base.frameHeight=0");
    expect(stdout).toMatch(/rect_raw's floor","ok":false.*?lie on the floor and \d+ below it/);
    expect(stdout).toMatch(/range sensor sonar/);
  });

  test("the guard sees through both, names what is corrupt, and outlives the depth process", async () => {
    gateway.token = await gateway.addOperator("olga", "admin");
    await gateway.addTeam({ ada: {} });
    const settings = {
      "base.depthSensors.cloud": { maxHeight: 0.4, timeout: 1 },
      "ros.depth.cloud": { points: "camera/depth/points" },
    };
    await gateway.start({ env, settings });
    await expect.poll(fault).toBe("none");
    const { sectors } = (await (await gateway.connect("ada")).call("observe")).result;
    expect([sectors.front, sectors.back]).toEqual([expect.closeTo(1, 2), expect.closeTo(0.8, 2)]);

    const { motion } = processesOf(gateway);
    const depth = childOf(motion, "depth-main");
    for (const [flaw, reason] of [
      ["huge", /"cloud" sent a reading that has 100000 × 100000 points/],
      ["short", /sent a reading that has 100 bytes, where 80 × 60 points need 9600/],
      ["cut", /"cloud" has been silent.*a message is corrupt: it is cut short/],
      ["none", /^none$/],
    ]) {
      robot.stdin.write(`${flaw}\n`);
      await expect.poll(fault).toMatch(reason);
    }
    expect(isRunning(depth)).toBe(true);

    process.kill(depth, "SIGKILL");
    await expect.poll(() => gateway.logs).toMatch(/the depth process ended \(SIGKILL\)/);
    await expect.poll(() => childOf(motion, "depth-main")).toBeDefined();
    await expect.poll(fault).toBe("none");
    const replacement = childOf(motion, "depth-main");
    await gateway.kill();
    await expect.poll(() => isRunning(replacement)).toBe(false);
  });
});
