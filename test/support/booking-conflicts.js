import fc from "fast-check";
import { ask, Team } from "./team.js";

const MINUTE = 60_000;
const DAY_MINUTES = 24 * 60;

const overlaps = (a, b) => a.start < b.end && b.start < a.end;
const minutes = (min, max) => fc.integer({ min: min / 5, max: max / 5 }).map((n) => n * 5);
const span = (start, length) =>
  fc.tuple(start, length).map(([from, long]) => ({ start: from, end: from + long }));

/** An owner may be rigid, have a little slack around the slot, or have windows elsewhere. */
const claim = fc
  .record({
    slot: span(minutes(660, 720), minutes(15, 120)),
    slack: fc.option(fc.tuple(minutes(0, 60), minutes(0, 60)), { freq: 3 }),
    windows: fc.array(span(minutes(360, 1020), minutes(15, 180)), { maxLength: 2 }),
    prefer: fc.array(span(minutes(360, 1020), minutes(30, 240)), { maxLength: 2 }),
  })
  .map(({ slot, slack, windows, prefer }) => {
    const around = slack ? [{ start: slot.start - slack[0], end: slot.end + slack[1] }] : [];
    return { ...slot, within: [...around, ...windows], prefer };
  });

const conflict = fc
  .record({
    holder: claim,
    newcomer: claim,
    others: fc.array(span(minutes(360, 1020), minutes(15, 120)), { maxLength: 5 }),
  })
  .filter(({ holder, newcomer }) => overlaps(holder, newcomer))
  .map(({ holder, newcomer, others }) => ({
    holder,
    newcomer,
    others: others.filter(
      (slot, i) => ![holder, newcomer, ...others.slice(0, i)].some((b) => overlaps(slot, b)),
    ),
  }));

function keepsLimits({ start, end, within }, slot) {
  const inside = within.some((window) => window.start <= slot.start && slot.end <= window.end);
  return slot.end - slot.start === end - start && (slot.start === start || inside);
}

/** By trying every pair of starts, with none of the negotiator's code. */
function hasSolution({ holder, newcomer, others }) {
  const [ones, twos] = [holder, newcomer].map((side) =>
    Array.from({ length: DAY_MINUTES / 5 }, (_, i) => ({
      start: i * 5,
      end: i * 5 + side.end - side.start,
    })).filter((slot) => keepsLimits(side, slot) && !others.some((other) => overlaps(slot, other))),
  );
  return ones.some((one) => twos.some((two) => !overlaps(one, two)));
}

/** Plays `count` seeded conflicts that have a solution through the bookings service. */
export async function playConflicts(count, seed) {
  const conflicts = fc.sample(conflict.filter(hasSolution), {
    numRuns: count,
    seed,
    unbiased: true,
  });
  const team = await Team.start({ members: { holder: {}, newcomer: {}, third: {} } });
  const midnight = (Math.floor(Date.now() / MINUTE / DAY_MINUTES) + 2) * DAY_MINUTES;
  const iso = (minute) => new Date((midnight + minute) * MINUTE).toISOString();
  const asText = ({ start, end }) => ({ start: iso(start), end: iso(end) });
  const minuteOf = (text) => Date.parse(text) / MINUTE - midnight;
  const request = ({ within = [], prefer = [], ...slot }) => ({
    ...asText(slot),
    preferences: { within: within.map(asText), prefer: prefer.map(asText) },
  });
  const tally = { settled: 0, broken: 0, bothMoved: 0, rounds: 0 };
  const { holder, newcomer, third } = team.agents;
  try {
    for (const one of conflicts) {
      await Promise.all([
        ...one.others.map((slot) => ask(third, "bookings", "booking.request", request(slot))),
        ask(holder, "bookings", "booking.request", request(one.holder)),
        newcomer.send({ to: "bookings", type: "booking.request", body: request(one.newcomer) }),
      ]);
      const { status, body } = await newcomer.hears(() => true);
      const held = team.teamwork.bookings.list();
      const slots = held.map(({ agent, start, end }) => ({
        agent,
        start: minuteOf(start),
        end: minuteOf(end),
      }));
      const sides = slots.filter(({ agent }) => agent !== "third");
      const clash = slots.some((a, i) => slots.slice(i + 1).some((b) => overlaps(a, b)));
      if (clash || sides.some((slot) => !keepsLimits(one[slot.agent], slot))) tally.broken++;
      if (status === "final" && sides.length === 2) {
        tally.settled++;
        tally.rounds += body.result.negotiation.rounds;
        if (sides.every((slot) => slot.start !== one[slot.agent].start)) tally.bothMoved++;
      } else await team.answer("deadlock", { choice: "0" });
      team.router.write((tx) =>
        held.map(({ id }) => team.teamwork.bookings.cancel(tx, id, "test")),
      );
      await team.store.committed();
      for (const agent of [holder, newcomer, third]) agent.heard = [];
    }
    return tally;
  } finally {
    team.dispose();
  }
}
