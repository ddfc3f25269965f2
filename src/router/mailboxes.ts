import { EventEmitter } from "node:events";
import type { Records } from "../identity/records.js";
import { type Priority, priorities } from "../protocol/envelope.js";
import type { Transaction } from "../store/store.js";

/** Unacknowledged messages on one connection. The rest wait in the store, not in memory. */
const WINDOW = 512;
const WINDOW_BYTES = 4 * 1024 * 1024;
/** Those answers are small, and a burst of refusals outruns the agent's acknowledgements. */
const UNSTORED_WINDOW = 16_384;
/** Acknowledgements are cleared in bulk. One lost to a crash only repeats a delivery. */
const CLEAR_AFTER_MS = 50;

/** One way to reach a remote agent: a connection, the bridge, an MCP call. */
export interface Outlet {
  /** Until `delivered` is called, the message stays in the store and is sent to the next outlet. */
  send(payload: Buffer, session: string, delivered: () => void): void;
}

export interface Mail {
  seq: number;
  payload: Buffer;
  session: string;
  priority?: Priority;
  /** It must arrive before the acknowledgement of what it refuses, or that would seem stored. */
  isRefusal?: boolean;
}

interface Line {
  outlet: Outlet;
  inFlight: number;
  inFlightBytes: number;
  /** The store holds mail that this outlet has not been sent. */
  behind: boolean;
  /** The last position sent, for each priority. */
  sent: number[];
  /** The positions of refusals that were sent ahead of their turn. */
  ahead: Set<number>;
}

/** Mail for remote agents: stored first, then delivered at least once, by priority and in order. */
export class Mailboxes extends EventEmitter<{ presence: [] }> {
  /** An agent's open outlets, oldest first. The newest one gets the mail. */
  private readonly outlets = new Map<string, Outlet[]>();
  private readonly lines = new Map<string, Line>();
  private readonly counts = new Map<string, number>();
  /** For each agent and priority, the positions to clear. */
  private acknowledged = new Map<string, number[][]>();
  private lastPosition: number;
  private committedPosition: number;

  constructor(private readonly records: Pick<Records, "store" | "vault">) {
    super();
    const { store } = records;
    this.lastPosition =
      store.sql<number>("SELECT max(position) FROM deliveries").pluck().get() ?? 0;
    this.committedPosition = this.lastPosition;
    store.onOutsideChange(() => this.counts.clear());
  }

  isOnline(agent: string): boolean {
    return this.lines.has(agent);
  }

  waitingFor(agent: string): number {
    const count =
      this.counts.get(agent) ??
      (this.records.store
        .sql<number>("SELECT count(*) FROM deliveries WHERE agent = ?")
        .pluck()
        .get(agent) as number);
    this.counts.set(agent, count);
    return count;
  }

  /** Returns the function that closes the outlet. */
  open(agent: string, outlet: Outlet): () => void {
    this.connect(agent, [...(this.outlets.get(agent) ?? []), outlet]);
    return () => this.connect(agent, this.outlets.get(agent)?.filter((o) => o !== outlet) ?? []);
  }

  post(tx: Transaction, agent: string, mail: Mail): void {
    const rank = priorities.indexOf(mail.priority ?? "normal");
    const position = ++this.lastPosition;
    tx.sql("INSERT INTO deliveries VALUES (?, ?, ?, ?)").run(agent, rank, position, mail.seq);
    this.count(agent, 1);
    tx.afterCommit(
      () => {
        this.committedPosition = position;
        const line = this.lines.get(agent);
        if (!line) return;
        line.behind ||= !hasRoom(line);
        if (!line.behind) line.sent[rank] = position;
        else if (mail.isRefusal && line.inFlight < UNSTORED_WINDOW) line.ahead.add(position);
        else return;
        this.transmit(agent, line, rank, position, mail);
      },
      () => this.counts.delete(agent),
    );
  }

  /** For an answer that is not stored. False if the agent is not there, or is not reading. */
  sendUnstored(agent: string, payload: Buffer, session: string): boolean {
    const line = this.lines.get(agent);
    if (!line || line.inFlight >= UNSTORED_WINDOW) return false;
    this.transmit(agent, line, -1, 0, { payload, session });
    return true;
  }

  clearAcknowledged(): void {
    const { store } = this.records;
    const acknowledged = this.acknowledged;
    if (acknowledged.size === 0) return;
    this.acknowledged = new Map();
    store.writeEventually((tx) => {
      const clear = tx.sql(
        `DELETE FROM deliveries WHERE agent = ? AND rank = ?
         AND position IN (SELECT value FROM json_each(?))`,
      );
      for (const [agent, ranks] of acknowledged) {
        ranks.forEach((positions, rank) => {
          this.count(agent, -clear.run(agent, rank, JSON.stringify(positions)).changes);
        });
      }
      tx.afterCommit(undefined, () => this.counts.clear());
    });
  }

  private acknowledge(agent: string, rank: number, position: number): void {
    if (this.acknowledged.size === 0)
      setTimeout(() => this.clearAcknowledged(), CLEAR_AFTER_MS).unref();
    const ranks = this.acknowledged.get(agent) ?? [];
    this.acknowledged.set(agent, ranks);
    ranks[rank] ??= [];
    ranks[rank].push(position);
  }

  private count(agent: string, change: number): void {
    const count = this.counts.get(agent);
    if (count !== undefined) this.counts.set(agent, count + change);
  }

  private connect(agent: string, outlets: Outlet[]): void {
    const outlet = outlets.at(-1);
    if (outlet) this.outlets.set(agent, outlets);
    else this.outlets.delete(agent);
    if (outlet === this.lines.get(agent)?.outlet) return;
    this.lines.delete(agent);
    if (outlet) {
      this.clearAcknowledged();
      const backlog = { behind: true, sent: [0, 0, 0], ahead: new Set<number>() };
      const line = { outlet, inFlight: 0, inFlightBytes: 0, ...backlog };
      this.lines.set(agent, line);
      this.catchUp(agent, line);
    }
    this.emit("presence");
  }

  private catchUp(agent: string, line: Line): void {
    if (!line.behind || !hasRoom(line) || this.lines.get(agent) !== line) return;
    const { store, vault } = this.records;
    const next = store.sql<{ position: number; session: string; sealed: Buffer }>(
      `SELECT position, session, sealed FROM deliveries JOIN messages ON seq = message
       WHERE agent = ? AND rank = ? AND position > ? AND position <= ? ORDER BY position LIMIT 32`,
    );
    for (const rank of priorities.keys()) {
      for (;;) {
        const rows = next.all(agent, rank, line.sent[rank], this.committedPosition);
        if (rows.length === 0) break;
        for (const { position, session, sealed } of rows) {
          if (!hasRoom(line)) return;
          line.sent[rank] = position;
          if (line.ahead.has(position)) continue;
          this.transmit(agent, line, rank, position, { payload: vault.open(sealed), session });
        }
      }
    }
    line.behind = false;
    line.ahead.clear();
  }

  private transmit(
    agent: string,
    line: Line,
    rank: number,
    position: number,
    { payload, session }: Pick<Mail, "payload" | "session">,
  ): void {
    const bytes = payload.length;
    line.inFlight++;
    line.inFlightBytes += bytes;
    line.outlet.send(payload, session, () => {
      line.inFlight--;
      line.inFlightBytes -= bytes;
      if (position > 0) this.acknowledge(agent, rank, position);
      const drained = line.inFlight <= WINDOW / 2 && line.inFlightBytes <= WINDOW_BYTES / 2;
      // Deferred, so that an outlet which answers at once does not re-enter `catchUp`.
      if (line.behind && drained) queueMicrotask(() => this.catchUp(agent, line));
    });
  }
}

function hasRoom(line: Line): boolean {
  return line.inFlight < WINDOW && line.inFlightBytes < WINDOW_BYTES;
}
