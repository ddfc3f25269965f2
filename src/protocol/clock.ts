/** Both readings are in milliseconds. */
export interface Clock {
  /** The same in every process of the box, and never set back. For every timeout. */
  monotonic(): number;
  /** Since 1970. It can jump either way on a box without a real-time clock. For the record. */
  wall(): number;
}

export const systemClock: Clock = {
  monotonic: () => Number(process.hrtime.bigint() / 1000n) / 1000,
  wall: () => Date.now(),
};

/** A wall time before this program was written is a clock that has not been set. */
export function isPlausibleTime(wall: number): boolean {
  return wall >= Date.UTC(2026, 0, 1);
}
