import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import type { GatewayFolder } from "../config/paths.js";
import { type Clock, systemClock } from "../protocol/clock.js";
import { Refusal } from "../protocol/problem.js";
import { Audit, auditHashAt } from "../store/audit.js";
import { type Checkpoint, CheckpointSigner } from "../store/audit-checkpoint.js";
import { Budgets } from "../store/budgets.js";
import { readCheckpoint } from "../store/checkpoint-file.js";
import { Deliveries } from "../store/deliveries.js";
import { explainDamage, openStore } from "../store/open-database.js";
import { Quarantine } from "../store/quarantine.js";
import { StopLatch } from "../store/stop-latch.js";
import { type Reader, Store } from "../store/store.js";
import { opensSessionKeys, Vault } from "../store/vault.js";
import { Operators } from "./operators.js";
import { Roles } from "./roles.js";
import { Sessions } from "./sessions.js";

const MASTER_KEY_BYTES = 32;

/** The store and the tables of who is who: all that a command needs without a running hub. */
export interface Records {
  clock: Clock;
  store: Store;
  audit: Audit;
  signer: CheckpointSigner;
  vault: Vault;
  quarantine: Quarantine;
  budgets: Budgets;
  deliveries: Deliveries;
  roles: Roles;
  sessions: Sessions;
  operators: Operators;
}

/** `megabytes` is the size that the budgets divide. Only a running hub keeps to one. */
export function recordsOn(
  store: Store,
  masterKey: Buffer,
  clock: Clock,
  megabytes = Number.POSITIVE_INFINITY,
): Records {
  const audit = new Audit(store, clock);
  const quarantine = new Quarantine(store, audit, clock);
  const vault = new Vault(store, masterKey, (what, sealed) => quarantine.add(what, sealed));
  const [budgets, deliveries] = [new Budgets(store, megabytes), new Deliveries(store)];
  const roles = new Roles(store, audit, deliveries);
  const sessions = new Sessions(store, audit, vault, roles, deliveries);
  const [signer, operators] = [new CheckpointSigner(masterKey), new Operators(store, audit)];
  return {
    clock,
    store,
    audit,
    signer,
    vault,
    quarantine,
    budgets,
    deliveries,
    roles,
    sessions,
    operators,
  };
}

/** Refuses a database that is missing or damaged, and a master key that is not its own. */
export function openRecords(
  folder: GatewayFolder,
  clock: Clock = systemClock,
  megabytes?: number,
): Records {
  const masterKey = readMasterKey(folder);
  const store = openStore(folder.database);
  try {
    requireOwnKey(folder, masterKey, store);
    return recordsOn(store, masterKey, clock, megabytes);
  } catch (error) {
    store.close();
    throw explainDamage(folder.database, error);
  }
}

export function readMasterKey(folder: GatewayFolder): Buffer {
  if (!existsSync(folder.masterKey)) throw wrongKey(folder, "is missing");
  const masterKey = readFileSync(folder.masterKey);
  if (masterKey.length !== MASTER_KEY_BYTES) throw wrongKey(folder, "is damaged");
  return masterKey;
}

/** Refuses a master key that is not this database's. It only reads, and needs no migration. */
export function requireOwnKey(folder: GatewayFolder, masterKey: Buffer, reader: Reader): void {
  if (isOwnKey(folder, masterKey, reader)) return;
  throw wrongKey(folder, `does not open ${folder.database}: one of the two is another gateway's`);
}

/**
 * A session's key that opens proves it. If none does, they may be the damaged part, or there may be
 * none. Then the audit checkpoint's signature decides, if the database has the row that it signs.
 */
function isOwnKey(folder: GatewayFolder, masterKey: Buffer, reader: Reader): boolean {
  const opens = opensSessionKeys(reader, masterKey);
  if (opens) return true;
  let checkpoint: Checkpoint;
  try {
    checkpoint = readCheckpoint(folder.checkpoint);
  } catch {
    return opens ?? true;
  }
  return auditHashAt(reader, checkpoint.seq) === checkpoint.hash
    ? new CheckpointSigner(masterKey).signed(checkpoint)
    : (opens ?? true);
}

function wrongKey({ masterKey }: GatewayFolder, cause: string): Refusal {
  const way =
    'Put this gateway\'s own key back, or run "interlock restore BACKUP", which brings both.';
  return new Refusal("unavailable", `${masterKey} ${cause}. ${way}`);
}

/** Makes the keys, the stop file and the database of a new gateway. */
export function createRecords(folder: GatewayFolder): Records {
  mkdirSync(folder.keys, { recursive: true, mode: 0o700 });
  writeFileSync(folder.masterKey, randomBytes(MASTER_KEY_BYTES), {
    mode: 0o600,
    flag: "wx",
    flush: true,
  });
  new StopLatch(folder.stopLatch).write({ stopped: false, by: "init" });
  new Store(folder.database).close();
  return openRecords(folder);
}

/** Takes an agent out of every session, which rotates their keys, and ends its credentials. */
export function revokeAgent({ store, roles, sessions }: Records, id: string, by: string): void {
  store.write(() => {
    roles.requireRemote(id);
    for (const session of sessions.of(id)) sessions.leave(session.id, id, by);
    roles.revoke(id, by);
  });
}
