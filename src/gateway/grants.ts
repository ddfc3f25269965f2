import { randomUUID } from "node:crypto";
import * as z from "zod";
import { type Operator, requireRole } from "../identity/operators.js";
import type { Records } from "../identity/records.js";
import { isPlausibleTime } from "../protocol/clock.js";
import { parseOrRefuse } from "../protocol/parse.js";
import { Refusal } from "../protocol/problem.js";
import { timeSchema } from "../protocol/sent-at.js";
import type { Transaction } from "../store/store.js";
import type { Site } from "./site.js";
import type { Toolbox } from "./toolbox.js";

/** For this long after a grant has ended, a card names that as the reason why it needs approval. */
const RECENT_MS = 24 * 3_600_000;

export const grantTermsSchema = z.strictObject({
  agent: z.string(),
  tools: z.array(z.string()).min(1).max(64),
  zone: z.string().optional(),
  maxSpeed: z.number().positive().optional(),
  until: timeSchema,
});

export type Grant = z.infer<typeof grantTermsSchema> & { id: string; by: string; since: string };

/** Returns how many were in force. */
export function revokeAllGrants(tx: Transaction): number {
  return tx.sql("UPDATE grants SET revoked = 1 WHERE NOT revoked").run().changes;
}

/** Standing grants: an operator's approval in advance, for one agent and within terms. */
export class Grants {
  /**
   * Each grant's end on the monotonic clock, so that setting the wall clock back cannot extend it.
   */
  private readonly deadlines = new Map<string, number>();

  constructor(
    private readonly records: Records,
    private readonly toolbox: Toolbox,
    private readonly site: Site,
  ) {
    this.list();
  }

  /** The grants that are in force. */
  list(): Grant[] {
    const rows = this.records.store.sql<string>("SELECT terms FROM grants WHERE NOT revoked");
    const grants: Grant[] = rows
      .pluck()
      .all()
      .map((terms) => JSON.parse(terms));
    return grants.filter((grant) => this.inForce(grant));
  }

  /** Why the agent's newest grant is not in force. Undefined if the agent has no recent grant. */
  whyEnded(agent: string): string | undefined {
    const { store, clock, operators } = this.records;
    const row = store
      .sql<{ terms: string; revoked: number }>(
        "SELECT terms, revoked FROM grants WHERE terms ->> 'agent' = ? ORDER BY rowid DESC LIMIT 1",
      )
      .get(agent);
    if (!row) return undefined;
    const { until, by }: Grant = JSON.parse(row.terms);
    const overFor = clock.wall() - Date.parse(until);
    if (overFor > RECENT_MS) return undefined;
    if (overFor >= 0) return `${agent}'s grant expired at ${until}`;
    if (row.revoked) return `${agent}'s grant was revoked, or has expired`;
    if (!operators.get(by)) return `${by}, who gave ${agent}'s grant, is revoked`;
    return `the gateway's clock is behind the start of ${agent}'s grant`;
  }

  async add(input: unknown, operator: Operator): Promise<Grant> {
    const { store, audit, roles, clock } = this.records;
    requireRole(operator, "operator", "granting");
    const terms = parseOrRefuse(grantTermsSchema, input, "invalid_args");
    store.noticeOutsideChanges();
    const role = roles.get(terms.agent);
    if (!role || role.type === "service") {
      throw new Refusal("not_found", `there is no agent "${terms.agent}"`);
    }
    for (const name of terms.tools) {
      const { risk } = this.toolbox.permitted(name, [role]);
      if (risk === "sensitive" || risk === "critical") {
        throw new Refusal("not_permitted", `${name} is ${risk}, so it always waits for a person`);
      }
    }
    if (terms.zone !== undefined) this.site.outline(terms.zone);
    if (!isPlausibleTime(clock.wall()))
      throw new Refusal("unavailable", "the box's clock is not set");
    if (Date.parse(terms.until) <= clock.wall())
      throw new Refusal("out_of_range", "until: is past");
    const since = new Date(clock.wall()).toISOString();
    const grant = { id: randomUUID().slice(0, 8), ...terms, by: operator.name, since };
    store.write((tx) => {
      tx.sql("INSERT INTO grants VALUES (?, ?, 0)").run(grant.id, JSON.stringify(grant));
      audit.record("grant.added", operator.name, grant);
    });
    this.inForce(grant);
    await store.committed();
    return grant;
  }

  async revoke(id: string, operator: Operator): Promise<void> {
    requireRole(operator, "operator", "revoking a grant");
    if (!this.records.store.write((tx) => this.end(tx, id, "grant.revoked", operator.name))) {
      throw new Refusal("not_found", `there is no grant "${id}"`);
    }
    await this.records.store.committed();
  }

  private end(tx: Transaction, id: string, kind: string, by: string): boolean {
    const { audit } = this.records;
    const { changes } = tx
      .sql("UPDATE grants SET revoked = 1 WHERE id = ? AND NOT revoked")
      .run(id);
    if (changes > 0) audit.record(kind, by, { id });
    return changes > 0;
  }

  private inForce({ id, agent, by, since, until }: Grant): boolean {
    const { clock, store, roles, operators } = this.records;
    const left = Date.parse(until) - clock.wall();
    // A wall clock that is earlier than the grant's start is wrong, so it cannot set the deadline.
    if (!this.deadlines.has(id) && clock.wall() >= Date.parse(since)) {
      this.deadlines.set(id, clock.monotonic() + left);
    }
    const deadline = this.deadlines.get(id);
    if (deadline === undefined) return false;
    if (clock.monotonic() >= deadline)
      store.writeEventually((tx) => this.end(tx, id, "grant.expired", "gateway"));
    return clock.monotonic() < deadline && left > 0 && !!roles.get(agent) && !!operators.get(by);
  }
}
