import * as z from "zod";
import { nameSchema } from "../protocol/envelope.js";
import { parseOrRefuse } from "../protocol/parse.js";
import { Refusal } from "../protocol/problem.js";
import type { Audit } from "../store/audit.js";
import { Cached } from "../store/cached.js";
import type { Deliveries } from "../store/deliveries.js";
import type { Reader, Store, Transaction } from "../store/store.js";
import { hashSecret, newSecret } from "./secrets.js";

/** The hub's own agents. They are known here because they get their roles only when it runs. */
export const SERVICE_IDS = [
  "gateway",
  "perception",
  "planning",
  "execution",
  "workflows",
  "documents",
  "negotiation",
  "bookings",
  "context",
];
const RESERVED = [...SERVICE_IDS, "local"];

export const roleSchema = z.strictObject({
  id: z.string(),
  /** A `service` is part of the hub: reachable from every session, and a member of none. */
  type: z.enum(["remote", "hosted", "service", "operator"]),
  owner: z.string().min(1).max(64),
  team: z.string().max(64).optional(),
  capabilities: z.array(nameSchema).max(32).default([]),
  /** The tools that it may request; "*" is all of them. */
  tools: z.array(nameSchema.or(z.literal("*"))).default([]),
  contextTokens: z.int().min(64).default(2048),
  /** In a conflict over a shared document, the higher one wins. */
  priority: z.int().default(0),
  scope: z
    .strictObject({
      zone: z.string().optional(),
      maxSpeed: z.number().positive().optional(),
      /** Only tools that touch its own owner's things. */
      ownResourcesOnly: z.boolean().optional(),
    })
    .default({}),
});

export type Role = z.output<typeof roleSchema>;
export type RoleInput = z.input<typeof roleSchema>;

interface Entry {
  role: Role;
  secretHash: string | null;
}

/** Every row, the revoked too. */
export function storedRoles(store: Reader): (Entry & { revoked: number })[] {
  return store
    .sql<{ role: string; secretHash: string | null; revoked: number }>(
      "SELECT role, secret_hash AS secretHash, revoked FROM roles",
    )
    .all()
    .map((row) => ({ ...row, role: JSON.parse(row.role) }));
}

/** The roles table and the routes that follow from it. A revoked agent is in neither. */
export class Roles {
  private readonly cached: Cached<Map<string, Entry>>;

  constructor(
    private readonly store: Store,
    private readonly audit: Audit,
    private readonly deliveries: Pick<Deliveries, "removeFor">,
  ) {
    this.cached = new Cached(store, () => this.readAll());
  }

  get(id: string): Role | undefined {
    return this.entries.get(id)?.role;
  }

  /** The type of an agent, even if it has been revoked. */
  typeEverHeld(id: string): Role["type"] | undefined {
    const type = this.store.sql<Role["type"]>("SELECT role ->> 'type' FROM roles WHERE id = ?");
    return type.pluck().get(id);
  }

  list(): Role[] {
    return [...this.entries.values()].map((entry) => entry.role);
  }

  withCapability(capability: string): string[] {
    return this.store
      .sql<string>("SELECT agent FROM routes WHERE capability = ?")
      .pluck()
      .all(capability);
  }

  /** A connection keeps the hash that it logged in with, to ask whether it still holds. */
  holds(id: string, secretHash: string): boolean {
    return this.secretHashOf(id) === secretHash;
  }

  secretHashOf(id: string): string | undefined {
    return this.entries.get(id)?.secretHash ?? undefined;
  }

  /** The remote agent that a bearer token belongs to. */
  withSecret(secret: string): Role | undefined {
    const secretHash = hashSecret(secret);
    return [...this.entries.values()].find((entry) => entry.secretHash === secretHash)?.role;
  }

  /** Adds a remote agent, and returns its password, which is not kept. */
  addRemote(input: Omit<RoleInput, "type">, by: string): string {
    const { id } = parseOrRefuse(z.object({ id: nameSchema }), input, "invalid_args");
    const role = parseOrRefuse(roleSchema, { ...input, type: "remote" }, "invalid_args");
    return this.store.write((tx) => {
      if (RESERVED.includes(id)) throw new Refusal("conflict", `"${id}" is the hub's own name`);
      // A newcomer under a revoked id would inherit its sessions, mail and history.
      if (this.typeEverHeld(id)) {
        throw new Refusal("conflict", `the agent id "${id}" is taken`);
      }
      this.save(tx, role);
      this.audit.record("agent.added", by, role);
      return this.setSecret(tx, id);
    });
  }

  /** Changes the fields that are given, and keeps the password. */
  update(id: string, change: Partial<Omit<RoleInput, "id" | "type">>, by: string): Role {
    return this.store.write((tx) => {
      const role = parseOrRefuse(
        roleSchema,
        { ...this.requireRemote(id), ...change },
        "invalid_args",
      );
      this.save(tx, role, this.entries.get(id)?.secretHash);
      this.audit.record("agent.updated", by, role);
      return role;
    });
  }

  /** Registers an agent that runs in the hub, as it starts. */
  register(input: RoleInput): void {
    const role = roleSchema.parse(input);
    this.store.write((tx) => {
      const existing = this.get(role.id);
      if (existing && existing.type !== role.type) {
        throw new Refusal("conflict", `the agent id "${role.id}" is taken`);
      }
      if (JSON.stringify(existing) === JSON.stringify(role)) return;
      this.save(tx, role);
      this.audit.record("agent.registered", role.id, role);
    });
  }

  rotate(id: string, by: string): string {
    return this.store.write((tx) => {
      this.requireRemote(id);
      this.audit.record("agent.rotated", by, { id });
      return this.setSecret(tx, id);
    });
  }

  revoke(id: string, by: string): void {
    this.store.write((tx) => {
      tx.sql("UPDATE roles SET revoked = 1, secret_hash = NULL WHERE id = ?").run(id);
      tx.sql("DELETE FROM routes WHERE agent = ?").run(id);
      this.deliveries.removeFor(tx, id);
      this.audit.record("agent.revoked", by, { id });
      this.cached.drop();
    });
  }

  setSecretHash(tx: Transaction, id: string, secretHash: string): void {
    tx.sql("UPDATE roles SET secret_hash = ? WHERE id = ?").run(secretHash, id);
    this.cached.drop();
  }

  requireRemote(id: string): Role {
    const role = this.get(id);
    if (role?.type !== "remote") throw new Refusal("not_found", `there is no remote agent "${id}"`);
    return role;
  }

  private save(tx: Transaction, role: Role, secretHash: string | null = null): void {
    tx.sql("INSERT OR REPLACE INTO roles (id, role, secret_hash) VALUES (?, ?, ?)").run(
      role.id,
      JSON.stringify(role),
      secretHash,
    );
    tx.sql("DELETE FROM routes WHERE agent = ?").run(role.id);
    for (const capability of new Set(role.capabilities)) {
      tx.sql("INSERT INTO routes VALUES (?, ?)").run(capability, role.id);
    }
    this.entries.set(role.id, { role, secretHash });
  }

  private setSecret(tx: Transaction, id: string): string {
    const secret = newSecret();
    this.setSecretHash(tx, id, hashSecret(secret));
    return secret;
  }

  private get entries(): Map<string, Entry> {
    return this.cached.value;
  }

  private readAll(): Map<string, Entry> {
    const current = storedRoles(this.store).filter(({ revoked }) => !revoked);
    return new Map(current.map((entry) => [entry.role.id, entry]));
  }
}
