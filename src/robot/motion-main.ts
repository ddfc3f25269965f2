// The motion process. The hub forks it and sends it the config.
import { on } from "node:events";
import { systemClock as clock } from "../protocol/clock.js";
import { problemOf } from "../protocol/problem.js";
import type { Driver } from "./driver.js";
import type { Configure, FromMotion, ToMotion } from "./messages.js";
import { Motion } from "./motion.js";
import { PathWorker } from "./path-worker.js";
import { Pilot } from "./pilot.js";
import { raisePriority } from "./priority.js";

/** With a callback, a send to a hub that has just died is not an uncaught error. */
const tell = (message: FromMotion) => void process.send?.(message, () => {});
let motion: Motion | undefined;

async function openDriver({ config, rosArguments }: Configure): Promise<Driver> {
  if (config.robot.driver === "sim") {
    return new (await import("./sim/sim-driver.js")).SimDriver(config, clock);
  }
  return (await import("./ros2/ros-driver.js")).RosDriver.open(config, rosArguments, clock);
}

async function start(configure: Configure): Promise<Motion> {
  const { config } = configure;
  const { mapFile } = config.base;
  const map = mapFile ? (await import("./map-file.js")).readMapFile(mapFile) : undefined;
  const driver = await openDriver(configure);
  const pilot = new Pilot(config.base, { places: config.places, paths: new PathWorker() });
  raisePriority();
  return new Motion({ config, clock, driver, pilot, map, tell });
}

// A terminal or systemd signals the whole group. The hub decides when this process goes.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, () => motion?.interrupt(`the motion process got ${signal}`));
}
process.on("disconnect", async () => {
  await motion?.interrupt("the hub has gone");
  // A cancel that the interruption has queued goes out first.
  setImmediate(() => {
    motion?.stop();
    process.exit();
  });
});

if (!process.connected) process.exit();
for await (const [message] of on(process, "message")) {
  if (motion) {
    motion.hear(message as ToMotion);
    continue;
  }
  try {
    motion = await start(message as Configure);
    motion.start();
  } catch (error) {
    process.send?.({ type: "failed", problem: problemOf(error) }, () => process.exit(1));
    break;
  }
}
