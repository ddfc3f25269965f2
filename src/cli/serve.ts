import { once } from "node:events";
import { pino } from "pino";
import { type Hub, startHub } from "../hub.js";
import { systemClock } from "../protocol/clock.js";
import type { Context } from "./command.js";
import { splitRosArguments } from "./ros-arguments.js";

/** Runs the hub until a signal ends it. */
export async function serve(context: Context, onReady: (hub: Hub) => unknown): Promise<void> {
  const config = await context.config();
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
  try {
    await onReady(hub);
    await signalled;
  } finally {
    await hub.stop();
  }
}
