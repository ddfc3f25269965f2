import type { Pose } from "../geometry/pose.js";
import { edgeDistance } from "../geometry/velocity.js";

/** The base counts as moving if it covers this fraction of the commanded distance. */
const ENOUGH = 0.15;
/** Metres by which the pose of a stationary base may jitter. */
const JITTER = 0.005;

/** Detects a stall: the base is commanded to move, but odometry shows that it does not. */
export class StallWatch {
  /** The seconds and metres of motion commanded since the base was last seen to move, at `mark`. */
  private seconds = 0;
  private commanded = 0;

  constructor(
    private mark: Pose,
    private readonly reach: number,
    private readonly timeout: number,
  ) {}

  /** `speed` is the commanded speed of the footprint's fastest point during the last `seconds`. */
  isStalled(pose: Pose, speed: number, seconds: number): boolean {
    if (speed === 0) return false;
    this.seconds += seconds;
    this.commanded += speed * seconds;
    const moved = edgeDistance(this.mark, pose, this.reach);
    // A very slow step covers less than JITTER within the timeout, so its threshold is lower.
    const least = Math.min(JITTER, ENOUGH * speed * this.timeout);
    if (moved > Math.max(ENOUGH * this.commanded, least)) {
      this.mark = pose;
      this.reset();
    }
    return this.seconds > this.timeout;
  }

  reset(): void {
    this.seconds = 0;
    this.commanded = 0;
  }
}
