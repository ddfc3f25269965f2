import { InvalidArgumentError } from "commander";
import * as z from "zod";

const UNIT_MS = { m: 60_000, h: 3_600_000, d: 86_400_000 };

/** A date, a time, or a span such as `2h` that is counted back from now. In milliseconds. */
export function time(text: string): number {
  const [, count, unit] = /^(\d+(?:\.\d+)?) ?([mhd])(?: ago)?$/.exec(text.trim()) ?? [];
  if (unit) return Date.now() - Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS];
  // Date.parse alone would read 02/01/2027 as February.
  const written = z.iso.date().or(z.iso.datetime({ offset: true, local: true }));
  if (written.safeParse(text).success) return Date.parse(text);
  throw new InvalidArgumentError(
    "Expected a time such as 2027-01-31 or 2027-01-31T08:00:00Z, or a span such as 90m, 2h or 7d.",
  );
}
