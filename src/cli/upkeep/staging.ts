import { execFileSync } from "node:child_process";
import { readdirSync, renameSync, rmdirSync } from "node:fs";
import { basename, join } from "node:path";
import type { GatewayFolder } from "../../config/paths.js";

/** Waits until all that was written to the disk of `path` would survive a power cut. */
export function syncDisk(path: string): void {
  execFileSync("sync", ["--file-system", path]);
}

/**
 * Moves a finished gateway from `staged` into `folder`. The config goes last: until it is there
 * nothing starts, so a power cut cannot leave half a gateway that runs.
 */
export function moveIn(staged: GatewayFolder, folder: GatewayFolder): void {
  const move = (name: string) => renameSync(join(staged.root, name), join(folder.root, name));
  const config = basename(staged.config);
  for (const name of readdirSync(staged.root)) if (name !== config) move(name);
  syncDisk(folder.root);
  move(config);
  rmdirSync(staged.root);
  syncDisk(folder.root);
}

/** For a file's name, such as 20270101T093000Z. */
export function stamp(wall: number): string {
  return new Date(wall).toISOString().replace(/[-:]|\.\d+/g, "");
}
