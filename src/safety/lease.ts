import { type Problem, Refusal } from "../protocol/problem.js";
import { BRAKE_MS, LEASE_MS } from "./timing.js";

export const HUB_SILENT: Problem = {
  code: "interrupted",
  reason: "the hub fell silent, or the box stalled",
};
const BRAKE_SILENT: Problem = {
  code: "interrupted",
  reason: "the brake and the motion process lost touch",
};

/**
 * A time-limited permission to move. It lasts only while the hub keeps renewing it and the brake
 * process keeps confirming its cover, which is its promise to send zero if the motion process falls
 * silent. A lease that has ended never becomes valid again.
 */
export class Lease {
  /** Why the lease ended. Only the first cause is kept. */
  problem: Problem | undefined;
  /** Set when the lease lapses: the last time that the silent hub or brake was heard from. */
  silentSince: number | undefined;
  /** The brake has confirmed its cover, so the step may start. */
  isCovered = false;
  private coveredAt: number;
  private readonly controller = new AbortController();
  readonly signal: AbortSignal = this.controller.signal;

  constructor(
    public deadline: number,
    grantedAt: number,
  ) {
    this.coveredAt = grantedAt;
  }

  renew(deadline: number, now: number): void {
    if (now < this.deadline) this.deadline = deadline;
  }

  /** Ends the lease if the hub or the brake has fallen silent. Call this before every publish. */
  check(now: number, brakeCoversUntil: number): void {
    if (this.problem) return;
    if (now >= this.deadline) {
      this.lapse(HUB_SILENT, this.deadline - LEASE_MS);
    } else if (now < brakeCoversUntil) {
      this.isCovered = true;
      this.coveredAt = now;
    } else if (this.isCovered || now >= this.coveredAt + BRAKE_MS) {
      this.lapse(BRAKE_SILENT, this.coveredAt);
    }
  }

  end(problem: Problem): void {
    this.problem ??= problem;
    this.controller.abort(Refusal.of(problem));
  }

  private lapse(problem: Problem, silentSince: number): void {
    this.silentSince = silentSince;
    this.end(problem);
  }
}
