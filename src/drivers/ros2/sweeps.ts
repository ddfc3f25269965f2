import type { LaserScan } from "./messages.js";

/** No lidar turns more slowly than this, so a longer sweep is a mistake in the message. */
const LONGEST_SWEEP_MS = 500;
/** For how many scans the finding stands, so that a scan which is held up does not undo it. */
const REMEMBERED_SCANS = 50;

/**
 * Tells when a lidar's sweeps began. A scan should be stamped at its first ray, but some drivers,
 * such as all of the TurtleBot 3's, stamp it after the last. Its rays are then older than they seem.
 */
export class Sweeps {
  private scansSinceLateStamp = Infinity;

  /** `stampedAt` and `now` are milliseconds on one clock, and so is the result. */
  startOf(scan: Pick<LaserScan, "time_increment" | "ranges">, stampedAt: number, now: number) {
    const sweep = Math.abs(scan.time_increment) * (scan.ranges.length - 1) * 1000;
    if (!(sweep <= LONGEST_SWEEP_MS)) return stampedAt;
    // A scan that is stamped at its first ray is a whole sweep old before it can be sent.
    const isStampedLate = now - stampedAt < sweep / 2;
    this.scansSinceLateStamp = isStampedLate ? 0 : this.scansSinceLateStamp + 1;
    if (this.scansSinceLateStamp < REMEMBERED_SCANS) return stampedAt - sweep;
    return Math.min(stampedAt, now - sweep);
  }
}
