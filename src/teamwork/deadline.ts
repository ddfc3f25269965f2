import { type Clock, isPlausibleTime } from "../protocol/clock.js";

/** A timeout that can be stored: its length, and both clocks when it began. All in milliseconds. */
export interface Deadline {
  length: number;
  wall: number;
  monotonic: number;
}

export function deadlineIn(seconds: number, clock: Clock): Deadline {
  return { length: seconds * 1000, wall: clock.wall(), monotonic: clock.monotonic() };
}

/**
 * What is left after a restart. The monotonic clock gives the least time that can have passed, even
 * across a reboot, so a wall clock that was set back extends nothing.
 */
export function timeLeft({ length, wall, monotonic }: Deadline, clock: Clock): number {
  const now = clock.monotonic();
  const atLeast = now >= monotonic ? now - monotonic : now;
  const byWall = isPlausibleTime(wall) ? clock.wall() - wall : 0;
  return Math.max(0, length - Math.max(atLeast, byWall));
}
