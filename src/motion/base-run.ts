import type { Navigator } from "../drivers/driver.js";
import { distanceBetween, wrapAngle } from "../geometry/pose.js";
import { STILL } from "../geometry/velocity.js";
import type { Clock } from "../protocol/clock.js";
import { type Problem, problemOf } from "../protocol/problem.js";
import type { BaseProfile } from "../protocol/profile.js";
import type { BaseStep, Bounds } from "../protocol/robot.js";
import type { Lease } from "../safety/lease.js";
import type { Command, Pilot } from "./pilot.js";

/** Beyond the time that braking should take. Without odometry, rest would never be seen. */
const REST_GRACE_MS = 1500;

type GoTo = Extract<BaseStep, { kind: "go_to" }>;

export interface BaseRunOptions {
  lease: Lease;
  step: BaseStep;
  bounds: Bounds;
  base: BaseProfile;
  pilot: Pilot;
  navigator: Navigator | undefined;
  clock: Clock;
  /** Asks for `command` to be called now. */
  wake(): void;
}

/** One step of the base: it waits for the brake's cover, drives, and then comes to rest. */
export class BaseRun {
  private begun = false;
  /** The step, once the navigator says that it has arrived. */
  private arrivedAt: GoTo | undefined;
  private restBy: number | undefined;

  constructor(private readonly options: BaseRunOptions) {}

  get lease(): Lease {
    return this.options.lease;
  }

  /** `ended` is set only once the base is at rest, or should long have been. */
  command(now: number): Command {
    const { lease, pilot, base } = this.options;
    if (!lease.problem && !this.arrivedAt) {
      if (!lease.covered) return { twist: STILL };
      if (!this.begun) this.begin(now);
      const command = pilot.command(now);
      if (!command.ended || command.ended === "succeeded") return command;
      lease.end(command.ended);
    }
    if (this.restBy === undefined) {
      pilot.abandon();
      const braking = Math.max(
        base.maxSpeed / base.acceleration,
        base.maxTurnSpeed / base.turnAcceleration,
      );
      this.restBy = now + (base.brakeLatency + braking) * 1000 + REST_GRACE_MS;
    }
    if (!pilot.isAtRest(now) && now < this.restBy) return { twist: STILL };
    return { twist: STILL, ended: lease.problem ?? this.confirmArrival(now) };
  }

  private begin(now: number): void {
    const { lease, step, bounds, pilot, navigator, clock, wake } = this.options;
    this.begun = true;
    if (step.kind !== "go_to" || !navigator) {
      pilot.begin(step, bounds, now);
      return;
    }
    pilot.follow(step, bounds, now);
    const { pose } = pilot.state(now);
    const { x, y, yaw = Math.atan2(y - pose.y, x - pose.x) } = step;
    const suggest: Parameters<Navigator["go"]>[1] = (twist) => {
      if (lease.problem) return;
      pilot.suggest(twist, clock.monotonic());
      wake();
    };
    void navigator
      .go({ x, y, yaw }, suggest, lease.signal)
      .then(
        () => {
          this.arrivedAt = step;
        },
        (error) => lease.end(problemOf(error)),
      )
      .then(wake);
  }

  /** Nav2 can report success far from the goal, so its word is not enough. */
  private confirmArrival(now: number): "succeeded" | Problem {
    const { pilot, navigator } = this.options;
    const { pose, still, localized } = pilot.state(now);
    if (!still) return { code: "sensor_fault", reason: "odometry does not show the base at rest" };
    if (!localized) return { code: "not_localized", reason: "the arrival cannot be confirmed" };
    const { tolerance, yawTolerance } = navigator as Navigator;
    const { x, y, yaw = pose.yaw } = this.arrivedAt as GoTo;
    const metres = distanceBetween(pose, { x, y });
    const radians = Math.abs(wrapAngle(pose.yaw - yaw));
    if (metres <= tolerance && radians <= yawTolerance) return "succeeded";
    const miss = metres > tolerance ? `${metres.toFixed(2)} m` : `${radians.toFixed(2)} rad`;
    return { code: "blocked", reason: `Nav2 stopped ${miss} from the goal` };
  }
}
