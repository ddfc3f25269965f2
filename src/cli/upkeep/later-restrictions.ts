import { readFileSync, writeFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { type Document, parseDocument } from "yaml";
import type { GatewayFolder } from "../../config/paths.js";
import { putSaved, savedLayout } from "../../gateway/site.js";
import { storedOperators } from "../../identity/operators.js";
import { type Records, revokeAgent } from "../../identity/records.js";
import { type Role, storedRoles } from "../../identity/roles.js";
import { storedSessions } from "../../identity/sessions.js";
import { type Zone, zoneSchema } from "../../protocol/site.js";
import { openExisting, readerOf } from "../../store/open-database.js";
import type { Transaction } from "../../store/store.js";

export const BY = "restore";

/** The settings whose stricter value is kept, and which of two is the stricter. */
const STRICTER: Record<string, (now: number, then: number) => boolean> = {
  "base.maxSpeed": (now, then) => now < then,
  "base.maxSidewaysSpeed": (now, then) => now < then,
  "base.maxTurnSpeed": (now, then) => now < then,
  "base.margin": (now, then) => now > then,
  "robot.watchOnly": (now, then) => !!now && !then,
};

type Zones = Record<string, Zone>;
type Stored = NonNullable<ReturnType<typeof readDatabase>>;

export interface Kept {
  /** False if the folder held no database of this gateway that could be read. */
  revocationsKept: boolean;
  /** Each restriction that was made after the backup and still holds, in words. */
  kept: string[];
  /** The other settings that the restore has changed. */
  settingsChanged: string[];
}

/** What was forbidden after the backup in `staged` must not come back with it. */
export function keepLaterRestrictions(
  tx: Transaction,
  records: Records,
  staged: GatewayFolder,
  folder: GatewayFolder,
): Kept {
  const stored = readDatabase(folder);
  const hasSameKey = attempt(() =>
    readFileSync(folder.masterKey).equals(readFileSync(staged.masterKey)),
  );
  // A lost key is a common cause for a restore, so a shared password shows the same gateway too.
  if (!hasSameKey && !(stored && sharesSecret(records, stored))) {
    return { revocationsKept: false, kept: [], settingsChanged: [] };
  }
  const [now, then] = [readConfig(folder), readConfig(staged)];
  const kept = [
    ...(stored ? keepRights(tx, records, stored) : []),
    ...keepZones(tx, records, { ...stored?.zones, ...zonesOf(now) }, zonesOf(then)),
    ...(now && then ? keepSettings(now, then, staged) : []),
  ];
  const settingsChanged = now && then ? differences(now.toJS(), then.toJS()) : [];
  return { revocationsKept: !!stored, kept, settingsChanged };
}

function sharesSecret({ roles, operators }: Records, stored: Stored): boolean {
  return (
    stored.agents.some(({ role, secretHash }) => secretHash && roles.holds(role.id, secretHash)) ||
    stored.operators.some(({ tokenHash }) => operators.withTokenHash(tokenHash))
  );
}

function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** As it is, since it may be of a newer format. Undefined if it is missing or too damaged. */
function readDatabase(folder: GatewayFolder) {
  const db = attempt(() => openExisting(folder.database));
  if (!db) return undefined;
  const reader = readerOf(db);
  const stored = attempt(() => ({
    agents: storedRoles(reader),
    operators: storedOperators(reader),
    sessions: storedSessions(reader),
    zones: savedLayout(reader).zones,
  }));
  db.close();
  return stored;
}

/** Not checked, so that a mistake elsewhere in the file does not cost its zones. */
function readConfig({ config }: GatewayFolder): Document | undefined {
  const document = attempt(() => parseDocument(readFileSync(config, "utf8")));
  return document?.errors.length === 0 ? document : undefined;
}

function zonesOf(config: Document | undefined): Zones {
  const zones = Object.entries<Zone>(config?.toJS()?.zones ?? {});
  return Object.fromEntries(zones.filter(([, zone]) => zoneSchema.safeParse(zone).success));
}

function keepRights(tx: Transaction, records: Records, stored: Stored): string[] {
  const { roles, operators, sessions } = records;
  const kept: string[] = [];
  for (const { role: now, secretHash, revoked } of stored.agents) {
    const { id } = now;
    const then = roles.get(id);
    if (then?.type !== "remote") continue;
    if (revoked) {
      revokeAgent(records, id, BY);
      kept.push(`the agent ${id} is revoked`);
      continue;
    }
    if (secretHash && !roles.holds(id, secretHash)) {
      roles.setSecretHash(tx, id, secretHash);
      kept.push(`the agent ${id} has its newer password`);
    }
    const rights = commonRights(now, then);
    if (!isDeepStrictEqual(rights, { tools: then.tools, scope: then.scope })) {
      roles.update(id, rights, BY);
      kept.push(`the agent ${id} has only ${JSON.stringify(rights)}`);
    }
    for (const session of stored.sessions) {
      if (session.members.has(id) || !sessions.admits(session.id, id)) continue;
      sessions.leave(session.id, id, BY);
      kept.push(`the agent ${id} has left the session ${session.id}`);
    }
  }
  for (const { name, tokenHash, revoked } of stored.operators) {
    if (!operators.get(name)) continue;
    if (revoked) {
      operators.revoke(name, BY);
      kept.push(`the operator ${name} is revoked`);
    } else if (operators.tokenHashOf(name) !== tokenHash) {
      operators.setTokenHash(name, tokenHash, BY);
      kept.push(`the operator ${name} has their newer token`);
    }
  }
  return kept;
}

function commonRights(now: Role, then: Role): Pick<Role, "tools" | "scope"> {
  const tools = then.tools.includes("*")
    ? now.tools
    : then.tools.filter((tool) => now.tools.includes(tool) || now.tools.includes("*"));
  const scope = { ...then.scope };
  const { zone, maxSpeed, ownResourcesOnly } = now.scope;
  if (zone !== undefined) scope.zone = zone;
  if (maxSpeed !== undefined) scope.maxSpeed = Math.min(maxSpeed, scope.maxSpeed ?? maxSpeed);
  if (ownResourcesOnly) scope.ownResourcesOnly = true;
  return { tools, scope };
}

/** A zone that was redrawn since is kept in both outlines, because either may be the stricter. */
function keepZones(
  tx: Transaction,
  { store, audit }: Records,
  now: Zones,
  configured: Zones,
): string[] {
  const all = { ...savedLayout(store).zones, ...configured };
  const save = (name: string, value: Zone) => {
    all[name] = value;
    putSaved(tx, "zones", name, value);
    audit.record("site.changed", BY, { kind: "zones", name, value });
  };
  const saveBeside = (name: string, suffix: string, zone: Zone) => {
    let other = `${name.slice(0, 50)} (${suffix})`;
    for (let n = 2; Object.hasOwn(all, other) && !isDeepStrictEqual(all[other], zone); n++) {
      other = `${name.slice(0, 50)} (${suffix} ${n})`;
    }
    save(other, zone);
    return other;
  };
  return Object.entries(now).flatMap(([name, zone]) => {
    const then = Object.hasOwn(all, name) ? all[name] : undefined;
    const words = `the ${zone.kind} zone "${name}"`;
    if (isDeepStrictEqual(then, zone)) return [];
    // The config's own zone would hide a saved one of the same name.
    if (Object.hasOwn(configured, name)) {
      return `${words} as it was redrawn, under the name "${saveBeside(name, "later", zone)}"`;
    }
    save(name, zone);
    if (!then || then.kind === "area") return words;
    return `${words} as it was redrawn; the backup's is now "${saveBeside(name, "backup", then)}"`;
  });
}

function keepSettings(now: Document, then: Document, staged: GatewayFolder): string[] {
  const kept = Object.entries(STRICTER).flatMap(([key, isStricter]) => {
    const path = key.split(".");
    const value = now.getIn(path) as number;
    if (
      !["number", "boolean"].includes(typeof value) ||
      !isStricter(value, then.getIn(path) as number)
    )
      return [];
    then.setIn(path, value);
    return `${key} is ${value}`;
  });
  if (kept.length > 0) writeFileSync(staged.config, then.toString());
  return kept;
}

/** The dotted names of the settings that differ. Zones are told of elsewhere. */
function differences(now: unknown, then: unknown, path: string[] = []): string[] {
  if (path[0] === "zones" || isDeepStrictEqual(now, then)) return [];
  const isSection = (value: unknown): value is Record<string, unknown> =>
    typeof value === "object" && value !== null && !Array.isArray(value);
  if (!isSection(now) || !isSection(then)) return [path.join(".")];
  return Object.keys({ ...now, ...then }).flatMap((key) =>
    differences(now[key], then[key], [...path, key]),
  );
}
