import {
  chmodSync,
  closeSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
} from "node:fs";
import { basename, join, relative } from "node:path";
import Database from "better-sqlite3";
import { type GatewayFolder, gatewayFolder } from "../../config/paths.js";
import { openRecords, type Records, revokeAgent } from "../../identity/records.js";
import type { Clock } from "../../protocol/clock.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import { verifyAudit } from "../../store/audit-verify.js";
import { lockFolder } from "../../store/lock.js";
import { StopLatch } from "../../store/stop-latch.js";
import type { Transaction } from "../../store/store.js";
import { copyAllButDatabase, stateEntries, tar } from "./backup.js";
import { moveIn, stamp } from "./staging.js";

const BY = "restore";

export interface Restored {
  /** The folder that now holds what was there before. */
  replaced: string | null;
  /** Whether revocations and rotations since the backup were read from what was there. */
  revocationsKept: boolean;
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
    const revocationsKept = makeSafe(staged, folder, clock);
    const replaced = setAside(folder, readdirSync(staged.root), clock);
    moveIn(staged, folder);
    return { replaced, revocationsKept };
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
function makeSafe(staged: GatewayFolder, folder: GatewayFolder, clock: Clock): boolean {
  new StopLatch(staged.stopLatch).write({ stopped: true, by: "a restore from a backup" });
  const records = openRecords(staged, clock);
  const { store, audit } = records;
  try {
    requireWhole(records);
    const kept = store.write((tx) => {
      const { changes } = tx.sql("UPDATE grants SET revoked = 1 WHERE NOT revoked").run();
      // A browser may have logged out since.
      tx.sql("DELETE FROM logins").run();
      audit.record("restored", BY, { grantsRevoked: changes });
      return keepRevocations(tx, records, staged, folder);
    });
    store.flush();
    if (store.failure) throw store.failure;
    return kept;
  } finally {
    store.close();
  }
}

function requireWhole({ store, vault, signer }: Records): void {
  try {
    const check = store.db.pragma("quick_check", { simple: true });
    if (check !== "ok") throw new Error(String(check));
    const verdict = verifyAudit({ store, signer });
    if (!verdict.ok) throw new Error(`audit ${verdict.reason}`);
    // Opens every session's key, which takes the right master key.
    vault.currentKey("");
  } catch (error) {
    throw new Refusal("invalid_args", `the backup is damaged: ${problemOf(error).reason}`);
  }
}

interface Credential {
  id: string;
  hash: string | null;
  revoked: number;
}

/** Undefined if the folder holds another gateway, none, or one that is too damaged to tell. */
function currentCredentials(staged: GatewayFolder, folder: GatewayFolder) {
  let db: Database.Database | undefined;
  try {
    if (!readFileSync(folder.masterKey).equals(readFileSync(staged.masterKey))) return undefined;
    db = new Database(folder.database, { readonly: true });
    const read = (sql: string) => db?.prepare<[], Credential>(sql).all() ?? [];
    return {
      agents: read("SELECT id, secret_hash AS hash, revoked FROM roles"),
      operators: read("SELECT name AS id, secret_hash AS hash, revoked FROM operators"),
    };
  } catch {
    return undefined;
  } finally {
    db?.close();
  }
}

/** A password or token that was ended after the backup must not come back with it. */
function keepRevocations(
  tx: Transaction,
  records: Records,
  staged: GatewayFolder,
  folder: GatewayFolder,
): boolean {
  const { roles, operators } = records;
  const current = currentCredentials(staged, folder);
  if (!current) return false;
  for (const { id, hash, revoked } of current.agents) {
    if (roles.get(id)?.type !== "remote") continue;
    if (revoked) revokeAgent(records, id, BY);
    else tx.sql("UPDATE roles SET secret_hash = ? WHERE id = ?").run(hash, id);
  }
  for (const { id, hash, revoked } of current.operators) {
    if (!operators.get(id)) continue;
    if (revoked) operators.revoke(id, BY);
    else tx.sql("UPDATE operators SET secret_hash = ? WHERE name = ?").run(hash, id);
  }
  return true;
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
