import { polylineLength } from "../../geometry/polyline.js";
import { distanceBetween, wrapAngle } from "../../geometry/pose.js";
import { problemOf, Refusal } from "../../protocol/problem.js";
import type { BaseProfile } from "../../protocol/profile.js";
import type { Robot } from "../../protocol/robot.js";
import { turnProblem } from "../../safety/kinematics.js";
import { degrees, topSpeed, topTurnSpeed } from "../base-tools.js";
import { localizedPose } from "../devices.js";
import type { Site } from "../site.js";
import { objectSchema, type Tool } from "../tool.js";

const NAME = { type: "string", maxLength: 64 };
/** `nearest` searches routes to at most this many places, the closest in a straight line first. */
const MOST_SEARCHED = 32;

export function placesTool(site: Pick<Site, "places">): Tool {
  return {
    name: "places",
    description: "The names of all places.",
    risk: "none",
    forEveryone: true,
    isFunction: true,
    repeatable: true,
    schema: () => objectSchema(),
    prepare: () => ({ summary: "List the places", run: () => Object.keys(site.places) }),
  };
}

export function nearestTool(
  base: BaseProfile,
  site: Pick<Site, "places" | "place" | "outline">,
  robot: Pick<Robot, "state" | "preview">,
): Tool<{ places?: string[] }> {
  return {
    name: "nearest",
    description: "The name of the place with the shortest route, of these or of all.",
    risk: "none",
    permission: "go_to",
    isFunction: true,
    repeatable: true,
    schema: () =>
      objectSchema({ places: { type: "array", items: NAME, minItems: 1, maxItems: 1000 } }),
    prepare({ places: names = Object.keys(site.places) }, { limits }) {
      const places = names.map((name) => ({ name, ...site.place(name) }));
      const bounds = { within: limits.zones.map((zone) => site.outline(zone)) };
      const routeTo = ({ x, y }: { x: number; y: number }, signal: AbortSignal) =>
        robot
          .preview([{ kind: "go_to", x, y, speed: topSpeed(base, limits) }], bounds, signal)
          .then(
            ({ path }) => polylineLength(path),
            (error) => {
              if (!["blocked", "not_permitted"].includes(problemOf(error).code)) throw error;
              return Number.POSITIVE_INFINITY;
            },
          );
      return {
        summary: "Find the nearest place",
        async run(signal) {
          const pose = localizedPose(robot);
          places.sort((a, b) => distanceBetween(pose, a) - distanceBetween(pose, b));
          let best: { name?: string; metres: number } = { metres: Number.POSITIVE_INFINITY };
          for (const place of places.slice(0, MOST_SEARCHED)) {
            // No route is shorter than the straight line.
            if (distanceBetween(pose, place) >= best.metres) break;
            const metres = await routeTo(place, signal);
            if (metres < best.metres) best = { name: place.name, metres };
          }
          if (best.name === undefined)
            throw new Refusal("blocked", "there is no way to any of them");
          return best.name;
        },
      };
    },
  };
}

export function faceTool(
  base: BaseProfile,
  site: Pick<Site, "place">,
  robot: Pick<Robot, "state">,
): Tool<{ place?: string; heading?: number }> {
  const heading = {
    type: "number",
    minimum: -6.3,
    maximum: 6.3,
    description: "radians on the map",
  };
  return {
    name: "face",
    description: "Turn on the spot towards a place, or to a heading.",
    impossible: turnProblem(base),
    risk: "normal",
    device: "base",
    permission: "turn",
    isFunction: true,
    guarded: true,
    repeatable: true,
    dependsOnPose: true,
    schema: () => objectSchema({ place: NAME, heading }),
    prepare({ place, heading }, { limits }) {
      if ((place === undefined) === (heading === undefined)) {
        throw new Refusal("invalid_args", "face: expected either place or heading");
      }
      const pose = localizedPose(robot);
      const target = place === undefined ? undefined : site.place(place);
      // At the place itself there is no bearing to it, so the place's own yaw is used.
      const isThere = target && distanceBetween(pose, target) <= base.goalTolerance;
      const towards = target && Math.atan2(target.y - pose.y, target.x - pose.x);
      const yaw = isThere ? (target.yaw ?? pose.yaw) : (towards ?? (heading as number));
      const angle = wrapAngle(yaw - pose.yaw);
      return {
        summary: `Turn ${degrees(Math.abs(angle))} ${angle < 0 ? "right" : "left"}, to face ${place ?? degrees(yaw)}`,
        siteNames: place === undefined ? [] : [place],
        step: { kind: "turn", angle, speed: topTurnSpeed(base, limits) },
      };
    },
  };
}
