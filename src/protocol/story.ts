import type { Quote } from "./quote.js";
import type { ReplayListing } from "./replay.js";

/** One thing that happened in a task. */
export interface StoryEvent {
  /** Wall time in milliseconds. */
  at: number;
  /** In the gateway's words. What anybody else wrote is in `quotes`. */
  text: string;
  quotes: Quote[];
  tone?: "good" | "bad";
  replays?: ReplayListing[];
}
