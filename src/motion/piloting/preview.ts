import type { Pose } from "../../geometry/pose.js";
import { advance, type Twist } from "../../geometry/velocity.js";
import { headingOf, legsOf, lengthOf, type Path, type PathAnswer } from "../../navigation/path.js";
import { Refusal } from "../../protocol/problem.js";
import type { BaseStep, Bounds, Preview, RobotStep } from "../../protocol/robot.js";
import { type Fence, sideOf, timeToFence } from "../../safety/geofence.js";
import { type Cockpit, mayBeBlind, objection, wholeMotion } from "./rules.js";

/** The search takes unseen space to be free, so the approved length leaves room for detours. */
const DETOUR_FACTOR = 2;
const DETOUR_METRES = 6;

/** Walks through the steps without moving. Rejects with a Refusal if one cannot work. */
export async function previewSteps(
  cockpit: Cockpit,
  steps: RobotStep[],
  bounds: Bounds,
  now: number,
): Promise<Preview> {
  const { base, guard, surroundings } = cockpit;
  const fences = surroundings.fences(bounds);
  const situation = surroundings.situation(now, { fences: [], topSpeed: Infinity, creepLeft: 0 });
  const from = situation.pose;
  const preview: Preview = { from, path: [[from.x, from.y]], terms: [], warnings: [] };
  const warnings = new Set<string>();
  const refuseAt = (fence: Fence | undefined) => {
    if (!fence) return;
    const code = fences.indexOf(fence) < bounds.within.length ? "not_permitted" : "blocked";
    throw new Refusal(code, `it would ${fence.keepIn ? "leave" : "enter"} ${fence.name}`);
  };

  // Before any search, since `now` is out of date after one.
  for (const step of steps.filter(isPreviewed)) {
    const problem = objection(cockpit, step, fences, now);
    if (problem) throw Refusal.of(problem);
  }

  let pose = from;
  for (const step of steps) {
    if (!isPreviewed(step)) {
      preview.terms.push({});
      continue;
    }
    const problem = pose === from && contact(cockpit, step);
    if (problem) throw Refusal.of(problem);
    if (base.creep && mayBeBlind(cockpit, step)) {
      const { distance, speed } = base.creep;
      preview.needsPerson = `It may move blind, into unseen space, for up to ${distance} m at ${speed} m/s`;
      warnings.add(preview.needsPerson);
    }
    if (step.kind === "go_to") {
      refuseAt(fences.find((fence) => sideOf(fence, step.x, step.y) < 0));
      const path = await findPath(cockpit, pose, step, fences, now);
      const lastLeg = legsOf(path).at(-1);
      pose = {
        x: step.x,
        y: step.y,
        yaw: step.yaw ?? (lastLeg ? headingOf(...lastLeg) : pose.yaw),
      };
      for (const { x, y } of path.slice(1)) preview.path.push([x, y]);
      preview.terms.push({
        longestPath: Math.ceil(DETOUR_FACTOR * lengthOf(path) + DETOUR_METRES),
      });
      continue;
    }
    const motion = wholeMotion(step);
    refuseAt(fences.find((fence) => timeToFence(fence, base, pose, motion, 1) < 1));
    // Only the first motion starts where the sensors are now.
    if (pose === from && isMotion(motion)) {
      if (!guard.hasRoom(motion, 1, 0, situation))
        warnings.add("An obstacle is in the way now; it will stop short unless that moves");
      else if (
        !base.creep &&
        mayBeBlind(cockpit, step) &&
        !guard.canSee(motion, 1, situation.isKnownFree)
      )
        warnings.add("Not all of the way is known to be free; it will stop where that ends");
    }
    pose = advance(pose, motion, 1);
    if (step.kind === "drive") preview.path.push([pose.x, pose.y]);
    preview.terms.push({});
  }
  return { ...preview, warnings: [...warnings] };
}

const isPreviewed = (step: RobotStep) =>
  step.kind === "drive" || step.kind === "turn" || step.kind === "go_to";

const isMotion = ({ linear, angular }: Twist) => linear !== 0 || angular !== 0;

/** A pressed bumper or a cliff that the step does not back away from. */
function contact({ surroundings }: Cockpit, step: BaseStep) {
  const direction = step.kind === "drive" ? Math.sign(step.distance) : 0;
  return [...surroundings.hazards.values()].find(({ away }) => away !== direction)?.problem;
}

async function findPath(
  { surroundings, paths }: Cockpit,
  from: Pose,
  goal: BaseStep & { kind: "go_to" },
  fences: Fence[],
  now: number,
): Promise<Path> {
  const request = { ...surroundings.pathRequest(now, goal, fences), from };
  const answer = await new Promise<PathAnswer>((resolve) => paths.find(request, resolve));
  if (Array.isArray(answer)) return answer;
  throw answer === "keep" ? new Error("there was no path to keep") : Refusal.of(answer);
}
