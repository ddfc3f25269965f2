import { headingAfter, legsOf, lengthOf } from "../geometry/path.js";
import type { Pose } from "../geometry/pose.js";
import { advance, isZero } from "../geometry/velocity.js";
import { TURN_TOLERANCE } from "../navigation/controllers.js";
import { driveUntilWall } from "../navigation/map-walls.js";
import { NO_WAY } from "../navigation/path-finder.js";
import { pathRequest } from "../navigation/path-request.js";
import { isRoute } from "../navigation/route-search.js";
import { type Problem, Refusal } from "../protocol/problem.js";
import {
  type BaseStep,
  type Bounds,
  DEFAULT_PATIENCE,
  type GoTo,
  POSE_TOLERANCE,
  type Preview,
  type RobotStep,
  type StepTerms,
} from "../protocol/robot.js";
import type { GridMap } from "../protocol/sensors.js";
import { type Fence, sideOf, timeToFence } from "../safety/geofence.js";
import type { Sensed } from "../safety/guard.js";
import { wholeMotion } from "../safety/step-rules.js";
import type { BaseParts } from "./base-parts.js";

/** The search takes unseen space to be free, so the approved length leaves room for detours. */
const DETOUR_FACTOR = 2;
const DETOUR_METRES = 6;

export interface PreviewContext extends BaseParts {
  map: GridMap | undefined;
  signal: AbortSignal;
}

type Relative = BaseStep & { kind: "drive" | "turn" };

const isRelative = (step: RobotStep): step is Relative =>
  step.kind === "drive" || step.kind === "turn";
const isPreviewed = (step: RobotStep) => isRelative(step) || step.kind === "go_to";

function refuse(problem: Problem | null | undefined): void {
  if (problem) throw Refusal.of(problem);
}

/** Walks through the steps without moving. Rejects with a Refusal if one cannot work. */
export async function previewSteps(
  context: PreviewContext,
  steps: RobotStep[],
  bounds: Bounds,
): Promise<Preview> {
  requireStartable(context, steps, bounds);
  const walk = new Walk(context, bounds);
  for (const [i, step] of steps.entries()) {
    let terms: StepTerms = {};
    if (step.kind === "go_to") terms = await walk.goTo(step);
    else if (isRelative(step)) terms = walk.move(step);
    const next = steps.slice(i + 1).find(isPreviewed);
    if (isPreviewed(step) && next && isRelative(next)) terms.end = walk.pose;
    walk.preview.terms.push(terms);
  }
  return { ...walk.preview, warnings: [...new Set(walk.preview.warnings)] };
}

/** The checks that rest on the present readings. They come first, since a search takes time. */
function requireStartable({ rules, driver, clock }: BaseParts, steps: RobotStep[], bounds: Bounds) {
  const now = clock.monotonic();
  const first = steps.find(isPreviewed);
  let joints: Record<string, number> = {};
  for (const step of steps) {
    if (step.kind === "arm") joints = { ...joints, ...step.joints };
    if (!isPreviewed(step)) continue;
    refuse(rules.kindProblem(step));
    refuse(rules.surroundings.fault(now));
    refuse(rules.localizationProblem(step, rules.fences(step, bounds), now));
    refuse(rules.batteryProblem(step));
    refuse(driver.peripherals?.overhang?.(joints));
    if (step === first) refuse(rules.hazardProblem(step));
  }
}

/** Where the base would be after each step, and what the approver should know of it. */
class Walk {
  readonly preview: Preview;
  pose: Pose;
  private readonly sensed: Sensed;
  /** How far from the previewed pose the steps so far may leave the base. */
  private tolerance = { metres: POSE_TOLERANCE, radians: POSE_TOLERANCE };
  /** A wall of the map has stopped a drive, so the path that is drawn ends there. */
  private isCutShort = false;

  constructor(
    private readonly context: PreviewContext,
    private readonly bounds: Bounds,
  ) {
    this.sensed = context.rules.surroundings.sensedAt(context.clock.monotonic());
    const from = this.sensed.pose;
    this.pose = from;
    this.preview = { from, path: [[from.x, from.y]], terms: [], warnings: [] };
  }

  async goTo(step: GoTo): Promise<StepTerms> {
    const { rules, paths, driver, clock, signal } = this.context;
    const fences = this.begin(step);
    this.refuseAt(fences, (fence) => sideOf(fence, step.x, step.y) < 0);
    const request = pathRequest(rules, clock.monotonic(), { goal: step, fences });
    const answer = await paths.preview({ ...request, from: this.pose }, signal);
    if (!isRoute(answer)) throw Refusal.of(answer === "keep" ? NO_WAY : answer);
    const { path, blocked } = answer;
    if (blocked) {
      const patience = step.patience ?? DEFAULT_PATIENCE;
      this.warn(`Just now ${blocked.problem.reason}; it will wait for up to ${patience} s`);
    }
    for (const waypoint of path.slice(1)) this.draw(waypoint);
    const lastLeg = legsOf(path).at(-1);
    const yaw = step.yaw ?? (lastLeg ? headingAfter(...lastLeg) : this.pose.yaw);
    this.pose = { x: step.x, y: step.y, yaw };
    const { tolerance = rules.base.goalTolerance, yawTolerance = TURN_TOLERANCE } =
      driver.navigator ?? {};
    this.tolerance = {
      metres: Math.max(POSE_TOLERANCE, tolerance),
      radians: Math.max(POSE_TOLERANCE, yawTolerance),
    };
    return { longestPath: Math.ceil(DETOUR_FACTOR * lengthOf(path) + DETOUR_METRES) };
  }

  move(step: Relative): StepTerms {
    const { map, rules } = this.context;
    const { base } = rules;
    const { pose } = this;
    const motion = wholeMotion(step);
    this.refuseAt(this.begin(step), (fence) => timeToFence(fence, base, pose, motion, 1) < 1);
    // Only the first motion starts where the sensors are now.
    if (pose === this.preview.from && !isZero(motion)) this.lookAhead(step);
    this.pose = advance(pose, motion, 1);
    if (step.kind === "drive") {
      const metres = map && driveUntilWall(map, base.footprint, pose, step.distance);
      this.draw(advance(pose, { ...motion, x: metres ?? step.distance }, 1));
      if (metres !== undefined) {
        this.warn(
          `The map has a wall ${Math.abs(metres).toFixed(1)} m into a drive; it will stop there`,
        );
        this.isCutShort = true;
      }
    }
    return { start: { pose, ...this.tolerance } };
  }

  /** Returns the step's fences. */
  private begin(step: Relative | GoTo): Fence[] {
    const { rules } = this.context;
    const { creep } = rules.base;
    if (creep && rules.mayBeBlind(step)) {
      const blind = `It may move blind, into unseen space, for up to ${creep.distance} m at ${creep.speed} m/s`;
      this.preview.needsPerson = blind;
      this.warn(blind);
    }
    return rules.fences(step, this.bounds);
  }

  private lookAhead(step: Relative): void {
    const { rules } = this.context;
    const { guard, base } = rules;
    const { sensed } = this;
    const motion = wholeMotion(step);
    if (!guard.isCollisionFree(motion, 1, 0, { ...sensed, fences: [] })) {
      this.warn("An obstacle is in the way now; it will stop short unless that moves");
    } else if (
      !base.creep &&
      rules.mayBeBlind(step) &&
      !guard.canSee(motion, 1, sensed.isKnownFree)
    ) {
      this.warn("Not all of the way is known to be free; it will stop where that ends");
    }
  }

  private refuseAt(fences: Fence[], isCrossed: (fence: Fence) => boolean): void {
    const index = fences.findIndex(isCrossed);
    const fence = fences[index];
    if (!fence) return;
    const code = index < this.bounds.within.length ? "not_permitted" : "blocked";
    throw new Refusal(code, `it would ${fence.keepIn ? "leave" : "enter"} ${fence.name}`);
  }

  private draw({ x, y }: { x: number; y: number }): void {
    if (!this.isCutShort) this.preview.path.push([x, y]);
  }

  private warn(warning: string): void {
    this.preview.warnings.push(warning);
  }
}
