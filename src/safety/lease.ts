import { type Problem, Refusal } from "../protocol/problem.js";
import { BRAKE_MS } from "./timing.js";

/** The right to run one step. It needs both the hub's renewals and the brake's cover. */
export class Lease {
  /** Why it ended early. The first cause stands, so nothing revives it. */
  problem: Problem | undefined;
  /** The brake has confirmed its cover, so the step may start. */
  covered = false;
  private readonly controller = new AbortController();
  readonly signal: AbortSignal = this.controller.signal;

  constructor(
    readonly id: number,
    public deadline: number,
    private readonly grantedAt: number,
  ) {}

  renew(deadline: number, now: number): void {
    if (now < this.deadline) this.deadline = deadline;
  }

  /** Call it before every publish. */
  check(now: number, brakeCoversUntil: number): void {
    if (this.problem) return;
    if (now >= this.deadline) {
      this.end({ code: "interrupted", reason: "the hub fell silent, or the box stalled" });
    } else if (now < brakeCoversUntil) {
      this.covered = true;
    } else if (this.covered || now >= this.grantedAt + BRAKE_MS) {
      this.end({ code: "interrupted", reason: "the brake and the motion process lost touch" });
    }
  }

  end(problem: Problem): void {
    if (this.problem) return;
    this.problem = problem;
    this.controller.abort(Refusal.of(problem));
  }
}
