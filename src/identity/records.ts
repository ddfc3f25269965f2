import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import type { GatewayFolder } from "../config/paths.js";
import { type Clock, systemClock } from "../protocol/clock.js";
import { Audit } from "../store/audit.js";
import { CheckpointSigner } from "../store/audit-checkpoint.js";
import { StopLatch } from "../store/stop-latch.js";
import { Store } from "../store/store.js";
import { Vault } from "../store/vault.js";
import { Operators } from "./operators.js";
import { Roles } from "./roles.js";
import { Sessions } from "./sessions.js";

/** The store and the tables of who is who: all that a command needs without a running hub. */
export interface Records {
  clock: Clock;
  store: Store;
  audit: Audit;
  signer: CheckpointSigner;
  vault: Vault;
  roles: Roles;
  sessions: Sessions;
  operators: Operators;
}

export function recordsOn(store: Store, masterKey: Uint8Array, clock: Clock): Records {
  const audit = new Audit(store, clock);
  const vault = new Vault(store, masterKey);
  const roles = new Roles(store, audit);
  const sessions = new Sessions(store, audit, vault, roles);
  const [signer, operators] = [new CheckpointSigner(masterKey), new Operators(store, audit)];
  return { clock, store, audit, signer, vault, roles, sessions, operators };
}

export function openRecords(folder: GatewayFolder, clock: Clock = systemClock): Records {
  const masterKey = readFileSync(folder.masterKey);
  return recordsOn(new Store(folder.database), masterKey, clock);
}

/** Makes the keys, the stop file and the database of a new gateway. */
export function createRecords(folder: GatewayFolder): Records {
  mkdirSync(folder.keys, { recursive: true, mode: 0o700 });
  writeFileSync(folder.masterKey, randomBytes(32), { mode: 0o600, flag: "wx", flush: true });
  new StopLatch(folder.stopLatch).write({ stopped: false, by: "init" });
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
