// The motion process. The hub forks it with the name of its driver, and sends it the config.
import { on } from "node:events";
import type { Driver } from "../drivers/driver.js";
import { systemClock as clock } from "../protocol/clock.js";
import { problemOf } from "../protocol/problem.js";
import { type Brake, BrakeLink } from "./brake-link.js";
import { DepthLink } from "./depth-link.js";
import type { Configure, FromMotion, ToMotion } from "./messages.js";
import { Motion } from "./motion.js";
import { PathThreads } from "./path-threads.js";
import { raisePriority } from "./priority.js";

/** With a callback, a send to a hub that has just died is not an uncaught error. */
const tell = (message: FromMotion) => void process.send?.(message, () => {});
let running: { motion: Motion; driver: Driver } | undefined;
let timer: NodeJS.Timeout | undefined;

/** Loads the driver's code ahead of the config. It opens no ROS node. */
async function preloadDriver(driver: string | undefined): Promise<unknown> {
  if (driver === "sim") return import("../drivers/sim/sim-driver.js");
  await import("../drivers/ros2/ros-driver.js");
  return (await import("../drivers/ros2/rcl.js")).loadRcl();
}

async function openDriver({
  config,
  rosArguments,
}: Configure): Promise<{ driver: Driver; brake?: Brake; depth?: DepthLink }> {
  if (config.robot.driver === "sim") {
    // The simulator needs no brake, because it cannot outlive this process.
    return { driver: new (await import("../drivers/sim/sim-driver.js")).SimDriver(config, clock) };
  }
  const { RosDriver } = await import("../drivers/ros2/ros-driver.js");
  const driver = await RosDriver.open(config, rosArguments, clock);
  const { brakeSetup } = driver;
  const brake = brakeSetup && new BrakeLink(brakeSetup, () => driver.velocityType);
  if (Object.keys(config.base.depthSensors).length === 0) return { driver, brake };
  const depth = new DepthLink({ node: driver.depthNode, config }, (reading) =>
    running?.motion.senses.depth(reading),
  );
  return { driver, brake, depth };
}

async function start(configure: Configure): Promise<void> {
  const { config } = configure;
  const { mapFile } = config.base;
  const map = mapFile
    ? (await import("../drivers/maps/map-file.js")).readMapFile(mapFile)
    : undefined;
  const { driver, brake, depth } = await openDriver(configure);
  raisePriority();
  const tickSoon = () => schedule(0);
  const motion = new Motion({
    config,
    clock,
    driver,
    brake,
    depth,
    paths: new PathThreads(),
    tell,
    tickSoon,
  });
  running = { motion, driver };
  motion.start();
  depth?.start();
  if (map) motion.senses.map(map);
  tick();
}

function tick(): void {
  if (!running) return;
  schedule(running.motion.tick());
  running.motion.report();
}

function schedule(delay: number): void {
  clearTimeout(timer);
  timer = setTimeout(tick, delay);
}

// A terminal or systemd signals the whole group. The hub decides when this process goes.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, () => running?.motion.interrupt(`the motion process got ${signal}`));
}
process.on("disconnect", async () => {
  await running?.motion.interrupt("the hub has gone");
  // The base can be at rest before Nav2 has its cancel, and then the brake no longer covers it.
  await running?.driver.navigator?.lastGoalEnded;
  // A cancel that the interruption has queued goes out first.
  setImmediate(() => {
    running?.driver.stop();
    process.exit();
  });
});

if (!process.connected) process.exit();
const messages = on(process, "message");
// If this fails, so does the start, which says why.
await preloadDriver(process.argv[2]).catch(() => {});
for await (const [message] of messages) {
  if (running) running.motion.hear(message as ToMotion);
  // What the hub says before the config, it says again after it.
  if (running || !("config" in message)) continue;
  try {
    await start(message as Configure);
  } catch (error) {
    process.send?.({ type: "failed", problem: problemOf(error) }, () => process.exit(1));
    break;
  }
}
