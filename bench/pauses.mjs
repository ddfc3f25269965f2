import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { MAIN } from "../test/support/gateway.js";

const PROBE = fileURLToPath(new URL("pause-probe.mjs", import.meta.url));

/** Starts a gateway whose hub measures its own pauses. */
export const PROBED_COMMAND = [process.execPath, "--import", PROBE, MAIN];

/** In milliseconds, since the last call. */
export async function longestPauses(gateway) {
  gateway.logs = "";
  gateway.process.kill("SIGUSR2");
  while (!/pauses .*\n/.test(gateway.logs)) await once(gateway.process.stderr, "data");
  return JSON.parse(/pauses (.*)\n/.exec(gateway.logs)[1]);
}
