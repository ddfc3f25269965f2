import type { Velocity } from "../geometry/velocity.js";
import type { Problem } from "../protocol/problem.js";

export type Outcome = { value?: unknown; problem?: undefined } | { problem: Problem };

/** What an activity makes of one moment. A velocity has passed the guard. */
export type Progress = { velocity?: Velocity; waitingFor?: Problem } | "arrived" | Problem;

/** What a step does: it drives the base, moves the arm, or calls a tool. Step holds its state. */
export interface Activity {
  /** What it takes. Something that only reads needs no brake, and a stop leaves it running. */
  readonly uses: "base" | "device" | "nothing";
  /** It may be started again after a pause, because that finishes it and repeats nothing. */
  readonly canResume: boolean;
  /** The longest that it should take to come to rest. */
  readonly stoppingMs: number;
  /** For the base: what its controller last asked of the guard, and why the guard held that. */
  readonly asked?: { velocity: Velocity; held: Problem | null };
  /** Set while something may still move that it has told to stop. */
  readonly unstopped?: string;
  /** Why it must end now. */
  problem(now: number): Problem | undefined;
  /** A sensor that it relies on and that is not working, with the time of the last good reading. */
  outage(now: number): { problem: Problem; since: number } | undefined;
  /** Called with each new lease. What it sets going must stop when the signal aborts. */
  start(now: number, signal: AbortSignal): void;
  advance(now: number): Progress;
  /** Called in place of `advance` while it must not move. */
  hold(now: number): void;
  isAtRest(now: number): boolean;
  /** Asked at rest after it has arrived. Undefined if it has missed, and will try again. */
  outcome(now: number): Outcome | undefined;
}
