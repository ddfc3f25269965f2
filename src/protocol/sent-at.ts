import * as z from "zod";
import { type Clock, isPlausibleTime } from "./clock.js";

/** RFC 3339 lets the `T` and the `Z` be in lower case, which zod's own pattern does not. */
const RFC_3339 = new RegExp(
  z.regexes.datetime({ offset: true }).source.replace("T", "[Tt]").replace("Z", "[Zz]"),
);

/** A time with its zone. */
export const timeSchema = z.stringFormat("date-time", RFC_3339, {
  error: "expected a time with its zone, such as 2027-01-31T08:00:00Z",
});

/** Milliseconds since `sentAt`, or undefined if it is absent or either clock is not set. */
export function ageOf(sentAt: string | undefined, clock: Clock): number | undefined {
  const [sent, now] = [Date.parse(sentAt ?? ""), clock.wall()];
  return isPlausibleTime(sent) && isPlausibleTime(now) ? now - sent : undefined;
}

/**
 * For work passed on: gives a `sentAt` that is as old as the request was on arrival. The time that
 * the hub itself takes does not make it stale, and passing it on does not make it fresh.
 */
export function keepAge(sentAt: string | undefined, clock: Clock): () => string | undefined {
  const age = ageOf(sentAt, clock);
  return () => (age === undefined ? undefined : new Date(clock.wall() - age).toISOString());
}
