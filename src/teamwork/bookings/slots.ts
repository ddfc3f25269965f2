/** In milliseconds since 1970. The end is not part of it. */
export interface Slot {
  start: number;
  end: number;
}

/** An owner's private wishes for a booking that has to move. */
export interface Preferences {
  /** The hard limit: it must lie inside one of these, or stay where it is. */
  within: Slot[];
  /** Where it would rather be, best first. */
  prefer: Slot[];
}

export interface Claim extends Slot {
  preferences?: Preferences;
}

const HOUR = 3_600_000;

export const overlap = (a: Slot, b: Slot): boolean => a.start < b.end && b.start < a.end;

export const movedTo = (slot: Slot, start: number): Slot => ({
  start,
  end: start + slot.end - slot.start,
});

/** 1 for staying put, less for a slot that is further off or less preferred. */
export function worthOf(claim: Claim, start: number): number | undefined {
  if (start === claim.start) return 1;
  const { within = [], prefer = [] } = claim.preferences ?? {};
  const { end } = movedTo(claim, start);
  const holds = (window: Slot) => window.start <= start && end <= window.end;
  if (!within.some(holds)) return undefined;
  const rank = prefer.findIndex(holds);
  const liking = rank < 0 ? 0 : 1 - rank / (2 * prefer.length);
  const nearness = 1 / (1 + Math.abs(start - claim.start) / HOUR);
  return 0.65 * liking + 0.3 * nearness;
}

/**
 * The starts worth trying for a slot: those where it touches the edge of a window or of an
 * obstacle. If it fits anywhere in a window, it also fits at one of them.
 */
export function edgeStarts(slot: Slot, windows: Slot[], obstacles: Slot[]): number[] {
  const length = slot.end - slot.start;
  const starts = [
    ...windows.flatMap(({ start, end }) => [start, end - length]),
    ...obstacles.flatMap(({ start, end }) => [end, start - length]),
  ];
  const distance = (start: number) => Math.abs(start - slot.start);
  // One pass over both in order of time, since a calendar can hold thousands of bookings.
  const ahead = obstacles.toSorted((a, b) => b.start - a.start);
  let takenUntil = Number.NEGATIVE_INFINITY;
  const isFree = (start: number) => {
    while ((ahead.at(-1)?.start ?? Number.POSITIVE_INFINITY) < start + length) {
      takenUntil = Math.max(takenUntil, (ahead.pop() as Slot).end);
    }
    return takenUntil <= start;
  };
  return [...new Set(starts)]
    .sort((a, b) => a - b)
    .filter(isFree)
    .sort((a, b) => distance(a) - distance(b) || b - a);
}

/** The free starts within a claim's hard limits, best first. */
export function alternatives(claim: Claim, obstacles: Slot[]): number[] {
  const { within = [], prefer = [] } = claim.preferences ?? {};
  return edgeStarts(claim, [...within, ...prefer], obstacles)
    .map((start) => ({ start, worth: worthOf(claim, start) ?? -1 }))
    .filter(({ start, worth }) => start !== claim.start && worth >= 0)
    .sort((a, b) => b.worth - a.worth)
    .map(({ start }) => start);
}
