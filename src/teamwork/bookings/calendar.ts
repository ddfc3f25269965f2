import { randomUUID } from "node:crypto";
import type { Records } from "../../identity/records.js";
import type { Booking } from "../../protocol/status.js";
import type { Message } from "../../router/message.js";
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

/** A revoked agent's bookings hold nothing. */
const IN_FORCE = "FROM bookings WHERE agent IN (SELECT id FROM roles WHERE NOT revoked)";

/** The bookings table. */
export class Calendar {
  constructor(
    private readonly records: Pick<Records, "store" | "vault" | "audit" | "clock">,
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
      .sql<Slot & { id: string }>(`SELECT id, start, end ${IN_FORCE} AND end > ? AND resource = ?`)
      .all(now, resource)
      .filter(({ id }) => !except.includes(id));
    return [{ start: 0, end: now }, ...others];
  }

  put(reservation: Reservation): void {
    const { store, vault } = this.records;
    const { id, resource, origin, start, end } = reservation;
    store
      .sql("INSERT OR REPLACE INTO bookings VALUES (?, ?, ?, ?, ?, ?)")
      .run(id, resource, origin.from, start, end, vault.sealJson("", reservation));
    this.record("booking.held", origin.from, reservation);
  }

  remove(reservation: Reservation, by: string): void {
    this.records.store.sql("DELETE FROM bookings WHERE id = ?").run(reservation.id);
    this.record("booking.cancelled", by, reservation);
  }

  prune(before: number, limit: number): number {
    return this.records.store
      .sql("DELETE FROM bookings WHERE id IN (SELECT id FROM bookings WHERE end < ? LIMIT ?)")
      .run(before, limit).changes;
  }

  private record(kind: string, by: string, reservation: Reservation): void {
    this.records.audit.record(kind, by, publicView(reservation), reservation.origin.task);
    this.records.store.afterCommit(this.changed);
  }

  private select(where: string, ...values: unknown[]): Reservation[] {
    const { store, vault } = this.records;
    const rows = store.sql<Buffer>(`SELECT sealed ${IN_FORCE} AND ${where} ORDER BY start`);
    return rows
      .pluck()
      .all(...values)
      .map((sealed) => vault.openJson(sealed));
  }
}
