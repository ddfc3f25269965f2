import { Refusal } from "../protocol/problem.js";
import type { Audit } from "../store/audit.js";
import { Cached } from "../store/cached.js";
import type { Deliveries } from "../store/deliveries.js";
import type { Reader, Store, Transaction } from "../store/store.js";
import type { Vault } from "../store/vault.js";
import type { Roles } from "./roles.js";

export interface Session {
  id: string;
  goal: string;
  conventions: string;
  members: Set<string>;
}

export interface SessionInput {
  id: string;
  members: string[];
  goal?: string;
  conventions?: string;
}

export function storedSessions(store: Reader): Session[] {
  return store
    .sql<Omit<Session, "members"> & { members: string }>("SELECT * FROM sessions")
    .all()
    .map((row) => ({ ...row, members: new Set(JSON.parse(row.members)) }));
}

/** The sessions table: who may talk to whom. */
export class Sessions {
  private readonly cached: Cached<Map<string, Session>>;

  constructor(
    private readonly store: Store,
    private readonly audit: Audit,
    private readonly vault: Vault,
    private readonly roles: Roles,
    private readonly deliveries: Pick<Deliveries, "removeFor">,
  ) {
    this.cached = new Cached(
      store,
      () => new Map(storedSessions(store).map((session) => [session.id, session])),
    );
  }

  get(id: string): Session | undefined {
    return this.all.get(id);
  }

  list(): Session[] {
    return [...this.all.values()];
  }

  of(agent: string): Session[] {
    return this.list().filter((session) => session.members.has(agent));
  }

  /** Whether the agent may send and receive in the session. */
  admits(id: string, agent: string): boolean {
    const session = this.get(id);
    const role = this.roles.get(agent);
    return !!session && !!role && (role.type === "service" || session.members.has(agent));
  }

  add({ id, members, goal = "", conventions = "" }: SessionInput, by: string): void {
    this.store.write((tx) => {
      if (this.get(id)) throw new Refusal("conflict", `the session "${id}" exists already`);
      this.save(tx, { id, goal, conventions, members: new Set(members) });
      this.vault.rotate(tx, id);
      this.audit.record("session.added", by, { id, members });
    });
  }

  join(id: string, agent: string, by: string): void {
    this.store.write((tx) => {
      const session = this.require(id);
      this.save(tx, { ...session, members: new Set(session.members).add(agent) });
      this.audit.record("session.joined", by, { id, agent });
    });
  }

  /** Also rotates the key, and drops what was still waiting for the agent from this session. */
  leave(id: string, agent: string, by: string): void {
    this.store.write((tx) => {
      const session = this.require(id);
      const members = new Set(session.members);
      if (!members.delete(agent)) throw new Refusal("not_a_member", `${agent} is not in "${id}"`);
      this.save(tx, { ...session, members });
      this.vault.rotate(tx, id);
      this.deliveries.removeFor(tx, agent, id);
      this.audit.record("session.left", by, { id, agent });
    });
  }

  private require(id: string): Session {
    const session = this.get(id);
    if (!session) throw new Refusal("not_found", `there is no session "${id}"`);
    return session;
  }

  private save(tx: Transaction, session: Session): void {
    const { id, goal, conventions, members } = session;
    tx.sql("INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?)").run(
      id,
      goal,
      conventions,
      JSON.stringify([...members]),
    );
    this.all.set(id, session);
  }

  private get all(): Map<string, Session> {
    return this.cached.value;
  }
}
