import { reachOf } from "../geometry/polygon.js";
import { Refusal } from "../protocol/problem.js";
import type { BaseProfile } from "../protocol/profile.js";
import { DEFAULT_PATIENCE } from "../protocol/robot.js";
import { turnProblem } from "../safety/kinematics.js";
import type { Site } from "./site.js";
import { type Limits, objectSchema, type Tool } from "./tool.js";

/** Metres from the origin. It only keeps absurd numbers away from the path search. */
const FARTHEST = 10_000;
/**
 * The lowest speed accepted. A slower step could occupy the robot for hours, and most bases cannot
 * drive that slowly anyway.
 */
const SLOWEST = 0.01;
/** The longest `patience`, in seconds. It is limited because a waiting trip blocks the base. */
const MOST_PATIENCE = 600;
const MOST_AVOIDED = 16;

const rounded = (value: number, digits = 2) => Number(value.toFixed(digits));
export const degrees = (angle: number) => `${rounded((angle * 180) / Math.PI, 1)}°`;
const between = (minimum: number, maximum: number, description: string) => ({
  type: "number",
  minimum,
  maximum,
  description,
});

export const topSpeed = (base: BaseProfile, limits?: Limits) =>
  Math.min(base.maxSpeed, limits?.maxSpeed ?? Number.POSITIVE_INFINITY);

/** A role's or a grant's speed limit also limits turning, by the footprint's outermost point. */
export const topTurnSpeed = (base: BaseProfile, limits?: Limits) =>
  Math.min(
    base.maxTurnSpeed,
    (limits?.maxSpeed ?? Number.POSITIVE_INFINITY) / reachOf(base.footprint),
  );

export function driveTool(base: BaseProfile): Tool<{ distance: number; speed?: number }> {
  const farthest = base.maxDriveDistance;
  return {
    name: "drive",
    description: "Drive in a straight line. A negative distance is backwards.",
    risk: "normal",
    device: "base",
    guarded: true,
    schema: (limits) =>
      objectSchema(
        {
          distance: between(-farthest, farthest, "metres"),
          speed: between(SLOWEST, topSpeed(base, limits), "m/s"),
        },
        ["distance"],
      ),
    prepare({ distance, speed: asked }, { limits }) {
      const top = topSpeed(base, limits);
      const speed = asked ?? top;
      if (speed > top) throw new Refusal("not_permitted", `at most ${top} m/s is allowed`);
      const way = distance < 0 ? "backwards" : "forwards";
      return {
        summary: `Drive ${rounded(Math.abs(distance), 3)} m ${way} at ${rounded(speed)} m/s`,
        step: { kind: "drive", distance, speed },
      };
    },
  };
}

export function turnTool(base: BaseProfile): Tool<{ angle: number; speed?: number }> {
  // Slightly more than 2 pi, so that a full turn which was rounded up to 6.3 is accepted.
  const fullTurn = 6.3;
  return {
    name: "turn",
    description: "Turn on the spot. A positive angle is to the left.",
    impossible: turnProblem(base),
    risk: "normal",
    device: "base",
    guarded: true,
    schema: (limits) =>
      objectSchema(
        {
          angle: between(-fullTurn, fullTurn, "radians"),
          speed: between(SLOWEST, topTurnSpeed(base, limits), "rad/s"),
        },
        ["angle"],
      ),
    prepare({ angle, speed: asked }, { limits }) {
      const top = topTurnSpeed(base, limits);
      const speed = asked ?? top;
      if (speed > top) {
        const most = `at most ${Math.floor(top * 1000) / 1000} rad/s is allowed`;
        throw new Refusal("not_permitted", `${most}, to keep within ${limits.maxSpeed} m/s`);
      }
      const way = angle < 0 ? "right" : "left";
      return {
        summary: `Turn ${degrees(Math.abs(angle))} ${way} at ${degrees(speed)}/s`,
        step: { kind: "turn", angle, speed },
      };
    },
  };
}

type GoToArgs = {
  place?: string;
  x?: number;
  y?: number;
  yaw?: number;
  avoid?: string[];
  patience?: number;
};

export function goToTool(
  base: BaseProfile,
  site: Pick<Site, "place" | "toAvoid" | "zoneCalled">,
): Tool<GoToArgs> {
  const name = { type: "string", maxLength: 64 };
  return {
    name: "go_to",
    description: "Go to a named place, or to x and y with an optional final heading.",
    repeatable: true,
    risk: "normal",
    device: "base",
    guarded: true,
    schema: () =>
      objectSchema({
        place: name,
        x: between(-FARTHEST, FARTHEST, "metres"),
        y: between(-FARTHEST, FARTHEST, "metres"),
        yaw: between(-2 * Math.PI, 2 * Math.PI, "radians"),
        avoid: {
          type: "array",
          items: name,
          maxItems: MOST_AVOIDED,
          description: "zones to keep out of, and places to keep 1 m away from",
        },
        patience: between(
          0,
          MOST_PATIENCE,
          `seconds to wait for a way to clear, ${DEFAULT_PATIENCE} by default`,
        ),
      }),
    prepare({ place, avoid: names = [], patience = DEFAULT_PATIENCE, ...point }, { limits }) {
      const { x, y, yaw } = place === undefined ? point : site.place(place);
      if (x === undefined || y === undefined || (place && Object.keys(point).length > 0)) {
        throw new Refusal("invalid_args", "go_to: expected either place, or x and y");
      }
      const avoid = [...new Set(names)].flatMap((name) => site.toAvoid(name));
      const speed = topSpeed(base, limits);
      const at = `(${rounded(x)} m, ${rounded(y)} m)`;
      const facing = yaw === undefined ? "" : `, facing ${degrees(yaw)},`;
      const summary = [
        `Go to ${place ? `${place} ${at}` : at}${facing} at up to ${rounded(speed)} m/s`,
        ...(avoid.length > 0 ? [`avoiding ${avoid.map(({ name }) => name).join(" and ")}`] : []),
        `waiting up to ${rounded(patience)} s for a way to clear`,
      ].join(", ");
      const avoided = [...names, ...names.flatMap((name) => site.zoneCalled(name) ?? [])];
      return {
        summary,
        siteNames: place === undefined ? avoided : [place, ...avoided],
        step: { kind: "go_to", x, y, yaw, speed, patience, avoid },
      };
    },
  };
}
