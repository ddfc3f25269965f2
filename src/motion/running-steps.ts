import type { Config } from "../config/schema.js";
import type { Driver } from "../drivers/driver.js";
import { STILL } from "../geometry/velocity.js";
import type { Clock } from "../protocol/clock.js";
import type { Problem } from "../protocol/problem.js";
import { BRAKE_MS } from "../safety/timing.js";
import type { Activity, Outcome } from "./activity.js";
import type { Brake } from "./brake-link.js";
import type { FromMotion } from "./messages.js";
import { type Cover, Step } from "./step.js";
import type { Tracer } from "./tracer.js";

/** After these, it goes quiet, so that a joystick or twist_mux can have the base. */
const ZERO_BURST = 5;
/** A step must wait, or have gone on, for this long before the hub is told. */
const STEADY_MS = 400;
const ALWAYS_COVERED: Cover = { coversUntil: Infinity, isReady: true };
const BRAKE_NOT_READY: Problem = { code: "sensor_fault", reason: "the brake is not ready" };
const UNSTOPPED: Problem = {
  code: "interrupted",
  reason: "a tool was cancelled, and the base has not been seen at rest since",
};

export interface RunningStepsOptions {
  config: Pick<Config, "robot">;
  clock: Clock;
  driver: Pick<Driver, "publish" | "fault" | "reachesBase">;
  brake?: Brake;
  tracer: Pick<Tracer, "noteCommand">;
  tell(message: FromMotion): void;
  isBaseAtRest(now: number): boolean;
  ended(id: number, activity: Activity, outcome: Outcome): void;
  tickSoon?(): void;
}

interface Entry {
  step: Step;
  /** The reason that the hub was last told it waits for, and when that was last still so. */
  told: { reason: string | undefined; at: number };
}

/** The steps that have not ended, and what they share: the base's velocity topic and the brake. */
export class RunningSteps {
  private readonly entries = new Map<number, Entry>();
  private isBrakeArmed = false;
  private hasZeroed = false;
  private zerosLeft = 0;
  /** A step has ended, and odometry has not shown the base at rest since. */
  private mayBeRolling = false;
  /** Those whose step has ended before they came to rest. They go on trying to stop. */
  private unstopped: Activity[] = [];

  constructor(private readonly options: RunningStepsOptions) {}

  get base(): Step | undefined {
    return this.moving.find(({ activity }) => activity.uses === "base");
  }

  get isMoving(): boolean {
    return this.moving.length > 0;
  }

  get isIdle(): boolean {
    return this.entries.size === 0 && this.zerosLeft === 0;
  }

  /** Why no step may start. */
  get fault(): Problem | undefined {
    const { driver, brake } = this.options;
    if (this.unstopped.length > 0) return UNSTOPPED;
    return driver.fault ?? (brake?.isReady === false ? BRAKE_NOT_READY : undefined);
  }

  /** The next moment at which a lease could lapse. */
  get nextDeadline(): number {
    const { coversUntil } = this.options.brake ?? ALWAYS_COVERED;
    const live = this.moving.filter(({ lease }) => lease.isCovered && !lease.problem);
    return Math.min(...live.map(({ lease }) => Math.min(lease.deadline, coversUntil)));
  }

  start(id: number, activity: Activity, deadline: number): void {
    const { clock, brake, tell, tickSoon } = this.options;
    const now = clock.monotonic();
    const cover = (activity.uses !== "nothing" && brake) || ALWAYS_COVERED;
    const askForLease = (lease: number, at: number) => {
      // The brake is stood down for all of them at once.
      if (this.moving.some((one) => one.lease.problem && !one.activity.isAtRest(at))) return false;
      tell({ type: "leaseWanted", id, lease });
      return true;
    };
    const step = new Step(activity, cover, askForLease, { deadline, now });
    this.entries.set(id, { step, told: { reason: undefined, at: now } });
    tickSoon?.();
  }

  renew(id: number, lease: number, deadline: number): void {
    this.entries.get(id)?.step.renew(lease, deadline, this.options.clock.monotonic());
  }

  stop(id: number, problem: Problem): void {
    this.entries.get(id)?.step.stop(problem, this.options.clock.monotonic());
    this.update();
  }

  /** Sends zero first, whoever is driving, and then ends whatever moves. */
  halt(problem: Problem): void {
    this.sendZeros();
    this.stopMoving(problem);
    this.update();
    this.options.tickSoon?.();
  }

  sendZeros(): void {
    if (this.options.config.robot.watchOnly) return;
    this.options.driver.publish(STILL);
    this.zerosLeft = ZERO_BURST - 1;
  }

  tick(): void {
    const { driver, clock, brake, isBaseAtRest } = this.options;
    // The base may still hold the last command of a gateway that lost all its processes at once.
    if (!this.hasZeroed && driver.reachesBase) {
      this.hasZeroed = true;
      this.sendZeros();
    }
    for (const activity of this.unstopped) activity.hold(clock.monotonic());
    this.unstopped = this.unstopped.filter((activity) => !activity.isAtRest(clock.monotonic()));
    // If the link to the base was down, it has heard none of the zeros so far.
    this.mayBeRolling &&= !isBaseAtRest(clock.monotonic());
    if (!this.base && (this.zerosLeft > 0 || this.mayBeRolling)) driver.publish(STILL);
    if (this.zerosLeft > 0) this.zerosLeft--;
    const { fault } = driver;
    if (fault) this.stopMoving(fault);
    this.update();
    if (!this.needsBrake) return;
    this.isBrakeArmed = true;
    brake?.extend(clock.monotonic() + BRAKE_MS);
  }

  /** Updates each step, and publishes the base's velocity. It runs on each scan and each tick. */
  update(): void {
    const { driver, clock, brake, tracer } = this.options;
    for (const [id, entry] of this.entries) {
      const { step } = entry;
      const now = clock.monotonic();
      const velocity = step.update(now);
      if (step.activity.uses === "base") {
        // The controller took time, in which this process may have been frozen.
        const allowed = step.checkLease(clock.monotonic()) ? velocity : STILL;
        driver.publish(allowed);
        const { asked } = step.activity;
        const reason = (asked?.held ?? ("problem" in step.state ? step.state.problem : null))
          ?.reason;
        tracer.noteCommand({ at: now, commanded: asked?.velocity ?? STILL, allowed, reason });
      }
      if (step.state.name === "ended") this.finish(id, step.activity, step.state.outcome);
      else this.tellOfWaiting(id, entry, now);
    }
    if (!this.isBrakeArmed || this.needsBrake) return;
    this.isBrakeArmed = false;
    brake?.standDown();
  }

  private get moving(): Step[] {
    const steps = Array.from(this.entries.values(), ({ step }) => step);
    return steps.filter(({ activity }) => activity.uses !== "nothing");
  }

  private get needsBrake(): boolean {
    return this.moving.some(({ needsBrake }) => needsBrake);
  }

  private stopMoving(problem: Problem): void {
    for (const step of this.moving) step.stop(problem, this.options.clock.monotonic());
  }

  private finish(id: number, activity: Activity, outcome: Outcome): void {
    this.entries.delete(id);
    if (activity.uses === "base") {
      this.zerosLeft = ZERO_BURST - 1;
      this.mayBeRolling = true;
    }
    const now = this.options.clock.monotonic();
    if (activity.unstopped && !activity.isAtRest(now)) this.unstopped.push(activity);
    this.options.ended(id, activity, outcome);
  }

  private tellOfWaiting(id: number, entry: Entry, now: number): void {
    const problem = entry.step.waitingFor;
    const { told } = entry;
    const isNews = problem?.reason !== told.reason && entry.step.state.name !== "stopping";
    if (isNews && now - told.at < STEADY_MS) return;
    if (isNews) this.options.tell({ type: "waiting", id, problem });
    entry.told = { reason: problem?.reason, at: now };
  }
}
