import {
  chmodSync,
  closeSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
} from "node:fs";
import { basename, join, relative } from "node:path";
import { type GatewayFolder, gatewayFolder } from "../../config/paths.js";
import { revokeAllGrants } from "../../gateway/grants.js";
import { switchChargingOff } from "../../gateway/jobs/charging-rule.js";
import { forbidResuming } from "../../gateway/missions/mission-log.js";
import { endAllLogins } from "../../identity/logins.js";
import { openRecords, type Records } from "../../identity/records.js";
import type { Clock } from "../../protocol/clock.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import { verifyAudit } from "../../store/audit-verify.js";
import { lockFolder } from "../../store/lock.js";
import { StopLatch } from "../../store/stop-latch.js";
import { copyAllButDatabase, stateEntries, tar } from "./backup.js";
import { BY, type Kept, keepLaterRestrictions } from "./later-restrictions.js";
import { moveIn, stamp } from "./staging.js";

export interface Restored extends Kept {
  /** The folder that now holds what was there before. */
  replaced: string | null;
}

/**
 * Replaces the gateway by `source`: a backup, "-" for one on standard input, or the .bak file that
 * an upgrade left. Nothing moves until the backup has proved whole, and nothing is deleted.
 */
export function restore(folder: GatewayFolder, source: string, clock: Clock): Restored {
  mkdirSync(folder.root, { recursive: true, mode: 0o700 });
  const unlock = lockFolder(folder.lock);
  const staged = gatewayFolder(mkdtempSync(join(folder.root, ".restore-")));
  try {
    unpack(source, staged, folder);
    const kept = makeSafe(staged, folder, clock);
    const replaced = setAside(folder, readdirSync(staged.root), clock);
    moveIn(staged, folder);
    return { replaced, ...kept };
  } finally {
    rmSync(staged.root, { recursive: true, force: true });
    unlock();
  }
}

function unpack(source: string, staged: GatewayFolder, folder: GatewayFolder): void {
  if (source.endsWith(".bak")) {
    copyAllButDatabase(folder, staged);
    copyFileSync(source, staged.database);
  } else {
    const descriptor = source === "-" ? 0 : openSync(source, "r");
    try {
      tar("--extract", staged.root, descriptor);
    } finally {
      closeSync(descriptor);
    }
  }
  const entries = readdirSync(staged.root, { recursive: true, withFileTypes: true });
  const odd = entries.find((entry) => !entry.isFile() && !entry.isDirectory());
  if (odd) throw new Refusal("invalid_args", `this is not a backup: ${odd.name} is no plain file`);
  const missing = [staged.config, staged.masterKey, staged.database].find((f) => !existsSync(f));
  if (missing) {
    const name = relative(staged.root, missing);
    throw new Refusal("invalid_args", `this is not a backup: it has no ${name}`);
  }
  chmodSync(staged.database, 0o600);
}

/** The robot has moved on since the backup, so it starts stopped and with no standing grant. */
function makeSafe(staged: GatewayFolder, folder: GatewayFolder, clock: Clock): Kept {
  new StopLatch(staged.stopLatch).write({ stopped: true, by: "a restore from a backup" });
  const records = openBackup(staged, clock);
  const { store, audit } = records;
  try {
    requireWhole(records);
    const kept = store.write((tx) => {
      const grantsRevoked = revokeAllGrants(tx);
      switchChargingOff(tx);
      // A mission may have made further calls since, which a resume would repeat.
      forbidResuming(tx);
      // A browser may have logged out since.
      endAllLogins(tx);
      audit.record("restored", BY, { grantsRevoked });
      return keepLaterRestrictions(tx, records, staged, folder);
    });
    store.flush();
    if (store.failure) throw store.failure;
    return kept;
  } finally {
    store.close();
  }
}

function openBackup(staged: GatewayFolder, clock: Clock): Records {
  try {
    return openRecords(staged, clock);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // Its first sentence is the cause. The rest says to restore a backup.
    const [cause] = error.message.replaceAll(`${staged.root}/`, "").split(". ");
    throw new Refusal("invalid_args", `the backup is damaged: ${cause}`);
  }
}

function requireWhole({ store, signer }: Records): void {
  try {
    const check = store.db.pragma("quick_check", { simple: true });
    if (check !== "ok") throw new Error(String(check));
    const verdict = verifyAudit({ store, signer });
    if (!verdict.ok) throw new Error(`audit ${verdict.reason}`);
  } catch (error) {
    throw new Refusal("invalid_args", `the backup is damaged: ${problemOf(error).reason}`);
  }
}

/** Moves the present gateway, and whatever else has one of the `incoming` names, to a new folder. */
function setAside(folder: GatewayFolder, incoming: string[], clock: Clock): string | null {
  const names = [...new Set([basename(folder.config), ...stateEntries(folder), ...incoming])];
  const present = names.filter((name) => existsSync(join(folder.root, name)));
  if (present.length === 0) return null;
  const aside = mkdtempSync(join(folder.root, `replaced-${stamp(clock.wall())}-`));
  for (const name of present) renameSync(join(folder.root, name), join(aside, name));
  return aside;
}
