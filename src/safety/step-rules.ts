// The checks on a step of the base that its preview and its execution share.
import { distanceBetween, isApart, type Pose } from "../geometry/pose.js";
import { STILL, type Velocity } from "../geometry/velocity.js";
import type { Problem } from "../protocol/problem.js";
import type { BaseProfile } from "../protocol/profile.js";
import type { BaseStep, Bounds, StepTerms } from "../protocol/robot.js";
import type { Place } from "../protocol/site.js";
import type { Fence } from "./geofence.js";
import { Guard } from "./guard.js";
import { allows, isDanger } from "./hazards.js";
import { turnProblem } from "./kinematics.js";
import type { Surroundings } from "./surroundings.js";

/** Metres ahead and behind that the sensors must cover, for a drive to count as seen. */
const COVERED_DRIVE = 0.3;

/** Expresses a whole drive or turn as the velocity that would complete it in one second. */
export function wholeMotion(step: { distance?: number; angle?: number }): Velocity {
  return { x: step.distance ?? 0, y: 0, yaw: step.angle ?? 0 };
}

/**
 * Refuses a drive or a turn that does not start from its previewed pose. It is relative to the
 * base, so from anywhere else it would not be the motion that was approved.
 */
export function startProblem({ start }: StepTerms, pose: Pose): Problem | undefined {
  if (!start || !isApart(start.pose, pose, start.metres, start.radians)) return undefined;
  const reason = "the robot is not at the pose from which this step was previewed";
  return { code: "conflict", reason };
}

export class StepRules {
  readonly guard: Guard;

  constructor(
    readonly base: BaseProfile,
    readonly surroundings: Surroundings,
    private readonly places: Record<string, Place>,
  ) {
    this.guard = new Guard(base);
  }

  /**
   * The zone edges that the step may not cross, beginning with those of the requester's own zones.
   */
  fences(step: BaseStep, { within }: Bounds): Fence[] {
    const zones = Object.entries(this.surroundings.zones).filter(([, { kind }]) => kind !== "area");
    const avoided = ("avoid" in step && step.avoid) || [];
    return [
      ...within.map((polygon) => ({ name: "its permitted zone", polygon, keepIn: true })),
      ...zones.map(([name, { kind, polygon }]) => ({
        name: `the ${kind.replace("_", "-")} zone "${name}"`,
        polygon,
        keepIn: kind === "keep_in",
      })),
      ...avoided.map((outline) => ({ ...outline, keepIn: false })),
    ];
  }

  /** A step that names a place, or is bound by a zone, must know where the base is on the map. */
  localizationProblem(step: BaseStep, fences: Fence[], now: number): Problem | undefined {
    const needsMap = step.kind === "go_to" || fences.length > 0;
    if (!needsMap || this.surroundings.localization.isFresh(now)) return undefined;
    return { code: "not_localized", reason: "the robot does not know where it is on the map" };
  }

  /** Refuses a step that this kind of base cannot make, such as a car's turn on the spot. */
  kindProblem(step: BaseStep): Problem | undefined {
    return step.kind === "turn" ? turnProblem(this.base) : undefined;
  }

  batteryProblem(step: BaseStep): Problem | undefined {
    const { battery: settings, goalTolerance } = this.base;
    const { battery } = this.surroundings;
    if (battery === null || battery >= settings.low || step.kind === "jog") return undefined;
    const homes = settings.homes.filter((name) => Object.hasOwn(this.places, name));
    const isGoal = (name: string) =>
      "x" in step && distanceBetween(this.places[name] as Place, step) <= goalTolerance;
    if (homes.some(isGoal)) return undefined;
    const allowed = homes.length > 0 ? `go to ${homes.join(" or ")}` : "be jogged";
    const reason = `the battery is at ${Math.floor(battery * 100)}%, so the robot may only ${allowed}`;
    return { code: "low_battery", reason };
  }

  /**
   * Refuses a step that an active hazard forbids. A `go_to` is refused for any hazard but a
   * `limit`.
   */
  hazardProblem(step: BaseStep & { kind: "drive" | "turn" | "go_to" }): Problem | undefined {
    const hazards = [...this.surroundings.hazards.values()];
    if (step.kind === "go_to") return hazards.find(isDanger)?.problem;
    return hazards.find((one) => !allows(one, wholeMotion(step), false))?.problem;
  }

  /**
   * Whether the step may move outside the sensors' fields of view. Remembered free space does not
   * count, because it may have expired by the time the step is approved. Only such a step gets a
   * warning on its card, and only such a step may creep into unseen space.
   */
  mayBeBlind(step: BaseStep): boolean {
    const isCovered = (velocity: Partial<Velocity>) =>
      this.guard.canSee({ ...STILL, ...velocity }, 1, (point) => this.surroundings.covers(point));
    if (step.kind === "jog") return true;
    if (step.kind === "drive") return !isCovered({ x: COVERED_DRIVE * Math.sign(step.distance) });
    const { kind, turningRadius } = this.base;
    const motions = [COVERED_DRIVE, -COVERED_DRIVE].flatMap((x): Partial<Velocity>[] => {
      if (turningRadius) return [-x, 0, x].map((turn) => ({ x, yaw: turn / turningRadius }));
      return kind === "omni" && step.kind === "go_to" ? [{ x }, { y: x }] : [{ x }];
    });
    return ![...(turningRadius ? [] : [{ yaw: Math.PI }]), ...motions].every(isCovered);
  }
}
