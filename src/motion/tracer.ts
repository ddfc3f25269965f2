import { flattened, thinned } from "../geometry/point-list.js";
import { reachOf } from "../geometry/polygon.js";
import { distanceTo, type Point, transformFrom } from "../geometry/pose.js";
import type { MotionTrace } from "../protocol/replay.js";
import type { HazardInput } from "../protocol/sensors.js";
import type { StepRules } from "../safety/step-rules.js";

/** Of each kind, between two reports. A simulation makes no reports at all. */
const MOST_KEPT = 32;
/** Metres beyond the footprint's reach. */
const NEAR = 1;
const MOST_NEAR_POINTS = 200;

/** Notes what the guard did, for the hub's replays. Noting keeps a reference, and does no more. */
export class Tracer {
  private commands: MotionTrace["commands"] = [];
  private hazards: MotionTrace["hazards"] = [];

  constructor(private readonly rules: Pick<StepRules, "base" | "surroundings">) {}

  noteCommand(command: MotionTrace["commands"][number]): void {
    if (this.commands.push(command) > MOST_KEPT) this.commands.shift();
  }

  /** For a hazard that has just come on. */
  noteHazard({ name, kind }: HazardInput, at: number): void {
    const reason = this.rules.surroundings.hazards.get(name)?.problem.reason;
    if (reason && this.hazards.length < MOST_KEPT) this.hazards.push({ at, kind, reason });
  }

  /** Hands over what it has noted. */
  take(at: number, isDriving: boolean): MotionTrace {
    const { commands, hazards } = this;
    [this.commands, this.hazards] = [[], []];
    const near = flattened(isDriving ? this.nearPoints(at) : []);
    return { at, isDriving, commands, hazards, near };
  }

  private nearPoints(now: number): Point[] {
    const { base, surroundings } = this.rules;
    const { pose } = surroundings.odometry.latest;
    const radius = reachOf(base.footprint) + NEAR;
    const near: Point[] = [];
    const consider = (point: Point) => distanceTo(pose, point) <= radius && near.push(point);
    for (const { visible, remembered } of surroundings.sources) {
      for (const point of visible) consider(point);
      for (const { point } of remembered) consider(point);
    }
    return thinned(near, MOST_NEAR_POINTS).map(
      transformFrom(surroundings.localization.frameAt(now)),
    );
  }
}
