import type { Records } from "../../identity/records.js";
import type { CallRecord, MissionLimits, MissionListing } from "../../protocol/mission.js";
import type { Place } from "../../protocol/site.js";
import type { Message } from "../../router/message.js";
import type { Pacer } from "../../router/pacer.js";
import { BATCH_ROWS, LEAST_SHARE } from "../../store/budgets.js";
import { olderThan } from "../../store/retention-horizon.js";
import type { Transaction } from "../../store/store.js";
import type { MissionSource } from "../jobs/order.js";
import type { Scope } from "../rights.js";

const MOST_BYTES = 16 * 1024 * 1024;
/** The most that is read and unsealed in one turn, which takes about a millisecond. */
const CALLS_PER_READ = 25;
const BYTES_PER_READ = 256 * 1024;
/** How many missions a message to a person lists. */
const MOST_NAMED = 10;

/** What a mission was allowed when it started. A resumed mission goes on within it. */
export interface Allowed {
  limits: MissionLimits;
  scopes: Scope[];
  /** Where its named places were when a person approved it. Empty under a grant. */
  places: Record<string, Place>;
}

export interface StoredMission {
  id: string;
  listing: Omit<MissionListing, "id" | "resumable">;
  resumable: boolean;
  /** The request without its body. */
  request: Message;
  mission: MissionSource;
  words?: string;
  allowed?: Allowed;
  result?: unknown;
  gathered?: Record<string, unknown>;
}

export interface StoredCall extends CallRecord {
  /** It was refused before it counted against the mission's limits. */
  uncounted?: true;
  /** How far a `go_to` travelled. */
  metres?: number;
  /** The mission ended at this call, before it began or while it ran. A resume makes it again. */
  cut?: "before" | "during";
}

interface Row {
  seq: number;
  id: string;
  agent: string;
  open: number;
  resumable: number;
  at: number;
  bytes: number;
  listing: Buffer;
  sealed: Buffer;
}

export function forbidResuming(tx: Transaction): void {
  tx.sql("UPDATE missions SET resumable = 0 WHERE resumable").run();
}

/** The tables of missions and their calls, sealed with each mission's session's key. */
export class MissionLog {
  constructor(
    private readonly records: Pick<Records, "store" | "vault" | "budgets" | "clock">,
    private readonly pacer: Pacer,
  ) {
    records.budgets.onExcess("missions", (tx, agent) => {
      const [oldest] = this.ended("agent = ?", agent);
      if (oldest) this.remove(tx, oldest);
      return !!oldest;
    });
  }

  /** The most bytes that the calls of one mission may take. */
  get mostBytes(): number {
    return Math.max(LEAST_SHARE, Math.min(MOST_BYTES, this.records.budgets.of("missions") / 16));
  }

  /**
   * Adds or replaces a mission. It counts against its requester's storage only once it has ended.
   */
  put(tx: Transaction, { id, listing, resumable, ...rest }: StoredMission): void {
    const { store, vault, budgets, clock } = this.records;
    const agent = listing.requesters.at(-1) ?? "";
    const [head, sealed] = [listing, rest].map((part) => vault.sealJson(listing.session, part));
    const open = listing.endedAt === undefined;
    const before =
      store.sql<number>("SELECT bytes FROM missions WHERE id = ?").pluck().get(id) ?? 0;
    const bytes = open ? 0 : (head?.length ?? 0) + (sealed?.length ?? 0) + this.bytesOfCalls(id);
    const zones = JSON.stringify(rest.allowed?.scopes.flatMap(({ zone }) => zone ?? []) ?? []);
    tx.sql(
      `INSERT INTO missions VALUES (NULL, ?, ?, ?, ?, 0, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET
         open = excluded.open, resumable = excluded.resumable, at = excluded.at,
         paused = paused AND NOT excluded.open, bytes = excluded.bytes, zones = excluded.zones,
         listing = excluded.listing, sealed = excluded.sealed`,
    ).run(id, agent, Number(open), Number(resumable), clock.wall(), bytes, head, sealed, zones);
    if (bytes !== before) budgets.charge(tx, "missions", agent, bytes - before);
  }

  /** Adds or replaces a call. `json` is a StoredCall. */
  putCall(tx: Transaction, { id, listing }: StoredMission, number: number, json: string): void {
    const sealed = this.records.vault.seal(listing.session, Buffer.from(json));
    tx.sql("INSERT OR REPLACE INTO mission_calls VALUES (?, ?, ?)").run(id, number, sealed);
  }

  get(id: string): StoredMission | undefined {
    const { store, vault } = this.records;
    const row = store.sql<Row>("SELECT * FROM missions WHERE id = ?").get(id);
    const [listing] = row ? this.listingOf(row) : [];
    const rest = row && vault.tryOpenJson<StoredMission>(row.sealed, `the mission ${id}`);
    return listing && rest && { ...rest, id, listing, resumable: listing.resumable };
  }

  /**
   * A mission's calls in order, with undefined for a damaged one. It reads them in batches, so that
   * the hub is not blocked.
   */
  async calls(id: string): Promise<(StoredCall | undefined)[]> {
    const { store, vault } = this.records;
    const select = store.sql<{ number: number; sealed: Buffer }>(
      `SELECT number, sealed FROM mission_calls WHERE mission = ? AND number >= ?
       ORDER BY number LIMIT ${CALLS_PER_READ}`,
    );
    const calls: (StoredCall | undefined)[] = [];
    for (let more = true; more; await this.pacer.turn()) {
      const rows = [];
      let bytes = 0;
      for (const row of select.iterate(id, calls.length)) {
        rows.push(row);
        bytes += row.sealed.length;
        if (bytes > BYTES_PER_READ) break;
      }
      for (const { number, sealed } of rows) {
        calls[number] = vault.tryOpenJson(sealed, `call ${number + 1} of the mission ${id}`);
      }
      more = rows.length > 0;
    }
    return [...calls];
  }

  /** Lists missions, newest first. With an `agent`, only those that it asked for. */
  list(limit: number, agent?: string): MissionListing[] {
    const where = agent === undefined ? "" : "WHERE agent = @agent";
    const select = `SELECT id, resumable, listing FROM missions ${where} ORDER BY seq DESC LIMIT @limit`;
    const rows = this.records.store.sql<Row>(select).all({ limit, agent });
    return rows.flatMap((row) => this.listingOf(row));
  }

  notePaused(tx: Transaction, id: string): void {
    tx.sql("UPDATE missions SET paused = 1 WHERE id = ?").run(id);
  }

  forbidResuming(tx: Transaction, id: string): void {
    tx.sql("UPDATE missions SET resumable = 0 WHERE id = ? AND resumable").run(id);
  }

  isResumable(id: string): boolean {
    return !!this.records.store.sql("SELECT 1 FROM missions WHERE id = ? AND resumable").get(id);
  }

  /** The newest missions that would be confined to this zone if they were resumed. */
  resumableWithin(zone: string): string[] {
    const select = `SELECT missions.id FROM missions, json_each(zones)
       WHERE resumable AND value = ? ORDER BY seq DESC LIMIT ${MOST_NAMED}`;
    return this.records.store.sql<string>(select).pluck().all(zone);
  }

  /** A mission that an operator has paused, and has not resumed or cancelled since. */
  pausedId(): string | undefined {
    const select = "SELECT id FROM missions WHERE paused AND resumable";
    return this.records.store.sql<string>(select).pluck().get();
  }

  /** The ids of the missions that have not ended. */
  openIds(): string[] {
    return this.records.store.sql<string>("SELECT id FROM missions WHERE open").pluck().all();
  }

  prune(cutoff: number): Promise<void> {
    const table = {
      records: this.records,
      timesFrom: "SELECT at FROM missions WHERE seq >= ? ORDER BY seq",
    };
    return this.records.store.inBatches((tx) => {
      const [oldest] = olderThan(cutoff, this.ended("1"), table);
      if (oldest) this.remove(tx, oldest);
      return !!oldest;
    });
  }

  /** The oldest missions that have ended and match `where`. */
  private ended(where: string, ...values: unknown[]): Row[] {
    const select = `SELECT seq, id, agent, at, bytes FROM missions WHERE NOT open AND ${where} ORDER BY seq LIMIT 50`;
    return this.records.store.sql<Row>(select).all(...values);
  }

  /** Deletes a batch of a mission's calls, and the mission itself once none are left. */
  private remove(tx: Transaction, { id, agent, bytes }: Row): void {
    this.forbidResuming(tx, id);
    const { changes } = tx
      .sql(
        `DELETE FROM mission_calls WHERE rowid IN
           (SELECT rowid FROM mission_calls WHERE mission = ? ORDER BY number DESC LIMIT ${BATCH_ROWS})`,
      )
      .run(id);
    if (changes === BATCH_ROWS) return;
    tx.sql("DELETE FROM missions WHERE id = ?").run(id);
    this.records.budgets.charge(tx, "missions", agent, -bytes);
  }

  private bytesOfCalls(id: string): number {
    const sum = "SELECT total(length(sealed)) FROM mission_calls WHERE mission = ?";
    return this.records.store.sql<number>(sum).pluck().get(id) ?? 0;
  }

  private listingOf({ id, resumable, listing }: Row): MissionListing[] {
    const opened = this.records.vault.tryOpenJson<MissionListing>(listing, `the mission ${id}`);
    return opened ? [{ ...opened, id, resumable: resumable === 1 }] : [];
  }
}
