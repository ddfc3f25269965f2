// The camera process. The hub forks it when a picture is first wanted, and sends it the config.
import { on } from "node:events";
import { problemOf } from "../protocol/problem.js";
import type { Capture, Configure, FromCameras, Source } from "./messages.js";

const ALIVE_MS = 500;

/** With a callback, a send to a hub that has just died is not an uncaught error. */
const tell = (message: FromCameras) => void process.send?.(message, () => {});

async function open(configure: Configure): Promise<Source> {
  return configure.config.robot.driver === "sim"
    ? (await import("./sim-source.js")).openSimSource(configure)
    : (await import("./ros-source.js")).openRosSource(configure, tell);
}

async function answer(source: Source, capture: Capture): Promise<void> {
  const { camera } = capture;
  try {
    tell({ type: "captured", camera, picture: await source(capture) });
  } catch (error) {
    tell({ type: "captured", camera, problem: problemOf(error) });
  }
}

// A terminal or systemd signals the whole group. The hub decides when this process goes.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});
process.on("disconnect", () => process.exit());

if (!process.connected) process.exit();
let source: Source | undefined;
for await (const [message] of on(process, "message")) {
  if (source) {
    void answer(source, message as Capture);
    continue;
  }
  try {
    source = await open(message as Configure);
    setInterval(tell, ALIVE_MS, { type: "alive" });
  } catch (error) {
    process.send?.({ type: "failed", problem: problemOf(error) }, () => process.exit(1));
    break;
  }
}
