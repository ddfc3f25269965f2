import * as z from "zod";
import { parseOrRefuse } from "../protocol/parse.js";
import { Refusal } from "../protocol/problem.js";
import type { Audit } from "../store/audit.js";
import { Cached } from "../store/cached.js";
import type { Reader, Store } from "../store/store.js";
import { hashSecret, newSecret } from "./secrets.js";

/** In rising order: each may do all that the one before it may. */
export const operatorRoles = ["viewer", "operator", "admin"] as const;
export type OperatorRole = (typeof operatorRoles)[number];

export interface Operator {
  name: string;
  role: OperatorRole;
}

/** Whoever can open the gateway's folder. They can look and ask, but sign nothing. */
export const LOCAL_USER: Operator = { name: "local", role: "viewer" };

const operatorSchema = z.object({
  name: z
    .string()
    .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._@'-]{0,63}$/u, "expected up to 64 letters or digits"),
  role: z.enum(operatorRoles),
});

export function requireRole(operator: Operator, least: OperatorRole, action: string): void {
  if (operatorRoles.indexOf(operator.role) < operatorRoles.indexOf(least)) {
    throw new Refusal(
      "not_permitted",
      `${action} needs the ${least} role, and ${operator.name} has ${operator.role}`,
    );
  }
}

/** Every row, the revoked too. */
export function storedOperators(store: Reader) {
  return store
    .sql<Operator & { tokenHash: string; revoked: number }>(
      "SELECT name, role, secret_hash AS tokenHash, revoked FROM operators",
    )
    .all();
}

/** The people who may log in. */
export class Operators {
  private readonly byTokenHash: Cached<Map<string, Operator>>;

  constructor(
    private readonly store: Store,
    private readonly audit: Audit,
  ) {
    this.byTokenHash = new Cached(store, () => {
      const current = storedOperators(store).filter(({ revoked }) => !revoked);
      return new Map(current.map(({ tokenHash, name, role }) => [tokenHash, { name, role }]));
    });
  }

  get(name: string): Operator | undefined {
    return this.store
      .sql<Operator>("SELECT name, role FROM operators WHERE name = ? AND NOT revoked")
      .get(name);
  }

  /** Revoked operators count too. */
  everExisted(name: string): boolean {
    return this.store.sql("SELECT 1 FROM operators WHERE name = ?").get(name) !== undefined;
  }

  list(): Operator[] {
    return this.store.sql<Operator>("SELECT name, role FROM operators WHERE NOT revoked").all();
  }

  withToken(token: string): Operator | undefined {
    return this.withTokenHash(hashSecret(token));
  }

  /** A login keeps the hash of its token, so that it ends when that is rotated or revoked. */
  withTokenHash(secretHash: string): Operator | undefined {
    return this.byTokenHash.value.get(secretHash);
  }

  tokenHashOf(name: string): string | undefined {
    return this.store
      .sql<string>("SELECT secret_hash FROM operators WHERE name = ? AND NOT revoked")
      .pluck()
      .get(name);
  }

  /** Returns the token, which is not kept. */
  add(operator: Operator, by: string): string {
    const { name, role } = parseOrRefuse(operatorSchema, operator, "invalid_args");
    const token = newSecret();
    this.store.write((tx) => {
      if (this.everExisted(name) || name === LOCAL_USER.name) {
        throw new Refusal("conflict", `the operator name "${name}" is taken`);
      }
      tx.sql("INSERT INTO operators VALUES (?, ?, ?, 0)").run(name, role, hashSecret(token));
      this.byTokenHash.drop();
      this.audit.record("operator.added", by, { name, role });
    });
    return token;
  }

  rotate(name: string, by: string): string {
    const token = newSecret();
    this.setTokenHash(name, hashSecret(token), by);
    return token;
  }

  setTokenHash(name: string, tokenHash: string, by: string): void {
    this.change(name, "operator.rotated", by, "secret_hash = ?", tokenHash);
  }

  revoke(name: string, by: string): void {
    this.change(name, "operator.revoked", by, "revoked = ?", 1);
  }

  private change(name: string, kind: string, by: string, assignment: string, value: unknown): void {
    this.store.write((tx) => {
      if (!this.get(name)) throw new Refusal("not_found", `there is no operator "${name}"`);
      tx.sql(`UPDATE operators SET ${assignment} WHERE name = ?`).run(value, name);
      this.byTokenHash.drop();
      this.audit.record(kind, by, { name });
    });
  }
}
