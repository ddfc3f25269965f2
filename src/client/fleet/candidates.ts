import { type Failure, refused } from "../../protocol/plan.js";
import type { Code } from "../../protocol/problem.js";
import { bestOf, type Member } from "./member.js";

/** A robot that says one of these may take the mission a little later. */
const PASSING: Code[] = [
  ...(["interrupted", "timeout", "conflict", "rate_limited", "device_busy"] as const),
  ...(["sensor_fault", "not_localized", "low_battery", "unhealthy"] as const),
];
/** The pause after each such answer. After the last, the robot is not asked again. */
const PAUSES_MS = [1000, 2000, 4000, 8000];
/** Further missions wait in the client, so that one which dies leaves few offers behind. */
const MOST_HELD = 8;

/** The robots that may still take one mission. */
export class Candidates {
  private readonly refusals = new Map<Member, { last: Failure; count: number; until: number }>();
  /**
   * The robots whose queue the mission has left. It never goes back, or it could shuttle for ever.
   */
  private readonly left = new Set<Member>();

  /** An urgent mission is offered even to a robot that holds many. */
  constructor(
    private readonly members: Member[],
    private readonly isUrgent: boolean,
  ) {}

  /** Those that could be asked now, if they had room. */
  get willing(): Member[] {
    return this.members.filter((one) => one.isOnline && this.until(one) <= performance.now());
  }

  /** True once every robot is gone or has refused for good. */
  get isExhausted(): boolean {
    return this.members.every((one) => one.isGone || this.until(one) === Infinity);
  }

  best(): Member | undefined {
    return bestOf(this.willing.filter(({ held }) => this.isUrgent || held < MOST_HELD));
  }

  /** A robot with nothing to do, to take the mission over from the queue of `busy`. */
  idleInsteadOf(busy: Member): Member | undefined {
    this.left.add(busy);
    return bestOf(this.willing.filter((one) => one.isFit && one.load === 0 && !this.left.has(one)));
  }

  noteRefusal(member: Member, last: Failure): void {
    const count = this.refusals.get(member)?.count ?? 0;
    const pause = (PASSING.includes(last.code) && PAUSES_MS[count]) || Infinity;
    this.refusals.set(member, { last, count: count + 1, until: performance.now() + pause });
  }

  /** Each robot's reason, under their code if they all gave the same. */
  refusal(): Failure {
    const robotsByReason = new Map<string, string[]>();
    const codes = new Set<Code>();
    for (const member of this.members) {
      const { code, reason } = this.refusals.get(member)?.last ?? {
        code: "unavailable",
        reason: member.whyOffline,
      };
      codes.add(code);
      robotsByReason.set(reason, [...(robotsByReason.get(reason) ?? []), member.name]);
    }
    const reasons = [...robotsByReason].map(
      ([reason, robots]) => `${robots.join(", ")}: ${reason}`,
    );
    const code = codes.size === 1 ? ([...codes][0] as Code) : "unavailable";
    return refused({ code, reason: `no robot takes it. ${reasons.join(". ")}` });
  }

  private until(member: Member): number {
    return this.refusals.get(member)?.until ?? 0;
  }
}
