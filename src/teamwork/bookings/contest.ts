import * as z from "zod";
import type { Clock } from "../../protocol/clock.js";
import { timeSchema } from "../../protocol/sent-at.js";
import type { Transaction } from "../../store/store.js";
import type { Negotiation, Outcome, Side, Topic } from "../negotiation/topic.js";
import { type Calendar, iso, type Reservation } from "./calendar.js";
import { alternatives, edgeStarts, movedTo, overlap, type Slot, worthOf } from "./slots.js";

/** Two claims on one slot: the newcomer's request, and the booking in its way. */
export type Contest = [newcomer: Reservation, holder: Reservation];

/** Where each would start. A person who breaks a deadlock may leave the holder with nothing. */
export interface Starts {
  newcomer: string;
  holder?: string;
}

const start = timeSchema.transform((text) => iso(Date.parse(text)));
const ROLES = ["newcomer", "holder"] as const;

/** Few enough that a side which stalls cannot map the other's hard limits. */
const MOVES_SHOWN = 2;

const startsOf = (side: Side, own: number, other: number): Starts =>
  side === 0
    ? { newcomer: iso(own), holder: iso(other) }
    : { newcomer: iso(other), holder: iso(own) };

const spanOf = ({ start, end }: Slot) => `from ${iso(start)} to ${iso(end)}`;

const claimsOf = ({ terms }: Negotiation<Contest>, side: Side): [Reservation, Reservation] =>
  side === 0 ? terms : [terms[1], terms[0]];

/** Negotiation over a slot that two agents want. */
export function contestTopic(
  calendar: Calendar,
  clock: Clock,
  settle: (tx: Transaction, contest: Contest, outcome: Outcome) => void,
): Topic<Contest, Starts> {
  const obstaclesOf = ([, holder]: Contest) => calendar.obstacles(holder.resource, [holder.id]);

  /** One side stays, and the other takes the nearest free slot. It is all public knowledge. */
  const suggestions = (negotiation: Negotiation<Contest>, stays: Side): Starts[] => {
    const [own, other] = claimsOf(negotiation, stays);
    return edgeStarts(other, [], [...obstaclesOf(negotiation.terms), own])
      .slice(0, MOVES_SHOWN)
      .map((to) => startsOf(stays, own.start, to));
  };

  return {
    option: z.strictObject({ newcomer: start, holder: start }),

    brief: (negotiation, side) => ({
      you: ROLES[side],
      wanted: startsOf(0, negotiation.terms[0].start, negotiation.terms[1].start),
      options: [...suggestions(negotiation, 0), ...suggestions(negotiation, 1)],
    }),

    isPossible({ terms }, option) {
      const [past, ...others] = obstaclesOf(terms) as [Slot, ...Slot[]];
      const slots = terms.map((claim, side) => {
        const slot = movedTo(claim, Date.parse(option[ROLES[side as Side]] ?? ""));
        // A slot may have begun while they talked, but none is moved into the past.
        const isTimely = slot.start === claim.start ? slot.end > past.end : slot.start >= past.end;
        return isTimely && !others.some((other) => overlap(slot, other)) ? slot : undefined;
      });
      return !!slots[0] && !!slots[1] && !overlap(slots[0], slots[1]);
    },

    stance(negotiation, side) {
      const [own, other] = claimsOf(negotiation, side);
      if (!own.preferences) return undefined;
      const obstacles = obstaclesOf(negotiation.terms);
      const giveWay = alternatives(own, [...obstacles, other])
        .slice(0, MOVES_SHOWN)
        .map((to) => startsOf(side, to, other.start));
      // Where it cannot clear the other's slot, it goes as far as it can, and asks for the rest.
      const partly = alternatives(own, obstacles).filter((to) => overlap(movedTo(own, to), other));
      const share = [Math.min(...partly), Math.max(...partly)]
        .filter(Number.isFinite)
        .flatMap((to) =>
          edgeStarts(other, [], [...obstacles, movedTo(own, to)])
            .slice(0, MOVES_SHOWN)
            .map((theirs) => startsOf(side, to, theirs)),
        );
      return {
        wishes: [...suggestions(negotiation, side), ...(giveWay.length > 0 ? giveWay : share)],
        worth: (option) => worthOf(own, Date.parse(option[ROLES[side]] ?? "")),
      };
    },

    // Once the holder's slot is over, what is left of the newcomer's is free.
    lapse: ({ terms: [newcomer, holder] }) => ({
      at: Math.min(newcomer.end, holder.end),
      option:
        newcomer.end > Math.max(holder.end, clock.wall())
          ? { newcomer: iso(newcomer.start) }
          : null,
      why: "The contested time passed before it was decided",
    }),

    claims: ({ terms: [newcomer, holder] }) => [
      `${holder.origin.from} (for ${holder.owner}) has booked the ${holder.resource} ${spanOf(holder)}.`,
      `${newcomer.origin.from} (for ${newcomer.owner}) wants it ${spanOf(newcomer)}.`,
    ],

    lastResorts({ terms: [newcomer, holder] }) {
      const [wants, has] = [newcomer.origin.from, holder.origin.from];
      return [
        {
          label: `${has} keeps its booking`,
          consequence: `${wants} is refused, and gets no part of its time.`,
          option: null,
        },
        {
          label: `${wants} gets the slot`,
          consequence: `All of ${has}'s booking ${spanOf(holder)} is cancelled.`,
          option: { newcomer: iso(newcomer.start) },
        },
      ];
    },

    describe: ({ terms }, option) =>
      terms
        .map((claim, side) => {
          const to = option
            ? option[ROLES[side as Side]]
            : side === 1
              ? iso(claim.start)
              : undefined;
          const fate =
            to === iso(claim.start) ? `has ${to}` : to ? `moves to ${to}` : "has no slot";
          return `${claim.origin.from} ${fate}`;
        })
        .join(", and "),

    settle: (tx, { terms }, outcome) => settle(tx, terms, outcome),
  };
}
