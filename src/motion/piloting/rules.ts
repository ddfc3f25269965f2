// What a step is checked for both when it is previewed and while it runs.

import { distanceBetween, toWorld } from "../../geometry/pose.js";
import type { Twist } from "../../geometry/velocity.js";
import type { PathFinder } from "../../navigation/path.js";
import type { Problem } from "../../protocol/problem.js";
import type { BaseProfile } from "../../protocol/profile.js";
import type { BaseStep } from "../../protocol/robot.js";
import type { Place } from "../../protocol/site.js";
import type { Fence } from "../../safety/geofence.js";
import type { Guard } from "../../safety/guard.js";
import { seesThrough } from "../../safety/lidar/scan.js";
import type { Surroundings } from "./surroundings.js";

/** The parts of a pilot that a run and a preview work with. */
export interface Cockpit {
  base: BaseProfile;
  guard: Guard;
  surroundings: Surroundings;
  paths: PathFinder;
  /** The places that it may still go to on a low battery. */
  homes: Place[];
}

/** Why the step may not start or go on, whatever its velocity. */
export function objection(
  { base, surroundings, homes }: Cockpit,
  step: BaseStep,
  fences: Fence[],
  now: number,
): Problem | null {
  const { position, battery } = surroundings;
  const fault = surroundings.fault(now);
  if (fault) return fault;
  if ((step.kind === "go_to" || fences.length > 0) && !position.isLocalized(now))
    return { code: "not_localized", reason: "the robot does not know where it is on the map" };
  if (battery === null || battery >= base.battery.low || step.kind === "jog") return null;
  const isHome = (home: Place) =>
    step.kind === "go_to" && distanceBetween(home, step) <= base.goalTolerance;
  if (homes.some(isHome)) return null;
  const allowed = homes.length > 0 ? `go to ${base.battery.homes.join(" or ")}` : "be jogged";
  const reason = `the battery is at ${Math.floor(battery * 100)}%, so the robot may only ${allowed}`;
  return { code: "low_battery", reason };
}

/** A drive or a turn as a velocity that is held for one second. */
export function wholeMotion(step: BaseStep & { kind: "drive" | "turn" }): Twist {
  return step.kind === "drive"
    ? { linear: step.distance, angular: 0 }
    : { linear: 0, angular: step.angle };
}

/**
 * Whether the step leads where the lidars do not look. Memory is left out, since it may have faded
 * by the time of the approval. Only a step for which this holds is warned of, and may creep.
 */
export function mayBeBlind({ base, guard, surroundings }: Cockpit, step: BaseStep): boolean {
  if (step.kind === "jog") return true;
  if (Object.values(base.lidars).some(({ noReturn }) => noReturn === "unknown")) return true;
  const views = surroundings.lidars.flatMap(({ memory }) => memory.latest ?? []);
  // What hides behind an obstacle is no blind spot of the lidar's.
  const fields = views.map(({ pose, sweep }) => ({
    pose,
    sweep: { ...sweep, beams: sweep.beams.map((range) => (range > 0 ? Infinity : 0)) },
  }));
  const isCovered = (twist: Twist) =>
    guard.canSee(twist, 1, (point) =>
      fields.some(({ pose, sweep }) => seesThrough(sweep, ...toWorld(pose, point))),
    );
  const straight = (sign: number) => isCovered({ linear: 0.3 * sign, angular: 0 });
  if (step.kind === "drive") return step.distance !== 0 && !straight(Math.sign(step.distance));
  return !(isCovered({ linear: 0, angular: Math.PI }) && straight(1) && straight(-1));
}
