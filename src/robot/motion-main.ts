// The motion process. The hub forks it and sends it the config.
import { systemClock } from "../protocol/clock.js";
import { problemOf } from "../protocol/problem.js";
import type { FromMotion, ToMotion } from "./messages.js";
import { Motion } from "./motion.js";
import { SimDriver } from "./sim/sim-driver.js";

const tell = (message: FromMotion) => void (process.connected && process.send?.(message));
let motion: Motion | undefined;

process.on("message", async (message: ToMotion) => {
  if (message.type !== "configure") return motion?.hear(message);
  try {
    motion = new Motion(
      message.config,
      new SimDriver(message.config, systemClock),
      systemClock,
      tell,
    );
    await motion.start();
  } catch (error) {
    tell({ type: "failed", problem: problemOf(error) });
  }
});
process.on("disconnect", () => process.exit());
// A terminal signals the whole group. The hub stops the robot first, and then lets this go.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
