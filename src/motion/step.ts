import { STILL, type Velocity } from "../geometry/velocity.js";
import type { Problem } from "../protocol/problem.js";
import { HUB_SILENT, Lease } from "../safety/lease.js";
import { HICCUP_MS, LEASE_MS } from "../safety/timing.js";
import type { Activity, Outcome } from "./activity.js";

const RESTLESS: Problem = { code: "tool_failed", reason: "the base did not come to rest" };

/** docs/reference/architecture.md lists these states and the ways between them. */
export type StepState =
  /** It has a lease, and waits for the brake to confirm its cover. */
  | { name: "starting" }
  | { name: "running" }
  /** Something is in its way. It keeps its lease, and goes on when it can. */
  | { name: "waiting"; problem: Problem }
  /** The hub, the brake or a sensor is silent. Its lease has ended. */
  | { name: "paused"; problem: Problem }
  /** All of them are back. Once it is at rest, it asks the hub for a new lease. */
  | { name: "resuming"; problem: Problem; by: number; hasAsked: boolean }
  /** It has arrived, and is judged once it is at rest. */
  | { name: "settling"; by: number }
  /** It has failed, and says so once it is at rest. */
  | { name: "stopping"; problem: Problem; by: number }
  | { name: "ended"; outcome: Outcome };

/** The brake as a step sees it. */
export interface Cover {
  readonly coversUntil: number;
  readonly isReady: boolean;
}

/** One step, from its first lease to its end. Every velocity comes out of `update`. */
export class Step {
  state: StepState = { name: "starting" };
  lease: Lease;
  /** Each lease has a number, so that a late renewal of an old one grants nothing. */
  private leaseNumber = 0;
  /** The deadline in the hub's latest renewal, of whichever lease. */
  private hubAliveUntil: number;
  /** When the silence began that it has not got over yet. */
  private silentSince: number | undefined;

  constructor(
    readonly activity: Activity,
    private readonly brake: Cover,
    /** Returns whether it has asked. It waits for any other paused step to come to rest. */
    private readonly askForLease: (number: number, now: number) => boolean,
    { deadline, now }: { deadline: number; now: number },
  ) {
    this.lease = new Lease(deadline, now);
    this.hubAliveUntil = deadline;
  }

  /** What it is held up by, if anything. */
  get waitingFor(): Problem | null {
    const { state } = this;
    return "problem" in state && state.name !== "stopping" ? state.problem : null;
  }

  /** A brake that has acted must be stood down before it covers again, and only at rest. */
  get needsBrake(): boolean {
    const { state } = this;
    return this.activity.uses !== "nothing" && !(state.name === "resuming" && state.hasAsked);
  }

  renew(number: number, deadline: number, now: number): void {
    // The whole box may have been frozen, and then nothing else has noticed for how long.
    if (now - (this.hubAliveUntil - LEASE_MS) > HICCUP_MS) this.stop(HUB_SILENT, now);
    const { state } = this;
    this.hubAliveUntil = deadline;
    if (number !== this.leaseNumber) return;
    if (state.name === "resuming" && state.hasAsked) {
      this.lease = new Lease(deadline, now);
      this.state = { name: "starting" };
    } else this.lease.renew(deadline, now);
  }

  /** Ends it for good. The first cause stands. */
  stop(problem: Problem, now: number): void {
    const { name } = this.state;
    if (name === "stopping" || name === "ended") return;
    this.lease.end(problem);
    this.state = { name: "stopping", problem, by: now + this.activity.stoppingMs };
  }

  /** Moves on to the state that now holds, and returns the velocity for the base. */
  update(now: number): Velocity {
    const { activity } = this;
    const problem = this.isOver ? undefined : activity.problem(now);
    if (problem) this.stop(problem, now);
    if (this.hasLease) this.checkLease(now);
    else if (this.state.name === "paused" || this.state.name === "resuming") this.recover(now);

    if (this.state.name === "starting" && this.lease.isCovered) {
      this.silentSince = undefined;
      this.state = { name: "running" };
      activity.start(now, this.lease.signal);
    }
    const velocity = this.isUnderWay ? this.advance(now) : undefined;
    if (velocity) return velocity;
    activity.hold(now);
    this.endAtRest(now);
    return STILL;
  }

  /** Pauses it if its lease has lapsed or a sensor is silent. Returns whether it may still move. */
  checkLease(now: number): boolean {
    const { lease, activity } = this;
    if (!this.hasLease) return false;
    lease.check(now, this.brake.coversUntil);
    const silence = lease.problem
      ? { problem: lease.problem, since: lease.silentSince ?? now }
      : activity.outage(now);
    if (silence) this.pause(silence.problem, silence.since, now);
    return !silence;
  }

  private get isUnderWay(): boolean {
    return this.state.name === "running" || this.state.name === "waiting";
  }

  private get hasLease(): boolean {
    return this.isUnderWay || this.state.name === "starting" || this.state.name === "settling";
  }

  private get isOver(): boolean {
    return this.state.name === "stopping" || this.state.name === "ended";
  }

  private advance(now: number): Velocity | undefined {
    const progress = this.activity.advance(now);
    if (progress === "arrived") {
      this.state = { name: "settling", by: now + this.activity.stoppingMs };
    } else if ("code" in progress) {
      this.stop(progress, now);
    } else {
      const problem = progress.waitingFor;
      this.state = problem ? { name: "waiting", problem } : { name: "running" };
      return progress.velocity ?? STILL;
    }
    return undefined;
  }

  private pause(problem: Problem, since: number, now: number): void {
    this.lease.end(problem);
    this.leaseNumber++;
    this.silentSince ??= since;
    this.state = { name: "paused", problem };
    if (!this.activity.canResume || now - this.silentSince > HICCUP_MS) this.stop(problem, now);
  }

  private recover(now: number): void {
    const { state, activity } = this;
    if (state.name !== "paused" && state.name !== "resuming") return;
    const outage = activity.outage(now);
    const isBack = !outage && now < this.hubAliveUntil && this.brake.isReady;
    const problem = outage?.problem ?? state.problem;
    if (state.name === "paused") {
      if (now - (this.silentSince ?? now) > HICCUP_MS) this.stop(problem, now);
      else if (isBack) {
        const by = now + activity.stoppingMs + HICCUP_MS;
        this.state = { name: "resuming", problem, by, hasAsked: false };
        this.recover(now);
      }
    } else if (!isBack) this.pause(problem, now, now);
    else if (now > state.by) this.stop(problem, now);
    else if (!state.hasAsked && activity.isAtRest(now)) {
      state.hasAsked = this.askForLease(this.leaseNumber, now);
    }
  }

  private endAtRest(now: number): void {
    const { state, activity } = this;
    if (state.name !== "settling" && state.name !== "stopping") return;
    const isAtRest = activity.isAtRest(now);
    if (!isAtRest && now < state.by) return;
    let outcome: Outcome | undefined = { problem: "problem" in state ? state.problem : RESTLESS };
    if (state.name === "settling" && isAtRest) outcome = activity.outcome(now);
    // Whatever ended it, the requester must not be told that it has stopped.
    const { unstopped } = activity;
    if (unstopped) outcome = { problem: { code: "interrupted", reason: unstopped } };
    this.state = outcome ? { name: "ended", outcome } : { name: "running" };
  }
}
