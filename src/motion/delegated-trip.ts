import type { ExternalNavigator } from "../drivers/driver.js";
import { distanceBetween, type Pose, wrapAngle } from "../geometry/pose.js";
import { STILL } from "../geometry/velocity.js";
import {
  type ControlInput,
  type Controller,
  type Miss,
  missOf,
  type Steering,
} from "../navigation/controllers.js";
import type { Goal } from "../navigation/path-finder.js";
import type { Clock } from "../protocol/clock.js";
import { type Problem, problemOf } from "../protocol/problem.js";

/** A suggestion that is older than this counts as zero. */
const SUGGESTION_LIFE_MS = 500;

/** A `go_to` that an outside navigator, such as Nav2, steers. */
export class DelegatedTrip implements Controller {
  private suggestion = { velocity: STILL, at: -Infinity };
  private ending: "arrived" | Problem | undefined;

  constructor(
    private readonly navigator: ExternalNavigator,
    private readonly goal: Goal,
    private readonly clock: Clock,
    private readonly wake: () => void,
  ) {}

  /** Sends the goal. A pause cancels it, so it is sent again under each lease. */
  start(from: Pose, signal: AbortSignal): void {
    const { x, y, yaw = Math.atan2(y - from.y, x - from.x) } = this.goal;
    this.suggestion = { velocity: STILL, at: -Infinity };
    this.ending = undefined;
    const whileLeased = <T>(note: (value: T) => void) => {
      return (value: T) => {
        if (signal.aborted) return;
        note(value);
        this.wake();
      };
    };
    const suggest = whileLeased<typeof STILL>((velocity) => {
      this.suggestion = { velocity, at: this.clock.monotonic() };
    });
    void this.navigator
      .go({ x, y, yaw }, suggest, signal)
      .then(() => "arrived" as const, problemOf)
      .then(
        whileLeased((ending) => {
          this.ending = ending;
        }),
      );
  }

  steer({ now }: ControlInput): Steering {
    const { velocity, at } = this.suggestion;
    return this.ending ?? { velocity: now - at <= SUGGESTION_LIFE_MS ? velocity : STILL };
  }

  /** Nav2 can report success far from the goal, so its word is not enough. */
  missed({ pose }: ControlInput): Miss | undefined {
    const { tolerance, yawTolerance } = this.navigator;
    const metres = distanceBetween(pose, this.goal);
    const radians = Math.abs(wrapAngle(pose.yaw - (this.goal.yaw ?? pose.yaw)));
    return missOf(metres, "m", tolerance) ?? missOf(radians, "rad", yawTolerance);
  }
}
