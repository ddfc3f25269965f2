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
 * The right to move. It needs both the hub's renewals and the brake's cover, which is the brake's
 * word that it will stop the base if this process falls silent. Once ended, it never revives.
 */
export class Lease {
  /** Why it has ended. The first cause stands. */
  problem: Problem | undefined;
  /** Once it has lapsed: when the hub or the brake was last known to be there. */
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

  /** Call it before every publish. */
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
