import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** A file that ships with the package, wherever that is installed. */
export function packagePath(relative: string): string {
  return join(fileURLToPath(new URL("../..", import.meta.url)), relative);
}

/** Where one gateway keeps its things: the folder that `--dir` names. */
export function gatewayFolder(dir: string) {
  const root = resolve(dir);
  return {
    root,
    config: join(root, "interlock.yaml"),
    keys: join(root, "keys"),
    masterKey: join(root, "keys", "master.key"),
    database: join(root, "interlock.db"),
    stopLatch: join(root, "stop.json"),
    checkpoint: join(root, "audit-checkpoint.json"),
    socket: join(root, "control.sock"),
    lock: join(root, "run.lock"),
  };
}

export type GatewayFolder = ReturnType<typeof gatewayFolder>;
