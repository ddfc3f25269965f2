// The motion process. The hub forks it and sends it the config.
import { on } from "node:events";
import type { Driver } from "../drivers/driver.js";
import { systemClock as clock } from "../protocol/clock.js";
import { problemOf } from "../protocol/problem.js";
import { type Brake, BrakeLink } from "./brake-link.js";
import type { Configure, FromMotion, ToMotion } from "./messages.js";
import { Motion } from "./motion.js";
import { PathWorker } from "./path-worker.js";
import { Pilot } from "./pilot.js";
import { raisePriority } from "./priority.js";

/** With a callback, a send to a hub that has just died is not an uncaught error. */
const tell = (message: FromMotion) => void process.send?.(message, () => {});
let motion: Motion | undefined;

async function openDriver({
  config,
  rosArguments,
}: Configure): Promise<{ driver: Driver; brake?: Brake }> {
  if (config.robot.driver === "sim") {
    // The simulator needs no brake, because it cannot outlive this process.
    return { driver: new (await import("../drivers/sim/sim-driver.js")).SimDriver(config, clock) };
  }
  const { RosDriver } = await import("../drivers/ros2/ros-driver.js");
  const driver = await RosDriver.open(config, rosArguments, clock);
  const { brakeSetup } = driver;
  return { driver, brake: brakeSetup && new BrakeLink(brakeSetup, () => driver.velocityType) };
}

async function start(configure: Configure): Promise<Motion> {
  const { config } = configure;
  const { mapFile } = config.base;
  const map = mapFile
    ? (await import("../drivers/maps/map-file.js")).readMapFile(mapFile)
    : undefined;
  const { driver, brake } = await openDriver(configure);
  const pilot = new Pilot(config.base, { places: config.places, paths: new PathWorker() });
  raisePriority();
  return new Motion({ config, clock, driver, brake, pilot, map, tell });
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
