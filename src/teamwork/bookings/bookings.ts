import * as z from "zod";
import type { Config } from "../../config/schema.js";
import type { DeviceUse } from "../../gateway/devices.js";
import type { Gateway } from "../../gateway/gateway.js";
import { rolesOf } from "../../gateway/rights.js";
import { isPlausibleTime } from "../../protocol/clock.js";
import { nameSchema } from "../../protocol/envelope.js";
import { refused } from "../../protocol/plan.js";
import { Refusal } from "../../protocol/problem.js";
import { timeSchema } from "../../protocol/sent-at.js";
import type { Booking } from "../../protocol/status.js";
import { type Message, originOf } from "../../router/message.js";
import type { Port } from "../../router/port.js";
import type { Router } from "../../router/router.js";
import type { Transaction } from "../../store/store.js";
import type { Negotiations } from "../negotiation/negotiations.js";
import type { Negotiation, Outcome } from "../negotiation/topic.js";
import { hostService, notify, operation } from "../service.js";
import { firstPage } from "../text.js";
import { Calendar, iso, newBookingId, publicView, type Reservation } from "./calendar.js";
import { type Contest, contestTopic, type Starts } from "./contest.js";
import { alternatives, movedTo } from "./slots.js";

const HOUR = 3_600_000;
const FURTHEST_DAYS = 366;

const time = timeSchema.transform((text) => Date.parse(text));
const slot = z.strictObject({ start: time, end: time });
const isForward = ({ start, end }: { start: number; end: number }) => end > start;
const windows = z
  .array(slot.refine(isForward, "expected the end after the start"))
  .max(16)
  .default([]);
const requestSchema = slot
  .extend({
    resource: nameSchema.default("robot"),
    preferences: z.strictObject({ within: windows, prefer: windows }).optional(),
  })
  .refine(isForward, "expected the end after the start");

const cancelSchema = z.strictObject({ id: z.string() });
const listSchema = z.strictObject({});
export const bookingBodies = {
  "booking.request": requestSchema,
  "booking.cancel": cancelSchema,
  "booking.list": listSchema,
};

/** The base and the arm are booked together. An integrator's device is booked by its name. */
const resourceOf = (device: string) => (["base", "arm"].includes(device) ? "robot" : device);

/** The `bookings` service. A booking holds against others' requests while it lasts. */
export class Bookings {
  readonly calendar: Calendar;
  private readonly port: Port;
  /** The negotiation over each contested booking. After a rollback it may name one that is not. */
  private readonly contests = new Map<string, number>();

  constructor(
    private readonly router: Router,
    private readonly gateway: Pick<Gateway, "devices" | "toolbox">,
    private readonly negotiations: Negotiations,
    private readonly config: Config["bookings"],
    changed: () => void,
  ) {
    this.calendar = new Calendar(router.records, changed);
    this.port = hostService(router, "bookings", {
      "booking.request": operation(requestSchema, (body, message, tx) =>
        this.request(tx, body, message),
      ),
      "booking.cancel": operation(cancelSchema, ({ id }, { from }, tx) => {
        if (this.calendar.get(id)?.origin.from === from) return this.cancel(tx, id, from);
        throw new Refusal("not_found", `${from} has no booking "${id}"`);
      }),
      // Everyone may see when the robot is taken, but only a session's members see by whom.
      "booking.list": operation(listSchema, (_, { session }) =>
        firstPage(
          this.list().map((booking) => {
            const { resource, start, end, agent } = booking;
            return router.records.sessions.admits(session, agent)
              ? booking
              : { resource, start, end };
          }),
        ),
      ),
    });
    negotiations.addTopic(
      "booking",
      contestTopic(this.calendar, router.records.clock, (...end) => this.settle(...end)),
    );
    gateway.devices.addCheck((use) => this.requireUnbooked(use));
  }

  list(): Booking[] {
    const { roles } = this.router.records;
    return this.calendar.upcoming().map(({ id, agent, resource, start, end }) => {
      const owner = roles.get(agent)?.owner ?? "";
      return { id, agent, owner, resource, start: iso(start), end: iso(end) };
    });
  }

  noteContest({ id, open, topic, terms }: Negotiation): void {
    if (open && topic === "booking") this.contests.set((terms as Contest)[1].id, id);
  }

  cancel(tx: Transaction, id: string, by: string): Booking {
    const booking = this.calendar.get(id);
    if (!booking) throw new Refusal("not_found", `there is no booking "${id}"`);
    this.calendar.remove(tx, booking, by);
    if (by !== booking.origin.from) this.tellHolder(booking, "cancelled", { by });
    const contest = this.contestOver(id);
    if (contest) {
      const option: Starts = { newcomer: iso(contest.terms[0].start) };
      this.negotiations.close(tx, contest, "void", option, "The booking was cancelled");
    }
    return publicView(booking);
  }

  private requireUnbooked({ devices, requesters: [first], leastSeconds }: DeviceUse): void {
    // With no requester it is an operator's own hand on the jog, or the rule for charging.
    if (!first) return;
    const { clock, roles } = this.router.records;
    const now = clock.wall();
    const resources = devices.map(resourceOf);
    const isOwn = (agent: string) =>
      agent === first.id || (first.type === "operator" && first.owner === roles.get(agent)?.owner);
    const next = this.calendar
      .upcoming()
      .find(({ resource, agent }) => resources.includes(resource) && !isOwn(agent));
    if (!next) return;
    const booked = `the ${next.resource} is booked for another`;
    if (next.start <= now) throw new Refusal("device_busy", `${booked} until ${iso(next.end)}`);
    const seconds = leastSeconds?.() ?? 0;
    if (now + seconds * 1000 <= next.start) return;
    const takes = `this takes at least ${Math.ceil(seconds)} s`;
    throw new Refusal("device_busy", `${booked} from ${iso(next.start)}, and ${takes}`);
  }

  private request(tx: Transaction, body: z.output<typeof requestSchema>, message: Message) {
    const { calendar } = this;
    const { roles, clock } = this.router.records;
    this.requireBookable(body, message);
    const owner = roles.get(message.from)?.owner ?? "";
    const wanted: Reservation = { ...body, id: newBookingId(), owner, origin: originOf(message) };
    const inTheWay = calendar.during(wanted.resource, wanted);
    const holder = inTheWay[0] && calendar.get(inTheWay[0].id);
    if (!holder) return this.hold(tx, wanted);
    if (inTheWay.some(({ agent }) => agent === message.from)) {
      throw new Refusal("conflict", "it overlaps a booking of your own");
    }
    if (inTheWay.length === 1 && holder.start > clock.wall() && !this.contestOver(holder.id)) {
      const contest = this.negotiations.open(tx, {
        topic: "booking",
        subject: `the ${wanted.resource} from ${iso(wanted.start)} to ${iso(wanted.end)}`,
        terms: [wanted, holder] satisfies Contest,
        parties: [
          { agent: message.from, cause: wanted.origin },
          { agent: holder.origin.from, cause: holder.origin },
        ],
      });
      this.noteContest(contest);
      return undefined;
    }
    const [start] = alternatives(wanted, calendar.obstacles(wanted.resource));
    if (start !== undefined) return this.hold(tx, { ...wanted, ...movedTo(wanted, start) });
    throw new Refusal("device_busy", "the slot is in use, contested already, or held by several");
  }

  private requireBookable(
    { resource, start, end }: z.output<typeof requestSchema>,
    message: Message,
  ) {
    const { records } = this.router;
    const { toolbox } = this.gateway;
    const { maxHours, perAgent } = this.config;
    const now = records.clock.wall();
    const devices = toolbox
      .describe(rolesOf(message, records), { zones: [] })
      .flatMap(({ name }) => toolbox.get(name)?.device ?? []);
    if (!devices.map(resourceOf).includes(resource)) {
      throw new Refusal("not_permitted", `${message.from} has no tool that uses the ${resource}`);
    }
    if (!isPlausibleTime(now)) throw new Refusal("unavailable", "the box's clock is not set");
    if (end <= now) throw new Refusal("expired", "the slot is over");
    if (end - start > maxHours * HOUR || start > now + FURTHEST_DAYS * 24 * HOUR) {
      const limits = `at most ${maxHours} hours, within ${FURTHEST_DAYS} days`;
      throw new Refusal("out_of_range", `a booking is for ${limits}`);
    }
    if (this.calendar.upcoming().filter(({ agent }) => agent === message.from).length >= perAgent) {
      throw new Refusal("rate_limited", `${message.from} holds ${perAgent} bookings already`);
    }
  }

  private hold(tx: Transaction, reservation: Reservation): { booking: Booking } {
    this.calendar.put(tx, reservation);
    return { booking: publicView(reservation) };
  }

  private settle(tx: Transaction, [newcomer, holder]: Contest, negotiation: Outcome): void {
    const now = this.router.records.clock.wall();
    const starts = negotiation.option as Starts | null;
    tx.afterCommit(() => {
      if (this.contests.get(holder.id) === negotiation.id) this.contests.delete(holder.id);
    });
    const won = starts && { ...newcomer, ...movedTo(newcomer, Date.parse(starts.newcomer)) };
    if ((won ?? newcomer).end <= now) {
      const body = refused({ code: "expired", reason: "the slot is over" });
      this.port.reply(newcomer.origin, { type: "booking.result", body });
      return;
    }
    // While a person decided, a third agent may have booked the part that was free.
    const isFree =
      won && this.calendar.during(won.resource, won).every(({ id }) => id === holder.id);
    if (!isFree) {
      const reason = won ? "another booking has taken part of the slot" : negotiation.explanation;
      const body = { outcome: "refused", code: "device_busy", reason };
      this.port.reply(newcomer.origin, { type: "booking.result", body });
      return;
    }
    if (starts.holder) {
      const kept = { ...holder, ...movedTo(holder, Date.parse(starts.holder)) };
      if (kept.start !== holder.start) this.calendar.put(tx, kept);
      this.tellHolder(kept, kept.start === holder.start ? "kept" : "moved", { negotiation });
    } else if (holder.end > now && this.calendar.get(holder.id)) {
      this.calendar.remove(tx, holder, "negotiation");
      this.tellHolder(holder, "cancelled", { negotiation });
    }
    const body = { outcome: "succeeded", result: { ...this.hold(tx, won), negotiation } };
    this.port.reply(newcomer.origin, { type: "booking.result", body });
  }

  private tellHolder(booking: Reservation, change: string, why: object): void {
    const { origin } = booking;
    const body = { change, booking: publicView(booking), ...why };
    notify(this.router, this.port, {
      to: origin.from,
      type: "booking.changed",
      body,
      cause: origin,
    });
  }

  private contestOver(booking: string): Negotiation<Contest> | undefined {
    const found = this.negotiations.table.get(this.contests.get(booking) ?? 0);
    const contest = found?.open && found.topic === "booking" && (found as Negotiation<Contest>);
    return contest && contest.terms[1].id === booking ? contest : undefined;
  }
}
