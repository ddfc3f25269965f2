import type { Pose } from "../geometry/pose.js";
import { edgeDistance } from "../geometry/velocity.js";

/** The share of the commanded motion that counts as moving. */
const ENOUGH = 0.15;
/** Metres by which the pose of a base that stands may jitter. */
const JITTER = 0.005;

/** Notices a base that is commanded to move, and by its odometry does not. */
export class StallWatch {
  /** Seconds and metres of commanded motion since it was last seen to move, which was at `mark`. */
  private seconds = 0;
  private commanded = 0;

  constructor(
    private mark: Pose,
    private readonly reach: number,
    private readonly timeout: number,
  ) {}

  /** `speed` is what its fastest point was asked for during the last `seconds`. */
  isStalled(pose: Pose, speed: number, seconds: number): boolean {
    if (speed === 0) return false;
    this.seconds += seconds;
    this.commanded += speed * seconds;
    const moved = edgeDistance(this.mark, pose, this.reach);
    // A very slow step may not get as far as the jitter within the timeout, so less will do for it.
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
