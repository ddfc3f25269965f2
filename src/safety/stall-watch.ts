import type { Pose } from "../geometry/pose.js";
import { edgeDistance } from "../geometry/velocity.js";

/** The share of the commanded motion that counts as moving. */
const ENOUGH = 0.15;

/** Notices a base that is commanded to move, and by its odometry does not. */
export class StallWatch {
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
    if (moved > Math.max(ENOUGH * this.commanded, 0.001)) {
      this.mark = pose;
      this.seconds = 0;
      this.commanded = 0;
    }
    return this.seconds > this.timeout;
  }
}
