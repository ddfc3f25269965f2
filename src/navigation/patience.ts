import { distanceBetween, type Pose } from "../geometry/pose.js";
import { edgeDistance } from "../geometry/velocity.js";
import type { Problem } from "../protocol/problem.js";

/** Metres that end a wait. At the margin, noise lets the guard allow a crawl now and then. */
const MOVED_ON = 0.02;

/** Counts how long a step has waited without getting anywhere. */
export class Patience {
  /** What it waits for. It stands until the base has moved on. */
  waitingFor: Problem | undefined;
  /** Seconds that it has waited, and spent in all, since it was last `radius` metres from here. */
  waited = 0;
  spent = 0;
  private waitingAt: Pose | undefined;
  private anchor: Pose | undefined;

  constructor(
    private readonly reach: number,
    private readonly radius: number,
  ) {}

  /** `heldBy` is what keeps the base from going on just now, and `seconds` the time since the last call. */
  update(pose: Pose, seconds: number, heldBy: Problem | undefined): void {
    if (this.waitingFor) this.waited += seconds;
    this.spent += seconds;
    if (heldBy) {
      this.waitingFor = heldBy;
      this.waitingAt = pose;
    } else if (this.waitingAt && edgeDistance(this.waitingAt, pose, this.reach) > MOVED_ON) {
      this.waitingFor = this.waitingAt = undefined;
    }
    if (this.waitingFor || (this.anchor && distanceBetween(this.anchor, pose) < this.radius))
      return;
    this.anchor = pose;
    this.waited = this.spent = 0;
  }
}
