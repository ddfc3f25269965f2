import { Refusal } from "../protocol/problem.js";
import type { BaseProfile } from "../protocol/profile.js";
import type { Site } from "./site.js";
import { type Limits, objectSchema, type Tool } from "./tool.js";

/** Metres from the origin. It only keeps absurd numbers away from the path search. */
const FARTHEST = 10_000;
/** Any slower, and an approval would hold the robot for hours. It is also below most bases' step. */
const SLOWEST = 0.01;

const rounded = (value: number, digits = 2) => Number(value.toFixed(digits));
const degrees = (angle: number) => `${rounded((angle * 180) / Math.PI, 1)}°`;
const between = (minimum: number, maximum: number, description: string) => ({
  type: "number",
  minimum,
  maximum,
  description,
});

const topSpeed = (base: BaseProfile, limits?: Limits) =>
  Math.min(base.maxSpeed, limits?.maxSpeed ?? Number.POSITIVE_INFINITY);

export function driveTool(base: BaseProfile): Tool<{ distance: number; speed?: number }> {
  const farthest = base.maxDriveDistance;
  return {
    name: "drive",
    description: "Drive in a straight line. A negative distance is backwards.",
    risk: "normal",
    device: "base",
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
      if (speed > top) throw new Refusal("not_permitted", `the scope allows at most ${top} m/s`);
      const way = distance < 0 ? "backwards" : "forwards";
      return {
        summary: `Drive ${rounded(Math.abs(distance), 3)} m ${way} at ${rounded(speed)} m/s`,
        step: { kind: "drive", distance, speed },
      };
    },
  };
}

export function turnTool(base: BaseProfile): Tool<{ angle: number; speed?: number }> {
  // A full turn as people round it: 6.2832, or 6.3.
  const fullTurn = 6.3;
  return {
    name: "turn",
    description: "Turn on the spot. A positive angle is to the left.",
    risk: "normal",
    device: "base",
    schema: () =>
      objectSchema(
        {
          angle: between(-fullTurn, fullTurn, "radians"),
          speed: between(SLOWEST, base.maxTurnSpeed, "rad/s"),
        },
        ["angle"],
      ),
    prepare: ({ angle, speed = base.maxTurnSpeed }) => ({
      summary: `Turn ${degrees(Math.abs(angle))} ${angle < 0 ? "right" : "left"} at ${degrees(speed)}/s`,
      step: { kind: "turn", angle, speed },
    }),
  };
}

type Destination = { place?: string; x?: number; y?: number; yaw?: number };

export function goToTool(base: BaseProfile, site: Site): Tool<Destination> {
  return {
    name: "go_to",
    description: "Go to a named place, or to x and y with an optional final heading.",
    risk: "normal",
    device: "base",
    schema: () =>
      objectSchema({
        place: { type: "string", maxLength: 64 },
        x: between(-FARTHEST, FARTHEST, "metres"),
        y: between(-FARTHEST, FARTHEST, "metres"),
        yaw: between(-2 * Math.PI, 2 * Math.PI, "radians"),
      }),
    prepare({ place, ...point }, { limits }) {
      const { x, y, yaw } = place === undefined ? point : site.place(place);
      if (x === undefined || y === undefined || (place && Object.keys(point).length > 0)) {
        throw new Refusal("invalid_args", "go_to: expected either place, or x and y");
      }
      const speed = topSpeed(base, limits);
      const at = `(${rounded(x)} m, ${rounded(y)} m)`;
      const facing = yaw === undefined ? "" : `, facing ${degrees(yaw)},`;
      return {
        summary: `Go to ${place ? `${place} ${at}` : at}${facing} at up to ${rounded(speed)} m/s`,
        step: { kind: "go_to", x, y, yaw, speed },
      };
    },
  };
}
