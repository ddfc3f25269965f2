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
  const config = await context.config();
  // Here, so that --help does not load the hub.
  const [{ pino }, { startHub }] = await Promise.all([import("pino"), import("../hub.js")]);
  const log = pino({ level: config.log.level, base: null }, process.stderr);
  const signalled = Promise.race(
    ["SIGINT", "SIGTERM", "SIGHUP"].map((signal) => once(process, signal)),
  );
  const rosArguments = splitRosArguments(process.argv).ros;
  const hub = await startHub({
    folder: context.folder,
    config,
    clock: systemClock,
    log,
    rosArguments,
  });
  setFlagsFromString("--semi-space-growth-factor=2");
  try {
    await onReady(hub);
    await signalled;
  } finally {
    await hub.stop();
  }
}
