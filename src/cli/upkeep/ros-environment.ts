import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { GatewayFolder } from "../../config/paths.js";

/** The domain, the middleware and its settings, and the paths that sourcing an overlay sets. */
export const ROS_VARIABLE =
  /^(?:(?:ROS|RMW|CYCLONEDDS|FASTDDS|FASTRTPS|ZENOH)_\w+|AMENT_PREFIX_PATH|LD_LIBRARY_PATH|PYTHONPATH)$/;

/**
 * The first two name the home of whoever ran the command, where the service cannot write. The
 * gateway sets the third itself, so a record of it would differ from every shell.
 */
const UNRECORDED = ["ROS_HOME", "ROS_LOG_DIR", "ROS_SUPER_CLIENT"];

/** A shell script, which the package's `interlock` sources when no ROS is sourced already. */
export const rosEnvironmentFile = ({ root }: GatewayFolder) => join(root, "ros.env");

export const isRosSourced = (env: NodeJS.ProcessEnv) => Boolean(env.AMENT_PREFIX_PATH);

function exportLines(env: NodeJS.ProcessEnv): string[] {
  return Object.entries(env)
    .filter(([name]) => ROS_VARIABLE.test(name) && !UNRECORDED.includes(name))
    .map(([name, value = ""]) => `export ${name}='${value.replaceAll("'", "'\\''")}'\n`)
    .sort();
}

export function recordRosEnvironment(folder: GatewayFolder, env: NodeJS.ProcessEnv): void {
  const header =
    '# The ROS that the service runs in. "interlock init --ros-only" writes it again.\n';
  writeFileSync(rosEnvironmentFile(folder), header + exportLines(env).join(""), {
    mode: 0o600,
    flush: true,
  });
}

/** The names of the variables that `env` has otherwise than the record; undefined without one. */
export function differencesFromRecord(
  folder: GatewayFolder,
  env: NodeJS.ProcessEnv,
): string[] | undefined {
  const file = rosEnvironmentFile(folder);
  if (!existsSync(file)) return undefined;
  const recorded = readFileSync(file, "utf8");
  const namesIn = (text: string) =>
    [...text.matchAll(/^export (\w+)=/gm)].map(([, name]) => name as string);
  const changed = exportLines(env).filter((line) => !recorded.includes(line));
  const unset = namesIn(recorded).filter((name) => env[name] === undefined);
  return [...namesIn(changed.join("")), ...unset];
}
