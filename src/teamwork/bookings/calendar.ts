import { randomUUID } from "node:crypto";
import type { Records } from "../../identity/records.js";
import type { Booking } from "../../protocol/status.js";
import type { Message } from "../../router/message.js";
import type { Transaction } from "../../store/store.js";
import type { Claim, Slot } from "./slots.js";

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

/** The bookings table. A revoked agent's bookings hold nothing. */
export class Calendar {
  constructor(
    private readonly records: Pick<Records, "store" | "vault" | "audit" | "clock" | "roles">,
    private readonly changed: () => void,
  ) {}

  get(id: string): Reservation | undefined {
    return this.select("id = ?", id)[0];
  }

  /** Those that have not ended, by start. */
  upcoming(): Reservation[] {
    return this.select("end > ?", this.records.clock.wall());
  }

  countUpcoming(agent: string): number {
    const count = this.records.store.sql<number>(
      "SELECT count(*) FROM bookings WHERE end > ? AND agent = ?",
    );
    return count.pluck().get(this.records.clock.wall(), agent) ?? 0;
  }

  during(resource: string, { start, end }: Slot): Reservation[] {
    return this.select("end > ? AND start < ? AND resource = ?", start, end, resource);
  }

  /** What a booking cannot be moved onto: the past, and every other booking but those named. */
  obstacles(resource: string, except: string[] = []): Slot[] {
    const now = this.records.clock.wall();
    const others = this.records.store
      .sql<Slot & { id: string; agent: string }>(
        "SELECT id, agent, start, end FROM bookings WHERE end > ? AND resource = ?",
      )
      .all(now, resource)
      .filter(({ id, agent }) => !except.includes(id) && this.records.roles.get(agent));
    return [{ start: 0, end: now }, ...others];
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
    this.record("booking.held", origin.from, reservation);
  }

  remove(tx: Transaction, reservation: Reservation, by: string): void {
    tx.sql("DELETE FROM bookings WHERE id = ?").run(reservation.id);
    this.record("booking.cancelled", by, reservation);
  }

  prune(tx: Transaction, before: number, limit: number): number {
    return tx
      .sql("DELETE FROM bookings WHERE id IN (SELECT id FROM bookings WHERE end < ? LIMIT ?)")
      .run(before, limit).changes;
  }

  private record(kind: string, by: string, reservation: Reservation): void {
    this.records.audit.record(kind, by, publicView(reservation), reservation.origin.task);
    this.records.store.afterCommit(this.changed);
  }

  private select(where: string, ...values: unknown[]): Reservation[] {
    const { store, vault, roles } = this.records;
    return store
      .sql<{ agent: string; sealed: Buffer }>(
        `SELECT agent, sealed FROM bookings WHERE ${where} ORDER BY start`,
      )
      .all(...values)
      .filter(({ agent }) => roles.get(agent))
      .map(({ sealed }) => vault.openJson(sealed));
  }
}
