import { createHmac, hkdfSync, type KeyObject, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import type { GatewayFolder } from "../config/paths.js";
import type { KeyTable } from "../protocol/upstream/keyring.js";
import { publicKeyText, signingKeyOf, verifyingKeyOf } from "../protocol/upstream/signing.js";
import type { Records } from "./records.js";
import { hashSecret } from "./secrets.js";

const KEY_BYTES = 32;

export interface Enrolment {
  agent: string;
  secretHash: string;
  publicKey: string;
  verifyingKey: KeyObject;
  sealingKey: Buffer;
}

/** The key that the robot signs its frames with. */
export function robotSigningKey(folder: GatewayFolder): KeyObject {
  const seed = hkdfSync("sha256", readFileSync(folder.masterKey), "", "upstream", KEY_BYTES);
  return signingKeyOf(new Uint8Array(seed));
}

/** Gives an agent new keys, tied to its password. Its signing key is returned and not kept. */
export function enrol({ store, vault }: Records, agent: string, password: string) {
  const [seed, sealingKey] = [randomBytes(KEY_BYTES), randomBytes(KEY_BYTES)];
  const publicKey = publicKeyText(signingKeyOf(seed));
  store.write((tx) =>
    tx
      .sql("INSERT OR REPLACE INTO upstream_keys VALUES (?, ?, ?, ?)")
      .run(agent, hashSecret(password), publicKey, vault.seal("", sealingKey)),
  );
  return { signingKey: seed.toString("hex"), sealingKey: sealingKey.toString("hex") };
}

/** Undefined for a stranger, and once the agent is revoked or its password rotated. */
export function enrolmentOf(
  { store, vault, roles }: Records,
  agent: string,
): Enrolment | undefined {
  const row = store
    .sql<{ secretHash: string; publicKey: string; sealed: Buffer }>(
      `SELECT secret_hash AS secretHash, public_key AS publicKey, sealed_key AS sealed
       FROM upstream_keys WHERE agent = ?`,
    )
    .get(agent);
  if (!row || !roles.holds(agent, row.secretHash)) return undefined;
  const { secretHash, publicKey, sealed } = row;
  const verifyingKey = verifyingKeyOf(publicKey);
  const sealingKey = vault.tryOpen(sealed, `the upstream key of ${agent}`);
  return sealingKey && { agent, secretHash, publicKey, verifyingKey, sealingKey };
}

/** Whether the agent was ever given keys. */
export function wasEnrolled({ store }: Records, agent: string): boolean {
  return store.sql("SELECT 1 FROM upstream_keys WHERE agent = ?").get(agent) !== undefined;
}

/**
 * Each member gets its own derivation of a session's key. So the key that seals the database never
 * leaves the box, no member can read another's mail at the broker, and a replaced connection file
 * opens nothing new.
 */
export function sessionKeysOf({ sessions, vault }: Records, enrolment: Enrolment): KeyTable {
  return sessions.of(enrolment.agent).flatMap(({ id: session }) => {
    const current = vault.currentKey(session);
    if (!current) return [];
    const key = createHmac("sha256", current.key).update(enrolment.sealingKey).digest("hex");
    return [{ session, id: current.id, key }];
  });
}
