import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { loadConfig, profileFile } from "../dist/config/load.js";
import { MotionLink } from "../dist/motion/motion-link.js";
import { systemClock } from "../dist/protocol/clock.js";

test("a preloaded motion process starts with the last that it was told while it loaded", async () => {
  const config = loadConfig(profileFile("sim"));
  const log = pino({ enabled: false });
  const robot = new MotionLink({ config, clock: systemClock, log, rosArguments: [] });
  onTestFinished(() => robot.stop());
  robot.preload();
  robot.setStopped(false);
  robot.setStopped(true);
  await robot.start();
  const step = { kind: "drive", distance: 0.1, speed: 0.1 };
  const supervisor = { signal: new AbortController().signal, checkAgain() {} };
  await expect(robot.run(step, { within: [] }, supervisor)).rejects.toMatchObject({
    code: "stopped",
  });
});
