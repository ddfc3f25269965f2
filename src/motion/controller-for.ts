import { wrapAngle } from "../geometry/pose.js";
import { advance, speedOf } from "../geometry/velocity.js";
import { type Controller, drive, turn } from "../navigation/controllers.js";
import { GoToController } from "../navigation/go-to.js";
import { pathRequest } from "../navigation/path-request.js";
import type { BaseStep, GoTo, StepTerms } from "../protocol/robot.js";
import type { GuardInput } from "../safety/guard.js";
import { wholeMotion } from "../safety/step-rules.js";
import type { BaseParts } from "./base-parts.js";
import { DelegatedTrip } from "./delegated-trip.js";

/** Metres beyond the margin that an arc off the searched path has to leave. */
const ARC_SPARE = 0.02;
/** Metres of such an arc that must be known free. The guard sees to the rest as it comes. */
const ARC_SEEN = 0.15;

/** The controller of a step that starts now. `latest` gives what the guard last judged by. */
export function controllerFor(
  parts: BaseParts,
  step: BaseStep,
  { end }: StepTerms,
  latest: () => GuardInput,
): Controller {
  const { base, surroundings } = parts.rules;
  const now = parts.clock.monotonic();
  if (step.kind === "jog") return { steer: () => ({ velocity: step.velocity }) };
  if (step.kind === "go_to") return tripTo(parts, { ...step, yaw: step.yaw ?? end?.yaw }, latest);
  // A step that a later one relies on ends where it was previewed to, so errors do not add up.
  const frame = end && surroundings.localization.isFresh(now) ? "pose" : "odometry";
  const from = end ? surroundings.poseAt(now) : surroundings.odometry.poseAt(now);
  const target = end ?? advance(from, wholeMotion(step), 1);
  if (step.kind === "drive") return drive(base, frame, target, step.speed);
  const angle = step.angle + wrapAngle(target.yaw - from.yaw - step.angle);
  return turn(base, frame, { from: from.yaw, angle }, step.speed);
}

function tripTo(parts: BaseParts, goal: GoTo, latest: () => GuardInput): Controller {
  const { rules, paths, driver, clock, wake } = parts;
  const { guard, base } = rules;
  if (driver.navigator) return new DelegatedTrip(driver.navigator, goal, clock, wake);
  const startedAt = clock.monotonic();
  return new GoToController(base, goal, {
    findPath({ now, avoidUnseen, ...options }, answer) {
      const request = pathRequest(rules, now, { goal, fences: latest().fences, avoidUnseen });
      paths.find({ ...request, ...options, startedAt }, answer);
    },
    obstaclesWithin: (radius) => latest().obstaclesWithin(radius),
    isClear: (velocity, seconds) =>
      guard.isCollisionFree(velocity, seconds, ARC_SPARE, latest()) &&
      guard.canSee(velocity, Math.min(seconds, ARC_SEEN / speedOf(velocity)), latest().isKnownFree),
  });
}
