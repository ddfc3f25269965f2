import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type GatewayFolder, gatewayFolder } from "../../config/paths.js";
import { Refusal } from "../../protocol/problem.js";
import { openExisting } from "../../store/open-database.js";

/** What is large and can be had again, what older copies there are, and what is a run's own. */
const NOT_STATE = /^(?:\..*|backups|models|replaced-.*|.*\.(?:bak|gguf|lock|sock|tar\.gz))$/;

/** The names in the folder that make up the gateway, the user's own maps and workflows too. */
export function stateEntries(folder: GatewayFolder): string[] {
  return readdirSync(folder.root).filter((name) => !NOT_STATE.test(name));
}

/** The audit checkpoint stays behind too: it may be past the end of an older database. */
export function copyAllButDatabase(folder: GatewayFolder, to: GatewayFolder): void {
  for (const name of stateEntries(folder)) {
    const path = join(folder.root, name);
    if (path.startsWith(folder.database) || path.startsWith(folder.checkpoint)) continue;
    cpSync(path, join(to.root, name), { recursive: true, dereference: true });
  }
}

/** `descriptor` is the archive: written by --create, and read by --extract. */
export function tar(mode: "--create" | "--extract", dir: string, descriptor: number): void {
  const creating = mode === "--create";
  const rest = creating ? ["."] : ["--no-same-owner", "--no-overwrite-dir"];
  const { status, stderr, error } = spawnSync("tar", [mode, "-zf", "-", "-C", dir, ...rest], {
    stdio: creating ? ["ignore", descriptor, "pipe"] : [descriptor, "ignore", "pipe"],
  });
  if (status === 0) return;
  const what = creating ? "the backup could not be written" : "this is not a whole backup";
  throw new Refusal("invalid_args", `${what}: ${error?.message ?? stderr.toString().trim()}`);
}

/** Writes the gateway as it is at one instant. A running hub is not held up. */
export function writeBackup(folder: GatewayFolder, descriptor: number): void {
  const copy = gatewayFolder(mkdtempSync(join(tmpdir(), "interlock-backup-")));
  try {
    // Not through Store, which would migrate it.
    const db = openExisting(folder.database);
    try {
      db.prepare("VACUUM INTO ?").run(copy.database);
    } finally {
      db.close();
    }
    copyAllButDatabase(folder, copy);
    tar("--create", copy.root, descriptor);
  } finally {
    rmSync(copy.root, { recursive: true, force: true });
  }
}
