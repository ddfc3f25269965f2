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
  return [...new Set(starts)]
    .filter((start) => !obstacles.some((obstacle) => overlap(movedTo(slot, start), obstacle)))
    .sort((a, b) => distance(a) - distance(b) || b - a);
}

/** The free starts within a claim's hard limits, best first. */
export function alternatives(claim: Claim, obstacles: Slot[]): number[] {
  const { within = [], prefer = [] } = claim.preferences ?? {};
  const worth = (start: number) => worthOf(claim, start) ?? -1;
  return edgeStarts(claim, [...within, ...prefer], obstacles)
    .filter((start) => start !== claim.start && worth(start) >= 0)
    .sort((a, b) => worth(b) - worth(a));
}
