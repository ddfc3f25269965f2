// An ordinary client of a Fast DDS Discovery Server is told only of the topics that it already
// uses. The gateway reads the graph to learn the base's type, and to find who else can drive it.
import { readFileSync } from "node:fs";

/** Call it before ROS starts. Fast DDS ignores the variable unless it has a Discovery Server. */
export function askForWholeGraph(): void {
  process.env.ROS_SUPER_CLIENT = "TRUE";
}

/** Why the graph may seem empty: a profiles file overrides the variable. */
export function hiddenGraphCause(env = process.env): string | undefined {
  const file = env.FASTDDS_DEFAULT_PROFILES_FILE || env.FASTRTPS_DEFAULT_PROFILES_FILE;
  if (!file || !/<discoveryProtocol>\s*CLIENT\s*</.test(settingsIn(file))) return undefined;
  return `${file} makes this an ordinary CLIENT of a Discovery Server, which hides the graph`;
}

export const HIDDEN_GRAPH_FIX = "set its discoveryProtocol to SUPER_CLIENT";

/** Fast DDS reports a file that cannot be read, and goes on without it. */
function settingsIn(file: string): string {
  try {
    return readFileSync(file, "utf8").replace(/<!--.*?-->/gs, "");
  } catch {
    return "";
  }
}
