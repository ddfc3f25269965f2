import { randomUUID } from "node:crypto";
import type { Records } from "../../identity/records.js";
import type { Booking } from "../../protocol/status.js";
import type { Message } from "../../router/message.js";
import { BATCH_ROWS } from "../../store/budgets.js";
import type { Transaction } from "../../store/store.js";
import { type Claim, overlap, type Slot } from "./slots.js";

/** A booking as it is asked for and stored. Only `publicView` of it may leave the hub. */
export interface Reservation extends Claim {
  id: string;
  resource: string;
  owner: string;
  origin: Message;
}

export const newBookingId = (): string => randomUUID().slice(0, 8);
export const iso = (time: number): string => new Date(time).toISOString();

export function publicView({ id, origin, owner, resource, start, end }: Reservation): Booking {
  return { id, agent: origin.from, owner, resource, start: iso(start), end: iso(end) };
}

/** What the table tells of a booking without unsealing it. */
export interface Entry extends Slot {
  id: string;
  resource: string;
  agent: string;
}

/** The bookings table. A revoked agent's bookings hold nothing. */
export class Calendar {
  /** The entries that end after `since`, by start. One negotiation asks for them hundreds of times. */
  private cached: { since: number; entries: Entry[] } | undefined;

  constructor(
    private readonly records: Pick<Records, "store" | "vault" | "audit" | "clock" | "roles">,
    private readonly changed: () => void,
  ) {
    records.store.onStale(() => {
      this.cached = undefined;
    });
  }

  get(id: string): Reservation | undefined {
    const { store, vault, roles } = this.records;
    const row = store
      .sql<{ agent: string; sealed: Buffer }>("SELECT agent, sealed FROM bookings WHERE id = ?")
      .get(id);
    return row && roles.get(row.agent)
      ? vault.tryOpenJson(row.sealed, `the booking ${id}`)
      : undefined;
  }

  /** Those that have not ended, by start. */
  upcoming(): Entry[] {
    const { store, clock, roles } = this.records;
    const now = clock.wall();
    if (!this.cached || now < this.cached.since) {
      const select =
        "SELECT id, resource, agent, start, end FROM bookings WHERE end > ? ORDER BY start";
      this.cached = { since: now, entries: store.sql<Entry>(select).all(now) };
    }
    return this.cached.entries.filter(({ end, agent }) => end > now && roles.get(agent));
  }

  /** The upcoming ones that overlap a slot. */
  during(resource: string, slot: Slot): Entry[] {
    return this.upcoming().filter((entry) => entry.resource === resource && overlap(entry, slot));
  }

  /** What a booking cannot be moved onto: the past, and every other booking but those named. */
  obstacles(resource: string, except: string[] = []): Slot[] {
    const others = this.upcoming().filter(
      (entry) => entry.resource === resource && !except.includes(entry.id),
    );
    return [{ start: 0, end: this.records.clock.wall() }, ...others];
  }

  put(tx: Transaction, reservation: Reservation): void {
    const { vault } = this.records;
    const { id, resource, origin, start, end } = reservation;
    tx.sql("INSERT OR REPLACE INTO bookings VALUES (?, ?, ?, ?, ?, ?)").run(
      id,
      resource,
      origin.from,
      start,
      end,
      vault.sealJson("", reservation),
    );
    this.noteChange("booking.held", origin.from, reservation);
  }

  remove(tx: Transaction, reservation: Reservation, by: string): void {
    tx.sql("DELETE FROM bookings WHERE id = ?").run(reservation.id);
    this.noteChange("booking.cancelled", by, reservation);
  }

  prune(tx: Transaction, before: number): boolean {
    return (
      tx
        .sql("DELETE FROM bookings WHERE id IN (SELECT id FROM bookings WHERE end < ? LIMIT ?)")
        .run(before, BATCH_ROWS).changes > 0
    );
  }

  private noteChange(kind: string, by: string, reservation: Reservation): void {
    this.cached = undefined;
    this.records.audit.record(kind, by, publicView(reservation), reservation.origin.task);
    this.records.store.afterCommit(this.changed);
  }
}
