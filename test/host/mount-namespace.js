import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";

export const canMount = spawnSync("unshare", ["--mount", "true"]).status === 0;

/** A private view of the mounts. It ends with `close`, or with this process. */
export async function mountNamespace() {
  const holder = spawn("unshare", ["--mount", "sh", "-c", "echo; exec cat"]);
  await once(holder.stdout, "data");
  const enter = ["nsenter", `--target=${holder.pid}`, "--mount"];
  return {
    enter,
    /** Runs a shell script inside. Its arguments are $1 and on. */
    sh: (script, ...args) =>
      execFileSync(enter[0], [...enter.slice(1), "sh", "-ec", script, "sh", ...args], {
        encoding: "utf8",
      }),
    close: () => holder.stdin.end(),
  };
}
