import { once } from "node:events";
import { setFlagsFromString } from "node:v8";
import type { Hub } from "../hub.js";
import { systemClock } from "../protocol/clock.js";
import type { Context } from "./command.js";
import { splitRosArguments } from "./ros-arguments.js";

/** Runs the hub until a signal ends it. */
export async function serve(context: Context, onReady: (hub: Hub) => unknown): Promise<void> {
  // All that loading allocates survives, which would swell V8's young generation by 30 MB for good.
  // It may grow again once the hub is up, if traffic calls for it.
  setFlagsFromString("--semi-space-growth-factor=1");
  // Each message takes several small Buffers from this pool, and a new pool is costly.
  Buffer.poolSize = 64 * 1024;
  const config = await context.config();
  // These are imported here, so that --help does not load them.
  const [{ openLog }, { MotionLink }] = await Promise.all([
    import("./log.js"),
    import("../motion/motion-link.js"),
  ]);
  const log = openLog(config.log.level);
  const options = {
    config,
    clock: systemClock,
    log,
    rosArguments: splitRosArguments(process.argv).ros,
  };
  const robot = new MotionLink(options);
  robot.preload();
  let hub: Hub;
  let signalled: Promise<unknown>;
  try {
    const { startHub } = await import("../hub.js");
    signalled = Promise.race(
      ["SIGINT", "SIGTERM", "SIGHUP"].map((signal) => once(process, signal)),
    );
    hub = await startHub({ ...options, folder: context.folder, robot });
  } catch (error) {
    await robot.stop();
    throw error;
  }
  setFlagsFromString("--semi-space-growth-factor=2");
  try {
    await onReady(hub);
    await signalled;
  } finally {
    await hub.stop();
  }
}
