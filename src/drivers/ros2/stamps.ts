import type { Stamp } from "./messages.js";
import { millisecondsOf } from "./ros-node.js";

/** A simulator's /clock may tick only ten times a second, and so lag its sensors. */
const MOST_AHEAD_MS = 150;
/** Older than this on arrival, the clocks are worth a word. */
const NOTABLY_OLD_MS = 250;

/** Tells the age of a topic's messages. Arrival proves nothing: a stall ends in a burst of old ones. */
export class Stamps {
  /** What is wrong with the latest stamp. */
  trouble: string | undefined;
  private last = Number.NEGATIVE_INFINITY;

  /** In milliseconds; undefined for a message that must not be used. */
  ageOf(stamp: Stamp, rosNow: number): number | undefined {
    const at = millisecondsOf(stamp);
    const isNew = at > this.last;
    // A clock that is set back costs one message, and a stamp that is stuck costs all.
    this.last = at;
    const age = rosNow - at;
    const off = (way: string) =>
      `its stamps are ${(Math.abs(age) / 1000).toFixed(2)} s ${way}; check the clocks and use_sim_time`;
    if (!isNew) this.trouble = "its stamps do not advance";
    else if (rosNow === 0) this.trouble = "use_sim_time is on, but /clock is silent";
    else if (age < -MOST_AHEAD_MS) this.trouble = off("ahead");
    else {
      this.trouble = age > NOTABLY_OLD_MS ? off("old") : undefined;
      return Math.max(0, age);
    }
    return undefined;
  }
}
